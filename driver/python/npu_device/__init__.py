"""Trains TensorFlow models on aclsim's simulated NPU."""

import aclsim_tensorflow as _aclsim_tensorflow  # noqa: F401 (first, as it checks TensorFlow)

from . import distribute, npu_device, ops, train
from ._options import global_options
from .npu_device import (
    is_inf_nan_enabled,
    keep_dtype_scope,
    npu_loop_size,
    open,
    set_device_sat_mode,
    set_npu_loop_size,
)

__all__ = [
    "distribute",
    "global_options",
    "is_inf_nan_enabled",
    "keep_dtype_scope",
    "npu_device",
    "npu_loop_size",
    "open",
    "ops",
    "set_device_sat_mode",
    "set_npu_loop_size",
    "train",
]
