"""Element types, and their NumPy equivalents."""

from __future__ import annotations

import enum
from typing import Any, Union

import numpy as np

from ..exceptions import NgraphTypeError

TensorShape = list[int]
ScalarData = Union[int, float]
NumericData = Union[int, float, "np.ndarray[Any, Any]"]
NumericType = Union[type, "np.dtype[Any]"]


class Type(enum.Enum):
    """Each has its number in <aclsim/types.h>, and its names in NumPy and in C."""

    boolean = (12, "bool", "char")
    f16 = (1, "float16", "float16")
    f32 = (0, "float32", "float")
    f64 = (11, "float64", "double")
    i8 = (2, "int8", "int8_t")
    i16 = (6, "int16", "int16_t")
    i32 = (3, "int32", "int32_t")
    i64 = (9, "int64", "int64_t")
    u8 = (4, "uint8", "uint8_t")
    u16 = (7, "uint16", "uint16_t")
    u32 = (8, "uint32", "uint32_t")
    u64 = (10, "uint64", "uint64_t")

    def __init__(self, number: int, numpy_name: str, c_name: str) -> None:
        self.number = number
        self.dtype = np.dtype(numpy_name)
        self.c_name = c_name
        self.bitwidth = 8 * self.dtype.itemsize
        self.is_real = self.dtype.kind == "f"

    def __repr__(self) -> str:
        return f"<Type: '{self.dtype.name}'>"

    __str__ = __repr__


_BY_NAME = {each.dtype.name: each for each in Type}


def get_element_type(data_type: Any) -> Type:
    """Python's own `int` and `float` mean 32 bits."""
    if isinstance(data_type, Type):
        return data_type
    if data_type is int or data_type is float:
        return Type.i32 if data_type is int else Type.f32
    try:
        return _BY_NAME[np.dtype(data_type).name]
    except (KeyError, TypeError):
        raise NgraphTypeError(f"{data_type!r} is not one of {', '.join(_BY_NAME)}") from None


def get_dtype(ngraph_type: Type) -> np.dtype[Any]:
    if not isinstance(ngraph_type, Type):
        raise NgraphTypeError(f"{ngraph_type!r} is not an element type")
    return ngraph_type.dtype
