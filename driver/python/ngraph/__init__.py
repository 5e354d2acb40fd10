"""nGraph's Python API, on aclsim's simulated NPU. docs/ngraph.md describes it."""

from .impl.onnx_import import import_onnx as import_onnx
from .ops import *  # noqa: F403
from .ops import absolute, ceiling
from .runtime import runtime as runtime

abs = absolute
ceil = ceiling
