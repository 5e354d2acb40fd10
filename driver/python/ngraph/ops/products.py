"""Products, convolutions and pooling. Images are [N, C, ...] and filters [out, in, ...]."""

from __future__ import annotations

import math
from typing import Any

from .._values import Value, cast, emit, ints, reshaped
from ._define import Peer, Sizes, define, pairs, require, sizes
from .movement import sliced


def contracted(op_type: str, left: Value, right: Value, count: int, *more: Value) -> Value:
    """Sums over the last `count` axes of `left` and the first of `right`."""
    rows, inner = left.shape[: left.rank - count], left.shape[left.rank - count :]
    require(
        0 <= count <= min(left.rank, right.rank) and inner == right.shape[:count],
        f"{list(left.shape)} and {list(right.shape)} do not share {count} axes",
    )
    columns = right.shape[count:]
    a = reshaped(left, [math.prod(rows), math.prod(inner)])
    b = reshaped(right, [math.prod(inner), math.prod(columns)])
    return reshaped(emit(op_type, a, b, *more), rows + columns)


@define("Dot")
def dot(left_node: Peer, right_node: Peer, reduction_axes_count: int | None = None) -> Value:
    """NumPy's tensordot: over one axis by default, or none if an operand is a scalar."""
    count = reduction_axes_count
    if count is None:
        count = min(left_node.rank, right_node.rank, 1)
    return cast(contracted("MatMul", left_node, right_node, count), left_node.type)


def _matrix(x: Value, transposed: bool) -> Value:
    require(x.rank > 0, "a factor is a scalar")
    x = emit("Transpose", x) if transposed else x
    return reshaped(x, [x.shape[0], math.prod(x.shape[1:])])


@define("Gemm")
def gemm(A: Peer, B: Peer, C: Peer, alpha: float, beta: float, transA: bool, transB: bool) -> Value:
    """alpha * A * B + beta * C."""
    product = cast(contracted("MatMul", _matrix(A, transA), _matrix(B, transB), 1), A.type)
    terms = [
        x if factor == 1 else emit("Mul", x, factor) for x, factor in [(product, alpha), (C, beta)]
    ]
    return emit("Add", *terms)


def window(
    count: int,
    strides: Sizes | None,
    dilations: Sizes | None,
    below: Sizes | None,
    above: Sizes | None,
) -> dict[str, Any]:
    require(count > 0, "the data must have a batch, channels and at least one more axis")
    return {
        "strides": sizes(strides, count, 1),
        "dilations": sizes(dilations, count, 1),
        "pads": pairs(below, above, count),
    }


def dilated(x: Value, strides: Sizes | None, filler: Value | float = 0) -> Value:
    """Spreads the pixels apart."""
    gaps = [0, 0] + [stride - 1 for stride in sizes(strides, x.rank - 2, 1)]
    return emit("PadV3", x, ints([0, 0] * x.rank), filler, interior=gaps) if any(gaps) else x


@define("Convolution")
def convolution(
    data_batch: Peer,
    filter_weights: Peer,
    filter_strides: Sizes | None = None,
    filter_dilation_strides: Sizes | None = None,
    padding_below: Sizes | None = None,
    padding_above: Sizes | None = None,
    data_dilation_strides: Sizes | None = None,
) -> Value:
    count = data_batch.rank - 2
    attrs = window(count, filter_strides, filter_dilation_strides, padding_below, padding_above)
    x = dilated(data_batch, data_dilation_strides)
    return cast(emit("Convolution", x, filter_weights, **attrs), x.type)


@define("ConvolutionBackpropData")
def convolution_backprop_data(
    data_batch_shape: Sizes,
    filters: Peer,
    output_delta: Peer,
    window_movement_strides_forward: Sizes | None = None,
    window_dilation_strides_forward: Sizes | None = None,
    padding_below_forward: Sizes | None = None,
    padding_above_forward: Sizes | None = None,
    data_dilation_strides_forward: Sizes | None = None,
) -> Value:
    """The gradient of a convolution's data, from that of its result."""
    shape = sizes(data_batch_shape, filters.rank)
    count = len(shape) - 2
    attrs = window(
        count,
        window_movement_strides_forward,
        window_dilation_strides_forward,
        padding_below_forward,
        padding_above_forward,
    )
    steps = [1, 1, *sizes(data_dilation_strides_forward, count, 1)]
    spread = tuple((size - 1) * step + 1 for size, step in zip(shape, steps))
    forward = emit("Convolution", Value(filters.type, spread), filters, **attrs).shape
    require(forward == output_delta.shape, f"output_delta must have the shape {list(forward)}")
    reached = emit("ConvolutionTranspose", output_delta, filters, **attrs).shape
    unreached = [size - part for size, part in zip(spread[2:], reached[2:])]
    whole = emit("ConvolutionTranspose", output_delta, filters, output_padding=unreached, **attrs)
    return cast(sliced(whole, [0] * len(shape), spread, steps), filters.type)


@define("AvgPool")
def avg_pool(
    data_batch: Value,
    window_shape: Sizes,
    window_strides: Sizes | None = None,
    padding_below: Sizes | None = None,
    padding_above: Sizes | None = None,
    include_padding: bool = False,
) -> Value:
    attrs = window(len(window_shape), window_strides, None, padding_below, padding_above)
    attrs["count_include_pad"] = bool(include_padding)
    return emit("AveragePool", data_batch, ksize=list(window_shape), **attrs)


@define("MaxPool")
def max_pool(
    x: Value,
    window_shape: Sizes,
    strides: Sizes | None = None,
    padding_above: Sizes | None = None,
    padding_below: Sizes | None = None,
) -> Value:
    attrs = window(len(window_shape), strides, None, padding_below, padding_above)
    return emit("MaxPooling", x, ksize=list(window_shape), **attrs)
