"""Quantisation, and products of quantised tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .._values import Value, along, cast, emit, reshaped
from ..impl.op import Quantize
from ..utils.types import Type
from ._define import Peer, Sizes, axis_set, define, require
from .products import contracted, dilated, window

Rounding = Callable[[Value], Value]
Mode = Quantize.RoundMode


def _step(op_type: str, offset: float = 0) -> Rounding:
    return lambda x: emit(op_type, emit("Add", x, offset) if offset else x)


def _of_magnitude(rounding: Rounding) -> Rounding:
    return lambda x: emit("Mul", emit("Sign", x), rounding(emit("Abs", x)))


_half_away = _of_magnitude(_step("Floor", 0.5))
_ROUNDINGS = {
    Mode.ROUND_NEAREST_TOWARD_INFINITY: _half_away,
    Mode.ROUND_NEAREST_TOWARD_ZERO: _of_magnitude(_step("Ceil", -0.5)),
    Mode.ROUND_NEAREST_UPWARD: _step("Floor", 0.5),
    Mode.ROUND_NEAREST_DOWNWARD: _step("Ceil", -0.5),
    Mode.ROUND_NEAREST_TOWARD_EVEN: _step("Round"),
    Mode.ROUND_TOWARD_INFINITY: _of_magnitude(_step("Ceil")),
    Mode.ROUND_TOWARD_ZERO: _step("Trunc"),
    Mode.ROUND_UP: _step("Ceil"),
    Mode.ROUND_DOWN: _step("Floor"),
}


def _on_axes(factor: Value, data: Value, axes: list[int], element_type: Any) -> Value:
    expected = tuple(data.shape[axis] for axis in axes)
    require(factor.shape == expected, f"a scale or zero point must have the shape {list(expected)}")
    shape = [size if axis in axes else 1 for axis, size in enumerate(data.shape)]
    return cast(reshaped(factor, shape), element_type)


@define("Quantize")
def quantize(
    data: Peer,
    scale: Peer,
    zero_point: Value,
    new_type: Any,
    axes: Iterable[int],
    round_mode: Quantize.RoundMode,
) -> Value:
    """round(data / scale) + zero_point, clamped. Both have the shape of the data's `axes`."""
    require(round_mode in _ROUNDINGS, f"{round_mode!r} is no Quantize.RoundMode")
    listed = axis_set(axes, data.rank)
    scale, zero = (_on_axes(x, data, listed, data.type) for x in (scale, zero_point))
    return cast(emit("Add", _ROUNDINGS[round_mode](emit("RealDiv", data, scale)), zero), new_type)


@define("Dequantize")
def dequantize(
    data: Value, scale: Value, zero_point: Value, element_type: Any, axes: Iterable[int]
) -> Value:
    """(data - zero_point) * scale."""
    listed = axis_set(axes, data.rank)
    scale, zero = (_on_axes(x, data, listed, element_type) for x in (scale, zero_point))
    return emit("Mul", emit("Sub", cast(data, element_type), zero), scale)


@define("FakeQuantize")
def fake_quantize(
    data: Peer, input_low: Peer, input_high: Peer, output_low: Peer, output_high: Peer, levels: int
) -> Value:
    """Rounds to `levels` values of the input range, and maps these onto the output range."""
    require(levels > 1, "there must be at least 2 levels")
    low, high, first, last = (
        along(x, data.rank, 1) if 0 < x.rank < data.rank else x
        for x in (input_low, input_high, output_low, output_high)
    )
    offset = emit("Sub", emit("Minimum", high, emit("Maximum", low, data)), low)
    level = _half_away(emit("RealDiv", offset, emit("RealDiv", emit("Sub", high, low), levels - 1)))
    step = emit("RealDiv", emit("Sub", last, first), levels - 1)
    return emit("Add", emit("Mul", level, step), first)


def _requantized(
    sums: Value, scales: list[Value], zero: Value, new_type: Any, axes: list[Iterable[int]]
) -> Value:
    """`scales` are those of the two factors and of the result."""
    require(not any(map(list, axes)), "only scalar scales are supported: the axes must be empty")
    left, right, result, zero = (_on_axes(x, sums, [], Type.f32) for x in [*scales, zero])
    scaled = emit("Mul", cast(sums, Type.f32), emit("RealDiv", emit("Mul", left, right), result))
    return cast(emit("Add", _half_away(scaled), zero), new_type)


@define("QuantizedDot")
def quantized_dot(
    input0: Value,
    input1: Value,
    reduction_axes_count: int,
    input0_scale: Value,
    input0_zero_point: Value,
    input1_scale: Value,
    input1_zero_point: Value,
    output_scale: Value,
    output_zero_point: Value,
    output_type: Any,
    input0_axes: Iterable[int],
    input1_axes: Iterable[int],
    output_axes: Iterable[int],
) -> Value:
    zeros = cast(input0_zero_point, input0.type), cast(input1_zero_point, input1.type)
    sums = contracted("MatMulInteger", input0, input1, reduction_axes_count, *zeros)
    scales = [input0_scale, input1_scale, output_scale]
    axes = [input0_axes, input1_axes, output_axes]
    return _requantized(sums, scales, output_zero_point, output_type, axes)


@define("QuantizedConvolution")
def quantized_convolution(
    data: Value,
    filters: Value,
    window_movement_strides: Sizes,
    window_dilation_strides: Sizes,
    padding_below: Sizes,
    padding_above: Sizes,
    data_dilation_strides: Sizes,
    input_scale: Value,
    input_zero_point: Value,
    filter_scale: Value,
    filter_zero_point: Value,
    output_scale: Value,
    output_zero_point: Value,
    output_type: Any,
    input_axes: Iterable[int],
    filter_axes: Iterable[int],
    output_axes: Iterable[int],
) -> Value:
    attrs = window(
        data.rank - 2,
        window_movement_strides,
        window_dilation_strides,
        padding_below,
        padding_above,
    )
    zeros = cast(input_zero_point, data.type), cast(filter_zero_point, filters.type)
    x = dilated(data, data_dilation_strides, zeros[0])
    sums = emit("ConvInteger", x, filters, *zeros, **attrs)
    scales = [input_scale, filter_scale, output_scale]
    axes = [input_axes, filter_axes, output_axes]
    return _requantized(sums, scales, output_zero_point, output_type, axes)
