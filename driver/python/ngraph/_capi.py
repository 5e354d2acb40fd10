"""The objects of <aclsim/graph.h>, through ctypes."""

from __future__ import annotations

import ctypes
import operator
import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from acl._binding import library

from .exceptions import NgraphError, NgraphTypeError, UserInputError
from .utils.types import Type

Array = np.ndarray[Any, Any]
MAX_RANK = 8
NO_TENSOR = -1
_INVALID, _NOT_FOUND = 1, 3
_TYPES = {each.number: each for each in Type}


class Port(NamedTuple):
    name: str
    type: Type
    shape: tuple[int, ...]


class _Error(ctypes.Structure):
    _fields_ = [("status", c_int32), ("message", ctypes.c_char * 2048)]


class _Info(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("dims", c_int64 * MAX_RANK),
    ]

    def port(self) -> Port:
        name = (self.name or b"").decode(errors="replace")
        if self.type not in _TYPES:
            raise NgraphTypeError(f"NumPy lacks the element type of {name}")
        return Port(name, _TYPES[self.type], tuple(self.dims[: self.rank]))


class _Attr(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("count", c_size_t),
        ("ints", POINTER(c_int64)),
        ("floats", POINTER(ctypes.c_float)),
        ("string", c_char_p),
    ]


class _Node(ctypes.Structure):
    _fields_ = [
        ("type", c_char_p),
        ("name", c_char_p),
        ("inputs", POINTER(c_int32)),
        ("input_count", c_size_t),
        ("attrs", POINTER(_Attr)),
        ("attr_count", c_size_t),
        ("keep_precision", ctypes.c_bool),
    ]


def _call(name: str, *args: Any) -> None:
    error = _Error()
    status = getattr(library, f"aclsim_{name}")(*args, byref(error))
    if status:
        kind = UserInputError if status in (_INVALID, _NOT_FOUND) else NgraphError
        raise kind(error.message.decode(errors="replace"))


def _array(ctype: Any, items: Iterable[Any]) -> Any:
    items = list(items)
    return (ctype * len(items))(*items)


def _int64s(numbers: Iterable[int]) -> list[int]:
    items = [operator.index(number) for number in numbers]
    if any(c_int64(item).value != item for item in items):
        raise UserInputError(f"{items} does not fit 64 bits")
    return items


def _info(port: Port) -> _Info:
    if len(port.shape) > MAX_RANK:
        raise UserInputError(f"{list(port.shape)} has more than {MAX_RANK} dimensions")
    dims = (c_int64 * MAX_RANK)(*_int64s(port.shape))
    return _Info(port.name.encode(), port.type.number, len(port.shape), dims)


def _attr(name: str, value: Any) -> _Attr:
    if isinstance(value, str):
        return _Attr(name.encode(), string=value.encode())
    if isinstance(value, float):
        return _Attr(name.encode(), 1, floats=_array(ctypes.c_float, [value]))
    items = _int64s(value if isinstance(value, Iterable) else [value])
    return _Attr(name.encode(), len(items), ints=_array(c_int64, items))


class _Owned:
    """An object that `create` gives in its last argument, and that `free` ends."""

    def __init__(self, create: str, free: str, *args: Any) -> None:
        self.handle = c_void_p()
        _call(create, *args, byref(self.handle))
        release = getattr(library, f"aclsim_{free}")
        release.restype = None
        # At exit a daemon thread may still be using it; the library then ends its own work.
        weakref.finalize(self, release, self.handle).atexit = False


class Options(_Owned):
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__("options_new", "options_free")
        for name, value in values.items():
            _call("options_set", self.handle, name.replace("_", "-").encode(), str(value).encode())


class Graph(_Owned):
    def __init__(self, create: str, *args: Any) -> None:
        super().__init__(create, "graph_free", *args)

    @classmethod
    def empty(cls, name: str) -> Graph:
        return cls("graph_new", name.encode())

    @classmethod
    def from_onnx(cls, path: str | os.PathLike[str], shapes: Mapping[str, Sequence[int]]) -> Graph:
        infos = [_info(Port(name, Type.f32, tuple(shape))) for name, shape in shapes.items()]
        return cls(
            "graph_import_onnx", os.fsencode(path), _array(_Info, infos), c_size_t(len(infos))
        )

    def add_input(self, port: Port) -> int:
        tensor = c_int32()
        _call("graph_input", self.handle, byref(_info(port)), byref(tensor))
        return tensor.value

    def add_constant(self, port: Port, data: Array) -> int:
        tensor = c_int32()
        address = c_void_p(data.ctypes.data)
        _call("graph_constant", self.handle, byref(_info(port)), address, byref(tensor))
        return tensor.value

    def add_node(
        self, op_type: str, name: str, inputs: list[int], attrs: Mapping[str, Any], outputs: int
    ) -> list[int]:
        listed = _array(_Attr, (_attr(key, value) for key, value in attrs.items()))
        operands = _array(c_int32, inputs)
        node = _Node(op_type.encode(), name.encode(), operands, len(inputs), listed, len(attrs))
        tensors = (c_int32 * outputs)()
        _call("graph_node", self.handle, byref(node), tensors, c_size_t(outputs))
        return list(tensors)

    def add_output(self, name: str, tensor: int) -> None:
        _call("graph_output", self.handle, name.encode(), tensor)

    def describe(self, tensor: int) -> Port:
        info = _Info()
        _call("graph_describe", self.handle, tensor, byref(info))
        return info.port()

    def ports(self, side: str) -> list[Port]:
        """`side` is "input" or "output"."""
        describe = getattr(library, f"aclsim_graph_describe_{side}")
        describe.restype = ctypes.c_bool
        info = _Info()
        ports: list[Port] = []
        while describe(self.handle, c_size_t(len(ports)), byref(info)):
            ports.append(info.port())
        return ports


class Device(_Owned):
    def __init__(self, options: Options) -> None:
        super().__init__("device_open", "device_close", options.handle)
        self.options = options


class Runner(_Owned):
    """A graph, compiled for a device and loaded on it."""

    def __init__(self, device: Device, graph: Graph) -> None:
        model = _Owned("graph_compile", "model_free", graph.handle, device.options.handle)
        super().__init__("runner_new", "runner_free", device.handle, model.handle)

    def run(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> int:
        """Takes packed arrays of the ports' types and shapes. Gives the latency in nanoseconds."""
        latency_ns = c_int64()
        addresses = [_array(c_void_p, (x.ctypes.data for x in side)) for side in (inputs, outputs)]
        _call("runner_run", self.handle, *addresses, byref(latency_ns))
        return latency_ns.value
