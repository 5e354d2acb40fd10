"""Operators on single elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._values import Value, along, cast, emit
from ..utils.types import Type
from ._define import Operator, Peer, define


def _unary(kind: str, op_type: str = "") -> Operator:
    def unary(node: Value) -> Value:
        return emit(op_type or kind, node)

    return define(kind)(unary)


def _real(kind: str) -> Operator:
    """A function of reals. An integer's result is cut to an integer."""

    def unary(node: Value) -> Value:
        return cast(emit(kind, node if node.type.is_real else cast(node, Type.f64)), node.type)

    return define(kind)(unary)


def _binary(kind: str, op_type: str = "", operand_type: Type | None = None) -> Operator:
    def binary(left_node: Peer, right_node: Peer) -> Value:
        operands = (cast(x, operand_type or x.type) for x in (left_node, right_node))
        return emit(op_type or kind, *operands)

    return define(kind)(binary)


absolute = _unary("Abs")
ceiling = _unary("Ceiling", "Ceil")
floor = _unary("Floor")
negative = _unary("Negative", "Neg")
relu = _unary("Relu")
sign = _unary("Sign")

acos = _real("Acos")
asin = _real("Asin")
atan = _real("Atan")
cos = _real("Cos")
cosh = _real("Cosh")
exp = _real("Exp")
log = _real("Log")
sin = _real("Sin")
sinh = _real("Sinh")
sqrt = _real("Sqrt")
tan = _real("Tan")
tanh = _real("Tanh")

add = _binary("Add")
subtract = _binary("Subtract", "Sub")
multiply = _binary("Multiply", "Mul")
minimum = _binary("Minimum")
maximum = _binary("Maximum")
power = _binary("Power", "Pow")
equal = _binary("Equal")
not_equal = _binary("NotEqual")
greater = _binary("Greater")
greater_eq = _binary("GreaterEq", "GreaterEqual")
less = _binary("Less")
less_eq = _binary("LessEq", "LessEqual")
logical_and = _binary("And", "LogicalAnd", Type.boolean)
logical_or = _binary("Or", "LogicalOr", Type.boolean)


@define("Divide")
def divide(left_node: Peer, right_node: Peer) -> Value:
    """Integers round down."""
    return emit("RealDiv" if left_node.type.is_real else "FloorDiv", left_node, right_node)


@define("SquaredDifference")
def squared_difference(x1: Peer, x2: Peer) -> Value:
    return emit("SquaredDifference", x1, x2)


@define("Not")
def logical_not(node: Value) -> Value:
    return emit("LogicalNot", cast(node, Type.boolean))


@define("Convert")
def convert(node: Value, new_type: Any) -> Value:
    return cast(node, new_type)


@define("Select")
def select(selection_node: Value, input_node1: Peer, input_node2: Peer) -> Value:
    """The first input where the selection is true, and the second elsewhere."""
    return emit("SelectV2", cast(selection_node, Type.boolean), input_node1, input_node2)


@define("Clamp")
def clamp(data: Value, min_value: float, max_value: float) -> Value:
    if not data.type.is_real:
        limits = np.iinfo(data.type.dtype)
        min_value = math.ceil(min(max(min_value, limits.min), limits.max))
        max_value = math.floor(min(max(max_value, limits.min), limits.max))
    return emit("ClipByValue", data, min_value, max_value)


@define("ScaleShift")
def scale_shift(data: Peer, scale: Peer, shift: Peer) -> Value:
    return emit("Add", emit("Mul", data, scale), shift)


@define("Gelu")
def gelu(node: Value) -> Value:
    """The exact form, with erf."""
    return emit("GeluV2", node, approximate="none")


@define("Elu")
def elu(data: Value, alpha: float) -> Value:
    return emit("Elu", data, alpha=float(alpha))


@define("HardSigmoid")
def hard_sigmoid(data: Value, alpha: float, beta: float) -> Value:
    """alpha * data + beta, kept between 0 and 1."""
    return emit("HardSigmoid", data, alpha=float(alpha), beta=float(beta))


@define("PRelu")
def prelu(data: Peer, slope: Peer) -> Value:
    """A slope of rank 1 lies along the first axis of its size; any other broadcasts."""
    if slope.rank == 1 and slope.shape[0] in data.shape:
        slope = along(slope, data.rank, data.shape.index(slope.shape[0]))
    return emit("SelectV2", emit("Less", data, 0), emit("Mul", data, slope), data)
