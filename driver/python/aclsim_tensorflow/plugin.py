"""The C plug-in for one device type."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf
import wrapt
from tensorflow.python.eager import context, execute
from tensorflow.python.framework import load_library, op_def_library, op_def_registry, ops

import acl
from acl._binding import library

from . import ADVICE, fallbacks, hooks, say_once

loaded: dict[str, Plugin] = {}


class _Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int32), ("message", ctypes.c_char * 2048))


def check(code: int, doing: str) -> None:
    """Raises for the result of a failed ACL call."""
    if code:
        raise RuntimeError(f"cannot {doing}: {acl.get_recent_err_msg()} (error {code})")


def library_for(device_type: str) -> ctypes.CDLL:
    folder = os.path.dirname(library._name)
    return ctypes.CDLL(os.path.join(folder, f"libaclsim_{device_type.lower()}.so"))


class Plugin:
    def __init__(self, device_type: str) -> None:
        self.device_type = device_type
        self._library = library_for(device_type)
        self._library.aclsim_tf_host_reason.restype = ctypes.c_char_p
        try:
            self._call("configure", None, None)
        except ValueError as error:
            raise ImportError(f"TensorFlow {tf.__version__}: {error}. {ADVICE}") from None

    def _call(self, name: str, *args: bytes | int | None) -> None:
        error = _Error()
        if self._library[f"aclsim_tf_{name}"](*args, ctypes.byref(error)):
            raise ValueError(error.message.decode(errors="replace"))

    def configure(self, name: str, value: object) -> None:
        self._call("configure", name.encode(), os.fsencode(str(value)))

    def finish(self) -> None:
        """Waits for all that is queued."""
        self._call("finish")

    def set_overflow_mode(self, mode: int) -> None:
        self._call("set_overflow_mode", mode)

    def change_list(self, name: str, operators: Iterable[str], remove: bool = False) -> None:
        """Changes the precision list allow, infer, clear or deny."""
        for operator in operators:
            try:
                self.configure(f"precision-{name}", "-" * remove + operator)
            except ValueError:
                if not op_def_registry.get(operator):
                    raise ValueError(f"the {name} list: there is no operator {operator}") from None
                say_once(f"the compiler never sees {operator}, so listing it has no effect")

    def load(self, device_count: int) -> None:
        """Shows TensorFlow the devices. It opens them when it starts."""
        self.require_unstarted()
        self.configure("device-count", device_count)
        load_library.load_pluggable_device_library(self._library._name)
        if not loaded:
            hooks.install()
            fallbacks.watch(self._library.aclsim_tf_host_reason)
        wrapt.wrap_function_wrapper(ops._EagerTensorBase, "__array__", self._after_failed_read)
        loaded[self.device_type] = self

    def _after_failed_read(self, function: Any, tensor: Any, args: Any, kwargs: Any) -> Any:
        """NumPy ignores a failure to read a tensor's buffer, and tries `__array__` next."""
        try:
            if self.device_type in tensor.device:
                self._call("repeat_fault")
        except ValueError as error:
            raise tf.errors.InternalError(None, None, str(error)) from None
        return function(*args, **kwargs)

    def require_unstarted(self) -> None:
        if hooks.has_started():
            raise RuntimeError(
                f"TensorFlow has already started, and cannot take the {self.device_type} now. Call "
                "npu_device.open(), or import intel_extension_for_tensorflow, before making any "
                "tensor, variable, dataset or model."
            )

    def run(self, name: str, argument: str, value: Any, attrs: dict[str, Any]) -> Any:
        """Runs an operator of services.h that has one argument and one result."""
        op = self.device_type + name
        if not tf.executing_eagerly():
            return op_def_library.apply_op(op, **{argument: value}, **attrs)
        inputs = value if isinstance(value, Sequence) else [value]
        types = [each.dtype.as_datatype_enum for each in inputs]
        attrs = {**attrs, "T": types if inputs is value else types[0]}
        flat = tuple(item for pair in attrs.items() for item in pair)
        return execute.execute(op.encode(), 1, inputs, flat, context.context())[0]
