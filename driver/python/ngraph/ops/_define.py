"""Makes nGraph's operators from functions of values.

In such a function, a parameter annotated `Value` is a tensor. Those annotated `Peer` are tensors
of one type, which plain numbers and arrays take from the nodes among them. Callers pass nodes,
and may add a `name`.
"""

from __future__ import annotations

import functools
import inspect
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Union

import numpy as np

from .._node import OPERATORS, Node
from .._values import Value, emit, literal
from ..exceptions import NgraphError, NgraphTypeError, UserInputError
from ..utils.types import Type

Peer = Value
Sizes = Sequence[int]
Operator = Callable[..., Node]
Body = Callable[..., Union[Value, list[Value]]]

_NAME = inspect.Parameter("name", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)


def as_node(given: Any, element_type: Type | None = None) -> Node:
    return (
        given if isinstance(given, Node) else Node("Constant", [], [literal(given, element_type)])
    )


def _as_peers(operands: Sequence[Any]) -> list[Node]:
    types = [x.value.type for x in operands if isinstance(x, Node)]
    if len(set(types)) > 1:
        raise NgraphTypeError(f"the types {[t.dtype.name for t in types]} differ; use convert")
    if operands and not types:
        types = [literal(0, np.result_type(*map(np.asarray, operands))).type]
    return [as_node(x, types[0]) for x in operands]


def _build(kind: str, body: Body, arguments: dict[str, Any]) -> Node:
    name, roles = arguments.pop("name"), body.__annotations__
    peers = [key for key in arguments if roles[key].startswith("Peer")]
    peers = [key for key in peers if arguments[key] is not None or roles[key] == "Peer"]
    nodes = dict(zip(peers, _as_peers([arguments[key] for key in peers])))
    inputs, attributes = [], {}
    for key, given in arguments.items():
        if key in nodes or roles[key] == "Value":
            inputs.append(nodes[key] if key in nodes else as_node(given))
            arguments[key] = inputs[-1].value
        elif roles[key] == "Sequence[Peer]":
            inputs += (listed := _as_peers(list(given)))
            arguments[key] = [node.value for node in listed]
        else:
            attributes[key] = given
    result = body(**arguments)
    return Node(kind, inputs, result if isinstance(result, list) else [result], name, attributes)


def define(kind: str) -> Callable[[Body], Operator]:
    """`kind` is the class name that nodes print."""

    def decorate(body: Body) -> Operator:
        parameters = [*inspect.signature(body).parameters.values(), _NAME]
        signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])

        @functools.wraps(body)
        def make(*args: Any, **kwargs: Any) -> Node:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            try:
                return _build(kind, body, dict(bound.arguments))
            except NgraphError as error:
                message = re.sub(rf"^(node \w+: )?({kind}: )?", "", str(error))
                raise type(error)(f"{kind}: {message}") from None

        vars(make)["__signature__"] = signature
        OPERATORS[kind] = make
        return make

    return decorate


def require(holds: object, message: str) -> None:
    if not holds:
        raise UserInputError(message)


def sizes(given: Iterable[int] | None, count: int, default: int = 0) -> list[int]:
    """One integer for each of `count` axes."""
    items = [default] * count if given is None else [operator.index(item) for item in given]
    require(len(items) == count, f"{items} does not have {count} numbers, one for each axis")
    return items


def axis_set(given: Iterable[int] | int, rank: int) -> list[int]:
    """Sorted, and counted from the front."""
    axes = [operator.index(axis) for axis in (given if isinstance(given, Iterable) else [given])]
    require(all(-rank <= axis < rank for axis in axes), f"a rank of {rank} lacks the axes {axes}")
    return sorted({axis % rank for axis in axes})


def pairs(below: Sizes | None, above: Sizes | None, count: int) -> list[int]:
    """Padding as the library takes it: before and after each axis in turn."""
    return [size for pair in zip(sizes(below, count), sizes(above, count)) for size in pair]


def reduced(op_type: str, x: Value, axes: Iterable[int] | int, keep_dims: bool = False) -> Value:
    listed = axis_set(axes, x.rank)
    return emit(op_type, x, axes=listed, keep_dims=keep_dims) if listed else x
