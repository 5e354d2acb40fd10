"""Nodes that compute nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._capi import Graph
from .._node import Node
from .._values import Value, literal
from ..utils.types import get_element_type
from ._define import require


def parameter(shape: Iterable[int], dtype: Any = np.float32, name: str | None = None) -> Node:
    """An input of a computation."""
    dims = list(shape)
    require(all(isinstance(size, (int, np.integer)) for size in dims), f"{dims} is not a shape")
    value = Value(get_element_type(dtype), tuple(map(int, dims)))
    Graph.empty("limits").add_input(value.port())
    return Node("Parameter", [], [value], name)


def constant(value: Any, dtype: Any = None, name: str | None = None) -> Node:
    """A copy of `value`."""
    return Node("Constant", [], [literal(value, dtype)], name)


def get_output_element(data: Node, index: int, name: str | None = None) -> Node:
    """One result of a node that has several."""
    require(0 <= index < len(data.values), f"{data.name} has no output {index}")
    return Node("GetOutputElement", [data], [data.values[index]], name, {"index": index})
