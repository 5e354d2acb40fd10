"""Whole models: loading, descriptions, datasets, gears and execution."""

from __future__ import annotations

import ctypes
from typing import Any

from . import _callbacks
from ._binding import (
    INT,
    INT64,
    POINTER,
    SIZE,
    TEXT,
    UINT,
    UINT64,
    Out,
    Param,
    array,
    bind,
    dict_out,
)

_CAPACITY = 128


class _Dims(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * _CAPACITY),
        ("count", ctypes.c_size_t),
        ("dims", ctypes.c_int64 * _CAPACITY),
    ]

    def as_dict(self) -> dict[str, Any]:
        name = self.name.decode(errors="replace")
        return {"name": name, "dimCount": self.count, "dims": self.dims[: self.count]}


class _Batches(ctypes.Structure):
    _fields_ = [("count", ctypes.c_size_t), ("sizes", ctypes.c_uint64 * _CAPACITY)]

    def as_dict(self) -> dict[str, Any]:
        return {"batchCount": self.count, "batch": self.sizes[: self.count]}


class _ImageSizes(ctypes.Structure):
    _fields_ = [("count", ctypes.c_size_t), ("sizes", ctypes.c_uint64 * 2 * _CAPACITY)]

    def as_dict(self) -> dict[str, Any]:
        return {"hwCount": self.count, "hw": [list(pair) for pair in self.sizes[: self.count]]}


def _dims_in(given: Any) -> tuple[Any, ...]:
    if not isinstance(given, dict) or "dims" not in given:
        raise TypeError("expected a dict with the key 'dims'")
    dims = list(given["dims"])
    if given.get("dimCount", len(dims)) != len(dims) or len(dims) > _CAPACITY:
        raise ValueError(f"'dimCount' must be the length of 'dims', and at most {_CAPACITY}")
    return (ctypes.pointer(_Dims(b"", len(dims), array(INT64, dims, _CAPACITY))),)


_DIMS = dict_out(_Dims)
_ANY_INDEX = Param(lambda index: (ctypes.c_size_t(index),))  # programs pass -1
_MEMORY = (POINTER, SIZE, POINTER, SIZE)
_GEAR_INPUT = (UINT, POINTER, SIZE)

load_from_file = bind("aclmdlLoadFromFile", TEXT, Out(UINT))
load_from_mem = bind("aclmdlLoadFromMem", POINTER, SIZE, Out(UINT))
load_from_file_with_mem = bind("aclmdlLoadFromFileWithMem", TEXT, Out(UINT), *_MEMORY)
load_from_mem_with_mem = bind("aclmdlLoadFromMemWithMem", POINTER, SIZE, Out(UINT), *_MEMORY)
query_size = bind("aclmdlQuerySize", TEXT, Out(SIZE), Out(SIZE))
query_size_from_mem = bind("aclmdlQuerySizeFromMem", POINTER, SIZE, Out(SIZE), Out(SIZE))
unload = bind("aclmdlUnload", UINT)

create_desc = bind("aclmdlCreateDesc", returns=POINTER)
destroy_desc = bind("aclmdlDestroyDesc", POINTER)
get_desc = bind("aclmdlGetDesc", POINTER, UINT)
get_desc_from_file = bind("aclmdlGetDescFromFile", POINTER, TEXT)
get_desc_from_mem = bind("aclmdlGetDescFromMem", POINTER, POINTER, SIZE)
get_num_inputs = bind("aclmdlGetNumInputs", POINTER, returns=SIZE)
get_num_outputs = bind("aclmdlGetNumOutputs", POINTER, returns=SIZE)
get_input_size_by_index = bind("aclmdlGetInputSizeByIndex", POINTER, SIZE, returns=SIZE)
get_output_size_by_index = bind("aclmdlGetOutputSizeByIndex", POINTER, SIZE, returns=SIZE)
get_input_name_by_index = bind("aclmdlGetInputNameByIndex", POINTER, SIZE, returns=TEXT)
get_output_name_by_index = bind("aclmdlGetOutputNameByIndex", POINTER, SIZE, returns=TEXT)
get_input_format = bind("aclmdlGetInputFormat", POINTER, SIZE)
get_output_format = bind("aclmdlGetOutputFormat", POINTER, SIZE)
get_input_data_type = bind("aclmdlGetInputDataType", POINTER, SIZE)
get_output_data_type = bind("aclmdlGetOutputDataType", POINTER, SIZE)
get_input_index_by_name = bind("aclmdlGetInputIndexByName", POINTER, TEXT, Out(SIZE))
get_output_index_by_name = bind("aclmdlGetOutputIndexByName", POINTER, TEXT, Out(SIZE))
get_input_dims = bind("aclmdlGetInputDims", POINTER, SIZE, _DIMS)
get_input_dims_v2 = bind("aclmdlGetInputDimsV2", POINTER, SIZE, _DIMS)
get_output_dims = bind("aclmdlGetOutputDims", POINTER, SIZE, _DIMS)
get_cur_output_dims = bind("aclmdlGetCurOutputDims", POINTER, SIZE, _DIMS)

create_dataset = bind("aclmdlCreateDataset", returns=POINTER)
destroy_dataset = bind("aclmdlDestroyDataset", POINTER)
get_dataset_num_buffers = bind("aclmdlGetDatasetNumBuffers", POINTER, returns=SIZE)
get_dataset_buffer = bind("aclmdlGetDatasetBuffer", POINTER, SIZE, returns=POINTER)
get_dataset_tensor_desc = bind("aclmdlGetDatasetTensorDesc", POINTER, SIZE, returns=POINTER)

get_dynamic_batch = bind("aclmdlGetDynamicBatch", POINTER, dict_out(_Batches))
get_dynamic_hw = bind("aclmdlGetDynamicHW", POINTER, _ANY_INDEX, dict_out(_ImageSizes))
get_input_dynamic_gear_count = bind(
    "aclmdlGetInputDynamicGearCount", POINTER, _ANY_INDEX, Out(SIZE)
)
set_dynamic_batch_size = bind("aclmdlSetDynamicBatchSize", *_GEAR_INPUT, UINT64)
set_dynamic_hw_size = bind("aclmdlSetDynamicHWSize", *_GEAR_INPUT, UINT64, UINT64)
set_input_dynamic_dims = bind("aclmdlSetInputDynamicDims", *_GEAR_INPUT, Param(_dims_in))

execute = bind("aclmdlExecute", UINT, POINTER, POINTER)
execute_async = bind("aclmdlExecuteAsync", UINT, POINTER, POINTER, POINTER)

init_dump = bind("aclmdlInitDump")
set_dump = bind("aclmdlSetDump", TEXT)
finalize_dump = bind("aclmdlFinalizeDump")

_add_buffer = bind("aclmdlAddDatasetBuffer", POINTER, POINTER)
_set_desc = bind("aclmdlSetDatasetTensorDesc", POINTER, POINTER, SIZE)
_list_dims = bind("aclmdlGetInputDynamicDims", POINTER, _ANY_INDEX, POINTER, SIZE)


def add_dataset_buffer(dataset: int, buffer: int) -> tuple[int, int]:
    return dataset, _add_buffer(dataset, buffer)


def set_dataset_tensor_desc(dataset: int, desc: int, index: int) -> tuple[int, int]:
    return dataset, _set_desc(dataset, desc, index)


def get_input_dynamic_dims(desc: int, index: int, count: int) -> tuple[list[dict[str, Any]], int]:
    gears = (_Dims * min(SIZE.check(count), _CAPACITY))()
    ret = _list_dims(desc, index, ctypes.addressof(gears), len(gears))
    return [gear.as_dict() for gear in gears if gear.count], ret


ri_capture_begin = bind("aclmdlRICaptureBegin", POINTER, INT)
ri_capture_end = bind("aclmdlRICaptureEnd", POINTER, Out(POINTER))
ri_capture_get_info = _callbacks.capture_info
ri_execute = bind("aclmdlRIExecute", POINTER, INT)
ri_execute_async = bind("aclmdlRIExecuteAsync", POINTER, POINTER)
ri_destroy = bind("aclmdlRIDestroy", POINTER)
ri_debug_json_print = bind("aclmdlRIDebugJsonPrint", POINTER, TEXT, UINT)
_exchange_mode = bind("aclmdlRICaptureThreadExchangeMode", POINTER)


def ri_capture_thread_exchange_mode(mode: int) -> tuple[int, int]:
    """Sets the thread's capture mode, and gives the one that it had."""
    value = ctypes.c_int(INT.check(mode))
    ret = _exchange_mode(ctypes.addressof(value))
    return value.value, ret
