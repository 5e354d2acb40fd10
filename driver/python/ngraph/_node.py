"""Nodes and functions: the graph as a program sees it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._capi import Array, Graph
from ._values import Lowering, Value
from .exceptions import NgraphError, UserInputError
from .utils.types import Type

_numbers = itertools.count()
OPERATORS: dict[str, Callable[..., Node]] = {}  # by kind; ops/ fills it


def _method(kind: str, swapped: bool = False) -> Callable[[Node, Any], Any]:
    def apply(self: Node, other: Any) -> Any:
        if not isinstance(other, (Node, int, float, list, tuple, np.ndarray, np.generic)):
            return NotImplemented
        return OPERATORS[kind](other, self) if swapped else OPERATORS[kind](self, other)

    return apply


class Node:
    """One operator and its results. Only its name can change."""

    def __init__(
        self,
        kind: str,
        inputs: Sequence[Node],
        values: Sequence[Value],
        name: str | None = None,
        attributes: dict[str, Any] | None = None,
    ) -> None:
        self.kind, self.inputs, self.values = kind, tuple(inputs), tuple(values)
        self.attributes = attributes or {}
        self.unique_name = f"{kind}_{next(_numbers)}"
        self.name = name or self.unique_name

    @property
    def value(self) -> Value:
        if len(self.values) != 1:
            count = len(self.values)
            raise UserInputError(f"{self.name} has {count} outputs; use get_output_element")
        return self.values[0]

    @property
    def shape(self) -> list[int]:
        return list(self.value.shape)

    def get_shape(self) -> list[int]:
        return self.shape

    def get_element_type(self) -> Type:
        return self.value.type

    def get_output_size(self) -> int:
        return len(self.values)

    def get_output_shape(self, index: int) -> list[int]:
        return list(self.values[index].shape)

    def get_output_element_type(self, index: int) -> Type:
        return self.values[index].type

    def get_unique_name(self) -> str:
        return self.unique_name

    def get_data(self) -> Array:
        data = self.value.data
        if data is None:
            raise NgraphError(f"{self.name} is not a constant")
        return data.copy()

    def __repr__(self) -> str:
        facts = [str(list(value.shape)) for value in self.values]
        if self.kind == "Parameter":
            facts.append(self.value.type.c_name)
        return f"<{self.kind}: '{self.name}' ({', '.join(facts)})>"

    def __neg__(self) -> Node:
        return OPERATORS["Negative"](self)

    __array_ufunc__ = None  # an array on the left defers to the methods below
    __add__, __radd__ = _method("Add"), _method("Add", True)
    __sub__, __rsub__ = _method("Subtract"), _method("Subtract", True)
    __mul__, __rmul__ = _method("Multiply"), _method("Multiply", True)
    __truediv__, __rtruediv__ = _method("Divide"), _method("Divide", True)
    __pow__, __rpow__ = _method("Power"), _method("Power", True)
    __lt__, __le__ = _method("Less"), _method("LessEq")
    __gt__, __ge__ = _method("Greater"), _method("GreaterEq")
    __eq__ = _method("Equal")
    __ne__ = _method("NotEqual")
    __hash__ = object.__hash__


def _plain(value: Any) -> Any:
    """What JSON shows for an argument that it has no form for."""
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, type):
        return value.__name__
    return list(value) if isinstance(value, Iterable) else str(value)


class Function:
    """Results, and the parameters that they are computed from."""

    def __init__(
        self, results: Node | Sequence[Node], parameters: Sequence[Node], name: str = "Function"
    ) -> None:
        self._results = [results] if isinstance(results, Node) else list(results)
        self._parameters, self.name = list(parameters), name
        if not self._results or not all(isinstance(node, Node) for node in self._results):
            raise UserInputError(f"the results must be one or more nodes, not {results!r}")
        for node in self._parameters:
            if not isinstance(node, Node) or node.kind != "Parameter":
                raise UserInputError(f"the inputs must be parameters, and {node!r} is not")
        if len({id(node) for node in self._parameters}) < len(self._parameters):
            raise UserInputError("a parameter is given twice")

    def get_name(self) -> str:
        return self.name

    def get_parameters(self) -> list[Node]:
        return list(self._parameters)

    def get_results(self) -> list[Node]:
        return list(self._results)

    def get_ordered_ops(self) -> list[Node]:
        """Each node after its inputs."""
        ordered: dict[int, Node] = {}
        waiting = [*reversed(self._results), *reversed(self._parameters)]
        while waiting:
            missing = [node for node in waiting[-1].inputs if id(node) not in ordered]
            if missing:
                waiting += reversed(missing)
            else:
                node = waiting.pop()
                ordered[id(node)] = node
        return list(ordered.values())

    def lower(self) -> Graph:
        lowering = Lowering(Graph.empty(self.name))
        for node in self._parameters:
            lowering.add_input(node.value, node.name)
        for node in self.get_ordered_ops():
            for value in node.values:
                lowering.tensor(value, node.name)
        for node in self._results:
            for value in node.values:
                lowering.graph.add_output(node.name, lowering.tensor(value, node.name))
        return lowering.graph

    def serialize(self, indent: int = 0) -> str:
        ops = [
            {
                "name": node.unique_name,
                "friendly_name": node.name,
                "op": node.kind,
                "inputs": [each.unique_name for each in node.inputs],
                "outputs": [{"element_type": v.type.c_name, "shape": v.shape} for v in node.values],
                "attributes": {"value": node.value.data}
                if node.kind == "Constant"
                else node.attributes,
            }
            for node in self.get_ordered_ops()
        ]
        function = {
            "name": self.name,
            "parameters": [node.unique_name for node in self._parameters],
            "result": [node.unique_name for node in self._results],
            "ops": ops,
        }
        return json.dumps([function], indent=indent or None, default=_plain)

    def __repr__(self) -> str:
        shapes = ", ".join(str(list(v.shape)) for node in self._results for v in node.values)
        return f"<Function: '{self.name}' ({shapes})>"
