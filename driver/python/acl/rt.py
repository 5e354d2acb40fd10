"""Devices, contexts, streams, events, memory, callbacks and users' kernels."""

from __future__ import annotations

import ctypes
import os
from typing import Any

from . import _callbacks, _pinned
from ._binding import (
    FLOAT,
    INT,
    INT64,
    POINTER,
    SIZE,
    TEXT,
    UINT,
    UINT64,
    Out,
    Param,
    bind,
    dict_out,
)


class _PhysicalMemProp(ctypes.Structure):
    _fields_ = (
        ("handleType", ctypes.c_int),
        ("allocationType", ctypes.c_int),
        ("memAttr", ctypes.c_int),
        ("locationId", ctypes.c_uint32),
        ("locationType", ctypes.c_int),
        ("reserve", ctypes.c_uint64),
    )


class _PtrAttributes(ctypes.Structure):
    _fields_ = (
        ("id", ctypes.c_uint32),
        ("type", ctypes.c_int),
        ("pageSize", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32 * 4),
    )

    def as_dict(self) -> dict[str, Any]:
        return {"location": {"id": self.id, "type": self.type}, "pageSize": self.pageSize}


class _ErrorInfo(ctypes.Structure):
    _fields_ = (
        ("tryRepair", ctypes.c_uint8),
        ("hasDetail", ctypes.c_uint8),
        ("errorType", ctypes.c_int),
        ("aicoreErrType", ctypes.c_int),
        ("rest_of_detail", ctypes.c_size_t * (20 * 16)),
    )

    def as_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("tryRepair", "hasDetail", "errorType")}
        return fields | {"detail": {"aicoreErrType": self.aicoreErrType} if self.hasDetail else {}}


def _mem_prop(prop: Any) -> tuple[Any, ...]:
    """A dict with the C struct's field names; those left out are 0."""
    fields = dict(prop)
    location = dict(fields.get("location", {}))
    numbers = [fields.get(key, 0) for key in ("handleType", "allocationType", "memAttr")]
    numbers += [location.get("id", 0), location.get("type", 0), fields.get("reserve", 0)]
    return (ctypes.pointer(_PhysicalMemProp(*map(INT.check, numbers))),)


_MEM_PROP = Param(_mem_prop)
_COPY = (POINTER, SIZE, POINTER, SIZE, INT)
_COPY_2D = (POINTER, SIZE, POINTER, SIZE, SIZE, SIZE, INT)

set_device = bind("aclrtSetDevice", INT)
reset_device = bind("aclrtResetDevice", INT)
reset_device_force = bind("aclrtResetDeviceForce", INT)
get_device = bind("aclrtGetDevice", Out(INT))
get_device_count = bind("aclrtGetDeviceCount", Out(UINT))
get_run_mode = bind("aclrtGetRunMode", Out(INT))
get_device_info = bind("aclrtGetDeviceInfo", UINT, INT, Out(INT64))
get_device_capability = bind("aclrtGetDeviceCapability", INT, INT, Out(INT))
check_arch_compatibility = bind("aclrtCheckArchCompatibility", TEXT, Out(INT))
synchronize_device = bind("aclrtSynchronizeDevice")
synchronize_device_with_timeout = bind("aclrtSynchronizeDeviceWithTimeout", INT)
device_can_access_peer = bind("aclrtDeviceCanAccessPeer", Out(INT), INT, INT)
device_enable_peer_access = bind("aclrtDeviceEnablePeerAccess", INT, UINT)
device_disable_peer_access = bind("aclrtDeviceDisablePeerAccess", INT)

create_context = bind("aclrtCreateContext", Out(POINTER), INT)
destroy_context = bind("aclrtDestroyContext", POINTER)
set_context = bind("aclrtSetCurrentContext", POINTER)
_get_context = bind("aclrtGetCurrentContext", Out(POINTER))
ctx_get_current_default_stream = bind("aclrtCtxGetCurrentDefaultStream", Out(POINTER))

create_stream = bind("aclrtCreateStream", Out(POINTER))
create_stream_with_config = bind("aclrtCreateStreamWithConfig", Out(POINTER), UINT, UINT)
destroy_stream = bind("aclrtDestroyStream", POINTER)
destroy_stream_force = bind("aclrtDestroyStreamForce", POINTER)
synchronize_stream = bind("aclrtSynchronizeStream", POINTER)
synchronize_stream_with_timeout = bind("aclrtSynchronizeStreamWithTimeout", POINTER, INT)
stream_query = bind("aclrtStreamQuery", POINTER, Out(INT))
stream_get_id = bind("aclrtStreamGetId", POINTER, Out(INT))
set_stream_failure_mode = bind("aclrtSetStreamFailureMode", POINTER, UINT64)
stream_wait_event = bind("aclrtStreamWaitEvent", POINTER, POINTER)

create_event = bind("aclrtCreateEvent", Out(POINTER))
create_event_with_flag = bind("aclrtCreateEventWithFlag", Out(POINTER), UINT)
create_event_ex_with_flag = bind("aclrtCreateEventExWithFlag", Out(POINTER), UINT)
destroy_event = bind("aclrtDestroyEvent", POINTER)
record_event = bind("aclrtRecordEvent", POINTER, POINTER)
reset_event = bind("aclrtResetEvent", POINTER, POINTER)
query_event = bind("aclrtQueryEvent", POINTER, Out(INT))
query_event_status = bind("aclrtQueryEventStatus", POINTER, Out(INT))
query_event_wait_status = bind("aclrtQueryEventWaitStatus", POINTER, Out(INT))
synchronize_event = bind("aclrtSynchronizeEvent", POINTER)
synchronize_event_with_timeout = bind("aclrtSynchronizeEventWithTimeout", POINTER, INT)
event_elapsed_time = bind("aclrtEventElapsedTime", Out(FLOAT), POINTER, POINTER)

malloc = bind("aclrtMalloc", Out(POINTER), SIZE, INT)
malloc_align32 = bind("aclrtMallocAlign32", Out(POINTER), SIZE, INT)
free = bind("aclrtFree", POINTER)
malloc_host = _pinned.malloc_host
free_host = _pinned.free_host
get_mem_info = bind("aclrtGetMemInfo", INT, Out(SIZE), Out(SIZE))
pointer_get_attributes = bind("aclrtPointerGetAttributes", POINTER, dict_out(_PtrAttributes))
memcpy = bind("aclrtMemcpy", *_COPY)
memcpy_async = bind("aclrtMemcpyAsync", *_COPY, POINTER)
memcpy2d = memcpy_2d = bind("aclrtMemcpy2d", *_COPY_2D)
memcpy2d_async = memcpy_2d_async = bind("aclrtMemcpy2dAsync", *_COPY_2D, POINTER)
memset = bind("aclrtMemset", POINTER, SIZE, INT, SIZE)
memset_async = bind("aclrtMemsetAsync", POINTER, SIZE, INT, SIZE, POINTER)

mem_get_allocation_granularity = bind("aclrtMemGetAllocationGranularity", _MEM_PROP, INT, Out(SIZE))
reserve_mem_address = bind("aclrtReserveMemAddress", Out(POINTER), SIZE, SIZE, POINTER, UINT64)
release_mem_address = bind("aclrtReleaseMemAddress", POINTER)
malloc_physical = bind("aclrtMallocPhysical", Out(POINTER), SIZE, _MEM_PROP, UINT64)
free_physical = bind("aclrtFreePhysical", POINTER)
map_mem = bind("aclrtMapMem", POINTER, SIZE, SIZE, POINTER, UINT64)
unmap_mem = bind("aclrtUnmapMem", POINTER)

subscribe_report = bind("aclrtSubscribeReport", UINT64, POINTER)
unsubscribe_report = bind("aclrtUnSubscribeReport", UINT64, POINTER)
process_report = bind("aclrtProcessReport", INT)
launch_callback = _callbacks.launch_callback
launch_host_func = _callbacks.launch_host_func
set_exception_info_callback = _callbacks.set_exception_info_callback

get_task_id_from_exception_info = bind("aclrtGetTaskIdFromExceptionInfo", POINTER, returns=UINT)
get_stream_id_from_exception_info = bind("aclrtGetStreamIdFromExceptionInfo", POINTER, returns=UINT)
get_thread_id_from_exception_info = bind("aclrtGetThreadIdFromExceptionInfo", POINTER, returns=UINT)
get_device_id_from_exception_info = bind("aclrtGetDeviceIdFromExceptionInfo", POINTER, returns=UINT)
get_error_code_from_exception_info = bind(
    "aclrtGetErrorCodeFromExceptionInfo", POINTER, returns=UINT
)
get_error_verbose = bind("aclrtGetErrorVerbose", INT, dict_out(_ErrorInfo))
get_last_error = bind("aclrtGetLastError", INT)
peek_at_last_error = bind("aclrtPeekAtLastError", INT)
set_op_wait_timeout = bind("aclrtSetOpWaitTimeout", UINT)
set_op_execute_time_out = bind("aclrtSetOpExecuteTimeOut", UINT)

set_device_sat_mode = bind("aclrtSetDeviceSatMode", INT)
get_device_sat_mode = bind("aclrtGetDeviceSatMode", Out(INT))
set_stream_overflow_switch = bind("aclrtSetStreamOverflowSwitch", POINTER, UINT)
get_stream_overflow_switch = bind("aclrtGetStreamOverflowSwitch", POINTER, Out(UINT))
get_overflow_status = bind("aclrtGetOverflowStatus", POINTER, SIZE, POINTER)
reset_overflow_status = bind("aclrtResetOverflowStatus", POINTER)

_binary_load = bind("aclrtBinaryLoadFromFile", TEXT, POINTER, Out(POINTER))
binary_unload = bind("aclrtBinaryUnLoad", POINTER)
binary_get_function = bind("aclrtBinaryGetFunction", POINTER, TEXT, Out(POINTER))
launch_kernel = bind("aclrtLaunchKernel", POINTER, UINT, POINTER, SIZE, POINTER)
kernel_args_init = bind("aclrtKernelArgsInit", POINTER, Out(POINTER))
kernel_args_append = bind("aclrtKernelArgsAppend", POINTER, POINTER, SIZE, Out(POINTER))
kernel_args_finalize = bind("aclrtKernelArgsFinalize", POINTER)
launch_kernel_with_config = bind(
    "aclrtLaunchKernelWithConfig", POINTER, UINT, POINTER, POINTER, POINTER, POINTER
)


def get_context(device_id: int = 0) -> tuple[int, int]:
    """The thread's current context. Some programs pass a device, which plays no part."""
    context, ret = _get_context()
    return context, ret


def binary_load_from_file(path: str | os.PathLike[str], options: object = None) -> tuple[int, int]:
    """Loads a kernel binary or an assembly file. The options have no meaning here."""
    binary, ret = _binary_load(path, 0)
    return binary, ret
