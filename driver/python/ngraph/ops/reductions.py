"""Operators along axes: reductions and norms."""

from __future__ import annotations

from collections.abc import Iterable

from .._values import Value, cast, emit, emit_many, ints, reshaped
from ._define import Operator, Peer, axis_set, define, reduced, require


def _reduction(kind: str, op_type: str) -> Operator:
    def reduction(node: Value, reduction_axes: Iterable[int] | int | None = None) -> Value:
        """Over all axes by default."""
        axes = range(node.rank) if reduction_axes is None else reduction_axes
        return cast(reduced(op_type, node, axes), node.type)

    return define(kind)(reduction)


sum = _reduction("Sum", "ReduceSum")
prod = _reduction("Product", "ReduceProd")
max = _reduction("Max", "ReduceMax")
min = _reduction("Min", "ReduceMin")


@define("ArgMax")
def argmax(data: Value, axis: int = 0) -> Value:
    return emit("ArgMaxD", data, dimension=axis)


@define("ArgMin")
def argmin(data: Value, axis: int = 0) -> Value:
    return emit("ArgMinD", data, dimension=axis)


@define("TopK")
def topk(data: Value, k: int, kaxis: int = -1, cmax: bool = True) -> list[Value]:
    """Gives the indices, then the values, in order. A `k` of 0 takes the whole axis."""
    [axis] = axis_set(kaxis, data.rank)
    count = ints(k or data.shape[axis])
    return emit_many("TopK", 2, data, count, dim=axis, largest=bool(cmax))[::-1]


@define("Softmax")
def softmax(node: Value, axes: Iterable[int]) -> Value:
    """Over all the axes together. An empty list means every axis."""
    return emit("SoftmaxV2", node, axes=axis_set(axes, node.rank) or list(range(node.rank)))


@define("BatchNorm")
def batch_norm(
    eps: float,
    gamma: Peer,
    beta: Peer,
    data: Peer,
    mean: Peer | None = None,
    variance: Peer | None = None,
) -> Value | list[Value]:
    """Channels are axis 1. Given no statistics, it also gives the batch's mean and variance."""
    if mean and variance:
        return emit("BNInfer", data, gamma, beta, mean, variance, epsilon=float(eps))
    require(not mean and not variance, "give both the mean and the variance, or neither")
    results = emit_many("BatchNorm", 3, data, gamma, beta, epsilon=float(eps), data_format="NCHW")
    return [cast(result, data.type) for result in results]


@define("LRN")
def lrn(data: Value, alpha: float = 1, beta: float = 0.5, bias: float = 1, size: int = 5) -> Value:
    """data / (bias + alpha / size * the squares of `size` channels) ** beta."""
    require(size > 0, "the size must be positive")
    factors = {"alpha": float(alpha / size), "beta": float(beta), "bias": float(bias)}
    return emit("LRN", data, depth_radius=(size - 1) // 2, **factors)


@define("GRN")
def grn(data: Value, bias: float) -> Value:
    """Divides by sqrt(bias + the squares of all channels). Shapes are the last axes of NCHW."""
    require(2 <= data.rank <= 4, "the rank must be 2, 3 or 4")
    x = reshaped(data, (1,) * (4 - data.rank) + data.shape)
    squares = reduced("ReduceSumSquare", x, 1, keep_dims=True)
    return reshaped(emit("RealDiv", x, emit("Sqrt", emit("Add", squares, bias))), data.shape)


@define("MVN")
def mvn(data: Value, axes: Iterable[int], normalize_variance: bool, eps: float) -> Value:
    """Subtracts the mean, and perhaps divides by the standard deviation plus `eps`."""
    listed = axis_set(axes, data.rank)
    if normalize_variance and listed:
        return emit("MVNV2", data, axes=listed, eps=float(eps))
    return emit("Sub", data, reduced("ReduceMean", data, listed, keep_dims=True))
