"""What this is: aclsim's own implementation, with no oneDNN in it."""

import ctypes as _ctypes

from aclsim_tensorflow.plugin import library_for as _library_for


def _text(name: str) -> str:
    value = _ctypes.c_char_p.in_dll(_library_for("XPU"), f"aclsim_tf_{name}").value
    return (value or b"").decode()


VERSION = _text("version")
GIT_VERSION = f"aclsim-v{VERSION}"
ONEDNN_GIT_VERSION = "none (aclsim has its own kernels)"
COMPILER_VERSION = _text("compiler")
TF_COMPATIBLE_VERSION = "tensorflow ~= 2.19.0"
