"""Calls aclnn operators in this process, on NumPy arrays.

An argument's Python type says what it becomes: an array or `Tensor` a tensor, a tuple a tensor
list, a list an int array, a NumPy scalar an aclScalar, and a number or bytes itself.
"""

import contextlib
import ctypes
import os

import numpy as np

from npu import Refused, type_id

os.environ["ACLSIM_CHECK"] = "1"
LIBRARY = os.path.join(os.environ["ASCEND_HOME_PATH"], "lib64", "libopapi.so")
lib = ctypes.CDLL(LIBRARY)
for maker in ("Tensor", "Scalar", "IntArray", "TensorList"):
    getattr(lib, f"aclCreate{maker}").restype = ctypes.c_void_p
lib.aclGetRecentErrMsg.restype = ctypes.c_char_p

ND, INT4 = 2, 29
_FILL = 0xA5
_i64, _pointer = ctypes.c_int64, ctypes.c_void_p


def check(code):
    if code:
        raise Refused(code, lib.aclGetRecentErrMsg().decode())


def _int64s(values):
    return (_i64 * len(values))(*values)


class Memory:
    """Device memory that starts as a copy of an array."""

    def __init__(self, array, undo):
        self.address, self.size = _pointer(), _i64(array.nbytes)
        check(lib.aclrtMalloc(ctypes.byref(self.address), self.size, 0))
        undo.callback(lib.aclrtFree, self.address)
        check(lib.aclrtMemcpy(self.address, self.size, _pointer(array.ctypes.data), self.size, 1))

    def read_into(self, array):
        check(lib.aclrtMemcpy(_pointer(array.ctypes.data), self.size, self.address, self.size, 2))


class Tensor:
    """A view of `base`, which goes to the device whole. `given` overrides what is said of it."""

    def __init__(self, base, view, **given):
        self.base, self.view = base, view
        self.given = {
            "dims": view.shape,
            "dtype": type_id(view.dtype),
            "strides": [stride // view.itemsize for stride in view.strides],
            "offset": (view.ctypes.data - base.ctypes.data) // view.itemsize if view.size else 0,
        } | given

    @classmethod
    def packed(cls, array, **given):
        base = np.full((array.size + 16) * array.itemsize, _FILL, np.uint8)
        view = base.view(array.dtype)[8:-8].reshape(array.shape)
        view[...] = array
        return cls(base, view, **given)

    @classmethod
    def scattered(cls, array):
        """Its axes lie in reverse order, with gaps along each, and it starts off any alignment."""
        shape = [2 * length + 1 for length in reversed(array.shape)] + [1]
        base = np.full(np.prod(shape) * array.itemsize, _FILL, np.uint8)
        view = base.view(array.dtype).reshape(shape)[(slice(1, None, 2),) * array.ndim][..., 0].T
        view[...] = array
        return cls(base, view)

    def create(self, memory):
        given, span = self.given, _int64s([self.base.size // self.view.itemsize])
        dims, strides = _int64s(given["dims"]), _int64s(given["strides"])
        description = dims, _i64(len(dims)), given["dtype"], strides, _i64(given["offset"]), ND
        data = given.get("data", memory.address)
        return _pointer(lib.aclCreateTensor(*description, span, _i64(1), data))


class _Call:
    def __init__(self, undo):
        self.undo, self.descriptors, self.memory = undo, contextlib.ExitStack(), {}
        undo.push(self.descriptors)

    def tensor(self, value):
        tensor = value if isinstance(value, Tensor) else Tensor.packed(value)
        if id(tensor.base) not in self.memory:
            self.memory[id(tensor.base)] = tensor.base, Memory(tensor.base, self.undo)
        return tensor.create(self.memory[id(tensor.base)][1])

    def owned(self, kind, handle):
        handle = _pointer(getattr(handle, "value", handle))
        self.descriptors.callback(getattr(lib, f"aclDestroy{kind}"), handle)
        return handle

    def argument(self, value):
        if isinstance(value, (Tensor, np.ndarray)):
            return self.owned("Tensor", self.tensor(value))
        if isinstance(value, tuple):
            members = (_pointer * len(value))(*map(self.tensor, value))
            return self.owned("TensorList", lib.aclCreateTensorList(members, _i64(len(value))))
        if isinstance(value, list):
            return self.owned("IntArray", lib.aclCreateIntArray(_int64s(value), _i64(len(value))))
        if isinstance(value, np.generic):
            return self.owned("Scalar", lib.aclCreateScalar(value.tobytes(), type_id(value.dtype)))
        if isinstance(value, float):
            return ctypes.c_double(value)
        return _i64(value) if isinstance(value, int) else value


def run(name, *arguments):
    """Runs both phases, and reads every `Tensor` back. Descriptors die before the work starts."""
    with contextlib.ExitStack() as undo:
        call, size, executor = _Call(undo), ctypes.c_uint64(), _pointer()
        first, second = (getattr(lib, f"aclnn{name}{end}") for end in ("GetWorkspaceSize", ""))
        check(first(*map(call.argument, arguments), ctypes.byref(size), ctypes.byref(executor)))
        call.descriptors.close()
        workspace = Memory(np.full(size.value, _FILL, np.uint8), undo) if size.value else None
        if code := second(workspace and workspace.address, size, executor, None):
            undo.callback(lib.aclDestroyAclOpExecutor, executor)
        check(code)
        check(lib.aclrtSynchronizeStream(None))
        for base, memory in call.memory.values():
            memory.read_into(base)
