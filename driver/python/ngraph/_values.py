"""Values: the results of the library's operators, which nGraph's operators are spelt in.

A value belongs to no C graph. Each operator is tried in a graph of its own, which checks it and
gives its results' shapes, and is added again to every computation that needs it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._capi import Array, Graph, Port
from .exceptions import UserInputError
from .utils.types import Type, get_element_type

_SHAPE_ELEMENTS = 64  # no larger constant decides a shape, so trials need not copy one


@dataclass(frozen=True, eq=False)
class Call:
    op_type: str
    inputs: Sequence[Value]
    attrs: dict[str, Any]
    output_count: int


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    """A constant has `data`, a result a `call` and an `index`, and a parameter neither."""

    type: Type
    shape: tuple[int, ...]
    data: Array | None = None
    call: Call | None = None
    index: int = 0

    @property
    def rank(self) -> int:
        return len(self.shape)

    def port(self, name: str = "") -> Port:
        return Port(name, self.type, self.shape)


def literal(data: Any, element_type: Any = None) -> Value:
    array = np.asarray(data)
    kind = get_element_type(array.dtype if element_type is None else element_type)
    if array.dtype.kind not in "biuf":
        raise UserInputError(f"expected a node or numbers, not {data!r}")
    exact = array if isinstance(data, (np.ndarray, np.generic)) else np.array(data, kind.dtype)
    return Value(kind, array.shape, exact.astype(kind.dtype, order="C"))


def emit_many(op_type: str, count: int, *inputs: Value, **attrs: Any) -> list[Value]:
    trial = Graph.empty(op_type)
    tensors = [
        trial.add_constant(x.port(), x.data)
        if x.data is not None and x.data.size <= _SHAPE_ELEMENTS
        else trial.add_input(x.port())
        for x in inputs
    ]
    ports = map(trial.describe, trial.add_node(op_type, op_type, tensors, attrs, count))
    call = Call(op_type, inputs, attrs, count)
    return [Value(port.type, port.shape, None, call, index) for index, port in enumerate(ports)]


def emit(op_type: str, *inputs: Value | float, **attrs: Any) -> Value:
    """A number stands for a constant of the first value's type."""
    first = next(x for x in inputs if isinstance(x, Value))
    values = [x if isinstance(x, Value) else literal(x, first.type) for x in inputs]
    return emit_many(op_type, 1, *values, **attrs)[0]


def ints(numbers: Any) -> Value:
    return literal(numbers, Type.i64)


def cast(x: Value, element_type: Any) -> Value:
    kind = get_element_type(element_type)
    return x if x.type is kind else emit("Cast", x, dst_type=kind.number)


def reshaped(x: Value, shape: Sequence[int]) -> Value:
    return x if x.shape == tuple(shape) else emit("Reshape", x, ints(shape), allowzero=1)


def along(x: Value, rank: int, axis: int) -> Value:
    """Adds dimensions of 1, so that those of `x` start at `axis`."""
    return reshaped(x, (1,) * axis + x.shape + (1,) * (rank - axis - x.rank))


class Lowering:
    """Adds values to one C graph, each once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._tensors: dict[Value | Call, list[int]] = {}

    def add_input(self, value: Value, name: str) -> None:
        self._tensors[value] = [self.graph.add_input(value.port(name))]

    def tensor(self, value: Value, name: str) -> int:
        """`name` goes to all that is added now. Recursion ends at what was added before."""
        call = value.call
        source = call or value
        if source in self._tensors:
            return self._tensors[source][value.index]
        if call:
            inputs = [self.tensor(x, name) for x in call.inputs]
            made = self.graph.add_node(call.op_type, name, inputs, call.attrs, call.output_count)
        elif value.data is not None:
            made = [self.graph.add_constant(value.port(name), value.data)]
        else:
            raise UserInputError(f"the result depends on {name}, which is not among the inputs")
        self._tensors[source] = made
        return made[value.index]
