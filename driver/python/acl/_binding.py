"""Makes Python functions from rows that describe C functions.

A row names the C function and lists its parameters in C's order. The Python function takes the
inputs in that order, and returns the `Out` values followed by the C result.
"""

from __future__ import annotations

import ctypes
import numbers
import operator
import os
from collections.abc import Callable
from typing import Any

_TOOLKIT = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "..", "..")
try:
    library = ctypes.CDLL(os.path.normpath(os.path.join(_TOOLKIT, "lib64", "libaclsim.so")))
except OSError as error:
    raise ImportError(f"acl cannot load the aclsim runtime: {error}") from error

Function = Callable[..., Any]


class Param:
    """Turns `takes` Python arguments into the C arguments that stand for them."""

    def __init__(self, convert: Callable[..., tuple[Any, ...]], takes: int = 1) -> None:
        self.convert = convert
        self.takes = takes


class Value(Param):
    """A C scalar. `check` raises for a Python value that it cannot hold."""

    def __init__(self, ctype: Any, check: Callable[[Any], Any]) -> None:
        super().__init__(lambda value: (ctype(check(value)),))
        self.ctype = ctype
        self.check = check


class Out:
    """A pointer to a result, or to a list of `count` results."""

    def __init__(self, kind: Value, count: int = 0) -> None:
        self.storage = kind.ctype * max(count, 1)
        self.read: Callable[[Any], Any] = list if count else operator.itemgetter(0)


def dict_out(structure: Any) -> Out:
    """A pointer to a structure, which its `as_dict` turns into the result."""
    out = Out(Value(structure, structure))
    out.read = lambda values: values[0].as_dict()
    return out


def _integer(ctype: Any) -> Value:
    def check(value: Any) -> int:
        number = operator.index(value)
        if ctype(number).value != number:
            raise OverflowError(f"{number} does not fit {ctype.__name__}")
        return number

    return Value(ctype, check)


def _real(value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return float(value)


def _truth(value: Any) -> bool:
    is_numpy_bool = getattr(getattr(value, "dtype", None), "kind", "") == "b"
    return bool(value if is_numpy_bool else operator.index(value))


def _text(value: Any) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError("a string holds a null byte")
    return encoded


INT = _integer(ctypes.c_int32)
UINT = _integer(ctypes.c_uint32)
UINT16 = _integer(ctypes.c_uint16)
INT64 = _integer(ctypes.c_int64)
UINT64 = _integer(ctypes.c_uint64)
SIZE = _integer(ctypes.c_size_t)
BOOL = Value(ctypes.c_uint8, _truth)
FLOAT = Value(ctypes.c_float, _real)
POINTER = Value(ctypes.c_size_t, lambda value: 0 if value is None else SIZE.check(value))
TEXT = Value(ctypes.c_char_p, lambda value: None if value is None else _text(value))


def sequence(values: Any) -> list[Any]:
    if isinstance(values, (str, bytes, dict, set)):
        raise TypeError(f"expected a list, not {type(values).__name__}")
    return list(values)


def array(kind: Value, values: Any, length: int = 0) -> Any:
    """A C array of the values, padded with zeros to `length`."""
    items = [kind.check(value) for value in sequence(values)]
    return (kind.ctype * max(len(items), length))(*items)


def counted(kind: Value) -> Param:
    """A list, which C takes as a count and an array."""

    def convert(values: Any) -> tuple[Any, ...]:
        items = array(kind, values)
        return ctypes.c_int(len(items)), items

    return Param(convert)


def bind(name: str, *params: Param | Out, returns: Value | None = INT) -> Function:
    """The Python function for one row. It releases the GIL while C runs."""
    arity = sum(param.takes for param in params if isinstance(param, Param))
    function = library[name]
    function.restype = returns.ctype if returns else None

    def call(*args: Any) -> Any:
        if len(args) != arity:
            raise TypeError(f"{name} takes {arity} arguments ({len(args)} given)")
        c_args: list[Any] = []
        outs = []
        taken = 0
        for param in params:
            if isinstance(param, Out):
                c_args.append(param.storage())
                outs.append((param, c_args[-1]))
                continue
            try:
                c_args += param.convert(*args[taken : taken + param.takes])
            except (TypeError, ValueError, OverflowError) as error:
                error.args = (f"{name}, argument {taken + 1}: {error}",)
                raise
            taken += param.takes
        result = function(*c_args)
        if isinstance(result, bytes):
            return result.decode(errors="replace")
        return (*(out.read(value) for out, value in outs), result) if outs else result

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"Calls {name}; see the C header for its arguments."
    return call
