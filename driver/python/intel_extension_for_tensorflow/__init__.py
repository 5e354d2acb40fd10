"""The configuration API of Intel's extension for TensorFlow, on aclsim's simulated NPU.

Importing it adds the device /XPU:0. aclsim is independent of Intel, and holds none of its code.
"""

from . import graph, ops, version
from ._backend import get_backend, get_config, set_backend, set_config
from ._messages import (
    BFLOAT16,
    DEFAULT,
    DEFAULT_DATA_TYPE,
    FLOAT16,
    OFF,
    ON,
    AutoMixedPrecisionOptions,
    ConfigProto,
    CPUOptions,
    DebugOptions,
    GPUOptions,
    GraphOptions,
    ITEXDataType,
    Toggle,
    XPUOptions,
)

__version__ = version.VERSION
__all__ = [
    "BFLOAT16",
    "DEFAULT",
    "DEFAULT_DATA_TYPE",
    "FLOAT16",
    "OFF",
    "ON",
    "AutoMixedPrecisionOptions",
    "CPUOptions",
    "ConfigProto",
    "DebugOptions",
    "GPUOptions",
    "GraphOptions",
    "ITEXDataType",
    "Toggle",
    "XPUOptions",
    "get_backend",
    "get_config",
    "graph",
    "ops",
    "set_backend",
    "set_config",
    "version",
]
