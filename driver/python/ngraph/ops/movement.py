"""Operators that move elements."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from .._values import Value, cast, emit, ints, literal, reshaped
from ..utils.types import Type
from ._define import Peer, Sizes, axis_set, define, pairs, require, sizes


@define("Reshape")
def reshape(node: Value, output_shape: Sizes, input_order: Sizes | None = None) -> Value:
    """Reads the axes in `input_order`, and lays the elements out in `output_shape`."""
    if input_order is not None:
        node = emit("Transpose", node, ints(sizes(input_order, node.rank)))
    return reshaped(node, output_shape)


def _spread(x: Value, shape: Sizes, new_axes: list[int]) -> Value:
    kept = tuple(size for axis, size in enumerate(shape) if axis not in new_axes)
    require(kept == x.shape, f"{list(shape)} without the axes {new_axes} is not {list(x.shape)}")
    padded = [1 if axis in new_axes else size for axis, size in enumerate(shape)]
    return emit("BroadcastTo", reshaped(x, padded), ints(shape))


@define("Broadcast")
def broadcast(node: Value, new_shape: Sizes, broadcast_axes: Iterable[int]) -> Value:
    """Repeats the node along `broadcast_axes`, the axes of `new_shape` that it lacks."""
    return _spread(node, new_shape, axis_set(broadcast_axes, len(new_shape)))


@define("Broadcast")
def broadcast_to(node: Value, new_shape: Sizes, axis: int | None = None) -> Value:
    """The node's axes start at `axis` of `new_shape`, or are its last."""
    first = len(new_shape) - node.rank if axis is None else axis
    new_axes = [each for each in range(len(new_shape)) if not first <= each < first + node.rank]
    return _spread(node, new_shape, new_axes)


def _axes(given: Any) -> list[int]:
    return [int(axis) for axis in (given.get_data().flat if hasattr(given, "get_data") else given)]


@define("Squeeze")
def squeeze(data: Value, axes: Any) -> Value:
    """`axes` is a list or a constant. With none, every axis of size 1 goes."""
    listed = _axes(axes) or [axis for axis, size in enumerate(data.shape) if size == 1]
    return emit("Squeeze", data, ints(listed)) if listed else data


@define("Unsqueeze")
def unsqueeze(data: Value, axes: Any) -> Value:
    return emit("Unsqueeze", data, ints(_axes(axes)))


def _bounds(x: Value, lower: Sizes, upper: Sizes, strides: Sizes | None) -> list[Value]:
    starts, ends, steps = sizes(lower, x.rank), sizes(upper, x.rank), sizes(strides, x.rank, 1)
    require(
        all(0 <= a <= b <= size and s > 0 for a, b, s, size in zip(starts, ends, steps, x.shape)),
        f"{starts} to {ends} by {steps} is no slice of {list(x.shape)}",
    )
    return [ints(starts), ints(ends), ints(steps)]


def sliced(x: Value, lower: Sizes, upper: Sizes, strides: Sizes | None) -> Value:
    return emit("StridedSlice", x, *_bounds(x, lower, upper, strides))


@define("Slice")
def slice(
    node: Value, lower_bounds: Sizes, upper_bounds: Sizes, strides: Sizes | None = None
) -> Value:
    return sliced(node, lower_bounds, upper_bounds, strides)


@define("ReplaceSlice")
def replace_slice(
    dest_node: Peer,
    src_node: Peer,
    lower_bounds: Sizes,
    upper_bounds: Sizes,
    strides: Sizes | None = None,
) -> Value:
    """A copy of `dest_node` with `src_node` in place of the slice."""
    bounds = _bounds(dest_node, lower_bounds, upper_bounds, strides)
    return emit("StridedSliceAssign", dest_node, *bounds, src_node)


@define("Reverse")
def reverse(node: Value, reversed_axes: Iterable[int]) -> Value:
    axes = axis_set(reversed_axes, node.rank)
    return emit("ReverseV2", node, ints(axes)) if axes else node


@define("Concat")
def concat(nodes: Sequence[Peer], axis: int) -> Value:
    require(nodes, "there are no nodes")
    return emit("ConcatD", *nodes, concat_dim=axis)


@define("Pad")
def pad(
    data_batch: Peer,
    value: Peer,
    padding_below: Sizes | None = None,
    padding_above: Sizes | None = None,
    padding_in: Sizes | None = None,
) -> Value:
    """Puts `value` before, after and between the elements of each axis."""
    edges = ints(pairs(padding_below, padding_above, data_batch.rank))
    return emit("PadV3", data_batch, edges, value, interior=sizes(padding_in, data_batch.rank))


@define("OneHot")
def one_hot(node: Value, shape: Sizes, one_hot_axis: int) -> Value:
    """`shape` is the node's, with the number of classes put in at `one_hot_axis`."""
    [axis] = axis_set(one_hot_axis, len(shape))
    indices = node if node.type is Type.i64 else cast(node, Type.i32)
    on, off = literal(1, node.type), literal(0, node.type)
    result = emit("OneHot", indices, ints(shape[axis]), on, off, axis=axis)
    require(result.shape == tuple(shape), f"the result is {list(result.shape)}, not {list(shape)}")
    return result


@define("ShuffleChannels")
def shuffle_channels(data: Value, axis: int, groups: int) -> Value:
    """Cuts the axis into groups, and takes one element from each in turn."""
    [axis] = axis_set(axis, data.rank)
    size = data.shape[axis]
    require(groups > 0 and size % groups == 0, f"{size} channels do not make {groups} groups")
    before, after = math.prod(data.shape[:axis]), math.prod(data.shape[axis + 1 :])
    grouped = reshaped(data, [before, groups, size // groups, after])
    return reshaped(emit("Transpose", grouped, ints([0, 2, 1, 3])), data.shape)


def _in_blocks(op_type: str, x: Value, block_size: int) -> Value:
    batch = reshaped(x, (1, *x.shape)) if x.rank == 3 else x
    require(block_size == int(block_size), f"{block_size} is not a block size")
    return emit(op_type, batch, block_size=int(block_size), data_format="NCHW")


@define("SpaceToDepth")
def space_to_depth(data: Value, block_size: int) -> Value:
    return _in_blocks("SpaceToDepth", data, block_size)


@define("DepthToSpace")
def depth_to_space(node: Value, block_size: int) -> Value:
    return _in_blocks("DepthToSpace", node, block_size)
