"""The ACL API in Python, on aclsim's simulated NPU.

Handles and pointers are ints, and NULL is 0. Results come first and the status last.
"""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

from . import blas as blas
from . import hccl as hccl
from . import mdl as mdl
from . import media as media
from . import op as op
from . import prof as prof
from . import rt as rt
from . import util as util
from ._binding import (
    FLOAT,
    INT,
    INT64,
    POINTER,
    SIZE,
    TEXT,
    UINT,
    UINT16,
    UINT64,
    Out,
    Param,
    array,
    bind,
    counted,
    sequence,
)


def _ranges(pairs: Any) -> tuple[Any, ...]:
    bounds = [bound for low, high in sequence(pairs) for bound in (low, high)]
    return ctypes.c_size_t(len(bounds) // 2), array(INT64, bounds)


_init = bind("aclInit", TEXT)
_recent_message = bind("aclGetRecentErrMsg", returns=TEXT)
_app_log = bind("aclAppLog", INT, TEXT, TEXT, UINT, TEXT, TEXT, returns=None)
_attribute_list = bind("aclGetCannAttributeList", Out(POINTER), Out(SIZE))
_version_text = bind("aclsysGetVersionStr", TEXT, POINTER)
_DIMS = counted(INT64)
_RANGE_LENGTH = Param(lambda count: (ctypes.c_size_t(min(SIZE.check(count), 2)),))


def init(config_path: str | os.PathLike[str] | None = None) -> int:
    return int(_init(config_path))


def get_recent_err_msg() -> str:
    """Takes the thread's last message; empty if there is none."""
    return _recent_message() or ""


def app_log(level: int, message: str) -> None:
    caller = sys._getframe(1)
    code = caller.f_code
    _app_log(level, code.co_name, code.co_filename, caller.f_lineno, "%s", message)


def get_cann_attribute_list() -> tuple[list[int], int, int]:
    """The attributes that `get_cann_attribute` knows, and how many they are."""
    address, count, ret = _attribute_list()
    return list((ctypes.c_int * count).from_address(address)), count, ret


def sys_get_version_str(package: str) -> tuple[str, int]:
    text = ctypes.create_string_buffer(128)
    ret = _version_text(package, ctypes.addressof(text))
    return text.value.decode(), ret


finalize = bind("aclFinalize")
finalize_reference = bind("aclFinalizeReference", Out(UINT64))
get_version = bind("aclrtGetVersion", Out(INT), Out(INT), Out(INT))
sys_get_version_num = bind("aclsysGetVersionNum", TEXT, Out(INT))
get_cann_attribute = bind("aclGetCannAttribute", INT, Out(INT))
get_device_capability = bind("aclGetDeviceCapability", UINT, INT, Out(INT64))
get_soc_name = bind("aclrtGetSocName", returns=TEXT)
data_type_size = bind("aclDataTypeSize", INT, returns=SIZE)
float16_to_float = bind("aclFloat16ToFloat", UINT16, returns=FLOAT)
float_to_float16 = bind("aclFloatToFloat16", FLOAT, returns=UINT16)

create_data_buffer = bind("aclCreateDataBuffer", POINTER, SIZE, returns=POINTER)
destroy_data_buffer = bind("aclDestroyDataBuffer", POINTER)
update_data_buffer = bind("aclUpdateDataBuffer", POINTER, POINTER, SIZE)
get_data_buffer_addr = bind("aclGetDataBufferAddr", POINTER, returns=POINTER)
get_data_buffer_size = bind("aclGetDataBufferSize", POINTER, returns=UINT)
get_data_buffer_size_v2 = bind("aclGetDataBufferSizeV2", POINTER, returns=SIZE)

create_tensor_desc = bind("aclCreateTensorDesc", INT, _DIMS, INT, returns=POINTER)
destroy_tensor_desc = bind("aclDestroyTensorDesc", POINTER, returns=None)
get_tensor_desc_type = bind("aclGetTensorDescType", POINTER)
get_tensor_desc_format = bind("aclGetTensorDescFormat", POINTER)
get_tensor_desc_size = bind("aclGetTensorDescSize", POINTER, returns=SIZE)
get_tensor_desc_element_count = bind("aclGetTensorDescElementCount", POINTER, returns=SIZE)
get_tensor_desc_num_dims = bind("aclGetTensorDescNumDims", POINTER, returns=SIZE)
get_tensor_desc_dim = bind("aclGetTensorDescDim", POINTER, SIZE, returns=INT64)
get_tensor_desc_dim_v2 = bind("aclGetTensorDescDimV2", POINTER, SIZE, Out(INT64))
get_tensor_desc_dim_range = bind(
    "aclGetTensorDescDimRange", POINTER, SIZE, _RANGE_LENGTH, Out(INT64, 2)
)
get_tensor_desc_by_index = bind("aclGetTensorDescByIndex", POINTER, SIZE, returns=POINTER)
get_tensor_desc_address = bind("aclGetTensorDescAddress", POINTER, returns=POINTER)
get_tensor_desc_name = bind("aclGetTensorDescName", POINTER, returns=TEXT)
set_tensor_desc_name = bind("aclSetTensorDescName", POINTER, TEXT, returns=None)
set_tensor_const = bind("aclSetTensorConst", POINTER, POINTER, SIZE)
set_tensor_shape_range = bind("aclSetTensorShapeRange", POINTER, Param(_ranges))
set_tensor_shape = bind("aclSetTensorShape", POINTER, _DIMS)
set_tensor_format = bind("aclSetTensorFormat", POINTER, INT)
set_tensor_storage_shape = bind("aclSetTensorStorageShape", POINTER, _DIMS)
set_tensor_storage_format = bind("aclSetTensorStorageFormat", POINTER, INT)
set_tensor_origin_shape = bind("aclSetTensorOriginShape", POINTER, _DIMS)
set_tensor_origin_format = bind("aclSetTensorOriginFormat", POINTER, INT)
set_tensor_dynamic_input = bind("aclSetTensorDynamicInput", POINTER, TEXT)
set_tensor_place_ment = bind("aclSetTensorPlaceMent", POINTER, INT)
