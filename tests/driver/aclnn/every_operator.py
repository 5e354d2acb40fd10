"""A call of every aclnn operator, with NumPy's results in the places of its outputs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

f16, f32, f64, i8, i32, i64 = np.float16, np.float32, np.float64, np.int8, np.int32, np.int64
FLOAT, INT32, INT64 = 0, 3, 9
rng = np.random.default_rng(1)
CASES = []


@dataclass
class Out:
    """What an output should hold; and for one that is also an input, what it holds before."""

    expected: np.ndarray
    dtype: type = f32
    before: np.ndarray = None


def case(name, *arguments):
    CASES.append((name, arguments))


def changed(before, after):
    return Out(after, before.dtype, before)


def normal(*shape, dtype=f32):
    return rng.standard_normal(shape).astype(dtype)


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True), dtype=f64)
    return powers / powers.sum(axis, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x.astype(f64)))


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def gelu_tanh(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


x, y, row = normal(2, 3, 20), normal(2, 3, 20), normal(20)
positive, half = abs(x) + f32(0.5), x.astype(f16)
whole = rng.integers(-9, 10, x.shape).astype(i32)

# ---- Arithmetic ----

for op, sign in ("Add", 1), ("Sub", -1):
    for alpha in f32(1), f32(0.5):
        case(op, x, row, alpha, Out(x + sign * alpha * row))
    case(op, whole, whole[0].astype(i8), i64(3), Out(whole + sign * 3 * whole[0], i32))
    case(op + "s", x, f64(2), i32(3), Out(x + sign * 6))
    case("Inplace" + op, changed(x, x + sign * half), half, f32(1))
    case(f"Inplace{op}s", changed(half, half + sign * 1.5), f32(1.5), f32(1))
for op, function in ("Mul", np.multiply), ("Div", np.divide):
    case(op, row, positive, Out(function(row, positive)))
    case(op, whole.astype(i8), positive.astype(f16), Out(function(whole, positive.astype(f16))))
    case(op + "s", whole, f32(0.5), Out(function(whole, 0.5)))
    case("Inplace" + op, changed(x, function(x, positive[0])), positive[0])
    case(f"Inplace{op}s", changed(half, function(half, 3)), i32(3))
case("Div", whole, whole * 0 + 2, Out(whole / 2))
case("Adds", whole.astype(i64), i64(2**60 + 1), i8(1), Out(whole.astype(i64) + (2**60 + 1), i64))
case("Add", x[:0], row, f32(1), Out(x[:0]))
case("Add", np.array(2, f32), np.array(3, f16), f32(1), Out(np.array(5)))
case("Addcdiv", x, y, positive, f32(2), Out(x + 2 * y / positive))
case("PowScalarTensor", f32(0.5), half, Out(0.5 ** half.astype(f64), f16))
case("PowTensorScalar", whole, i32(3), Out(whole**3, i32))
case("PowTensorTensor", positive, row, Out(positive**row))
case("InplacePowTensorTensor", changed(positive, positive**y), y)
case("Clamp", x, f32(-0.5), f32(1), Out(x.clip(-0.5, 1)))
case("Clamp", whole, None, i64(2), Out(whole.clip(None, 2), i32))
case("ClampMin", x, f32(0.25), Out(x.clip(0.25)))
case("ClampMax", half, f32(0.25), Out(half.clip(None, 0.25), f16))
case("InplaceClampMax", changed(x, x.clip(None, 1)), i32(1))
case("Sum", (x, row, y), Out(x + row + y))
case("EqTensor", whole, whole[0], Out(whole == whole[0], i32))
case("GtScalar", whole, f32(0.5), Out(whole > 0.5, bool))
case("GtScalar", half, f32(0), Out(half > 0, f16))
case("LogicalNot", whole, Out(whole == 0, bool))
case("InplaceMaskedFillScalar", changed(x, np.where(row > 0, 7, x)), row > 0, i32(7))

for op, function in ("Abs", abs), ("Neg", np.negative), ("Sign", np.sign):
    case(op, x, Out(function(x)))
    case(op, whole, Out(function(whole), i32))
for op, function in ("Exp", np.exp), ("Sin", np.sin), ("Cos", np.cos):
    case(op, whole, Out(function(whole)))
    case("Inplace" + op, changed(x, function(x)))
case("Sqrt", positive, Out(np.sqrt(positive)))
case("Log", positive, Out(np.log(positive), f16))

# ---- Activations ----

case("Relu", x, Out(x.clip(0)))
case("LeakyRelu", x, f32(0.1), Out(np.where(x > 0, x, 0.1 * x)))
case("Elu", x, f32(2), f32(3), f32(0.5), Out(3 * np.where(x > 0, x, 2 * np.expm1(x / 2))))
case("Threshold", whole, i32(1), i32(-5), Out(np.where(whole <= 1, -5, whole), i32))
case("InplaceThreshold", changed(x, np.where(x <= 0.5, 9, x)), f32(0.5), f32(9))
case("Sigmoid", x, Out(sigmoid(x)))
case("Tanh", x, Out(np.tanh(x)))
case("Silu", x, Out(x * sigmoid(x)))
case("Hardsigmoid", 3 * x, Out((x / 2 + 0.5).clip(0, 1)))
case("Hardswish", 3 * x, Out(3 * x * (x / 2 + 0.5).clip(0, 1)))
case("Softplus", x, f32(2), f32(1), Out(np.where(2 * x > 1, x, np.log1p(np.exp(2 * x)) / 2)))
case("Gelu", x, Out(gelu(x)))
case("GeluV2", x, 0, Out(gelu(x)))
case("GeluV2", x, 1, Out(gelu_tanh(x)))
left, right = np.split(x, 2, -1)
case("GeGluV3", x, -1, 0, True, Out(gelu(left) * right), Out(gelu(left)))
case("GeGluV3", x, 2, 1, False, Out(left * gelu_tanh(right)), Out(gelu_tanh(right)))
case("SwiGlu", x, 2, Out(left * sigmoid(left) * right))

# ---- Reductions and norms ----

case("ReduceSum", x, [0, -1], True, FLOAT, Out(x.sum((0, 2), keepdims=True)))
case("ReduceSum", whole > 0, [], False, INT64, Out(np.array((whole > 0).sum()), i64))
case("Mean", half, [1], False, FLOAT, Out(half.mean(1, f64)))
for p in 0, 1, 2, 3, 0.5, np.inf, -np.inf:
    case("Norm", x, f32(p), [2], False, Out(np.linalg.norm(x.astype(f64), p, 2)))
case("Norm", x, i32(2), [], True, Out(np.sqrt((x * x).sum(keepdims=True))))
case("Cumsum", x, 1, FLOAT, Out(x.cumsum(1)))
case("ArgMax", x, -1, False, Out(x.argmax(-1), i32))
case("ArgMax", x, 1, True, Out(x.argmax(1)[:, None], i64))
case("Argsort", whole, -1, False, Out(whole.argsort(kind="stable"), i64))
case("Argsort", x, 1, True, Out((-x).argsort(1), i64))
case("Softmax", x, 1, Out(softmax(x, 1)))
case("LogSoftmax", x, -1, Out(np.log(softmax(x))))
labels = softmax(y[0]).astype(f32)
loss = -(labels * np.log(softmax(x[0]))).sum(1)
case("SoftmaxCrossEntropyWithLogits", x[0], labels, Out(loss), Out(softmax(x[0]) - labels))


def rstd(values, axes=-1):
    return 1 / np.sqrt((values.astype(f64) ** 2).mean(axes, keepdims=True) + 0.01)


case("RmsNorm", x, row, 0.01, Out(x * rstd(x) * row), Out(rstd(x)))
case("RmsNorm", half, row, 0.01, Out(half * rstd(half) * row, f16), Out(rstd(half)[..., 0]))
case("AddRmsNorm", x, y, row, 0.01, Out((x + y) * rstd(x + y) * row), Out(rstd(x + y)), Out(x + y))
mean = x.mean((1, 2), f64, keepdims=True)
scale = rstd(x - mean, (1, 2))
normed = (x - mean) * scale
case("LayerNorm", x, [3, 20], y[0], y[1], 0.01, Out(normed * y[0] + y[1]), Out(mean), Out(scale))
case("LayerNorm", x, [3, 20], None, None, 0.01, Out(normed), None, None)
image, gamma, beta = normal(2, 4, 7, 9), normal(4), normal(4)
mean = image.reshape(2, 2, -1).mean(2, f64)
centred = image.reshape(2, 2, -1) - mean[..., None]
normed = (centred * rstd(centred)).reshape(image.shape) * gamma[:, None, None] + beta[:, None, None]
statistics = Out(mean), Out(rstd(centred)[..., 0])
case("GroupNorm", image, gamma, beta, 2, 4, 63, 2, 0.01, Out(normed), *statistics)

# ---- Copies, fills and indexing ----

case("Cast", 5 * x, INT32, Out((5 * x).astype(i32), i32))
case("InplaceCopy", changed(x, y), y)
case("InplaceCopy", changed(half, half * 0 + row), row)
case("InplaceFillScalar", changed(half, np.full(x.shape, -np.inf)), f32(-np.inf))
case("InplaceFillScalar", changed(np.array(1, i8), np.array(-3)), i64(-3))
case("InplaceZero", changed(whole, 0 * whole))
case("Arange", f32(1), f32(8), f32(0.5), Out(np.arange(1, 8, 0.5), f16))
case("Arange", i32(9), i32(-9), i32(-4), Out(np.arange(9, -9, -4)[None, None], i64))
case("Cat", (x, row[:0], half[:, :2]), 1, Out(np.concatenate([x, half[:, :2]], 1)))
case("Permute", x, [2, 0, -2], Out(x.transpose(2, 0, 1)))
case("Slice", x, -1, -15, 99, 4, Out(x[..., -15::4]))
case("Repeat", x, [2, 1, 2, 3], Out(np.tile(x, [2, 1, 2, 3])))
case("RepeatInterleaveIntWithDim", x, 2, -1, 40, Out(x.repeat(2, -1)))
case("RepeatInterleaveIntWithDim", half, 3, 1, 9, Out(half.repeat(3, 1), f16))
case("Roll", x, [-1, 23], [1, -1], Out(np.roll(x, [-1, 23], [1, -1])))
case("Roll", x, [7], [], Out(np.roll(x, 7)))
padded = np.pad(x[:, 1:], [(0, 0), (0, 3), (1, 2)], constant_values=4)
case("ConstantPadNd", x, [1, 2, -1, 3], i32(4), Out(padded))
case("ReflectionPad1d", x, [3, 1], Out(np.pad(x, [(0, 0), (0, 0), (3, 1)], "reflect")))
case("Tril", x, 2, Out(np.tril(x, 2)))
case("Triu", x, -1, Out(np.triu(x, -1)))
case("InplaceTriu", changed(x, np.triu(x, 3)), 3)
picks = np.array([[19, 0, 4], [4, 5, 1]])
case("GatherV2", x, 2, picks, Out(x[..., picks]))
case("IndexSelect", x, -1, picks[0].astype(i32), Out(x[..., picks[0]]))
case("IndexSelect", x, 1, np.array(2), Out(x[:, 2:]))
case("Embedding", x[0].T, picks, Out(x[0].T[picks]))
scattered = x[0].copy()
np.add.at(scattered, (np.arange(2)[:, None], picks), y[0, :2, :3])
case("Scatter", x[0], 1, picks, y[0], 1, Out(scattered))
copied, filled = x.copy(), x.copy()
copied[:, [2, 0]] = y[:, :2]
case("InplaceIndexCopy", changed(x, copied), 1, np.array([2, 0]), y[:, :2])
filled[..., [3, 4, 5, -1, 0]] = 8
case("InplaceIndexFillTensor", changed(x, filled), 2, [3, 4, 5, -1, 0], f32(8))

# ---- Images ----


def windows(images, size, strides, pads, dilations=(1, 1), fill=0):
    """[N, C, rows, columns, taps, taps]"""
    whole_images = np.pad(images, [(0, 0), (0, 0), *pads], constant_values=fill)
    extent = [(taps - 1) * step + 1 for taps, step in zip(size, dilations)]
    views = sliding_window_view(whole_images, extent, (2, 3))
    return views[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]


weight, bias = normal(6, 4, 3, 2), normal(6)
taps = windows(image, (3, 2), (2, 1), [(1, 1), (2, 2)], (1, 2))
convolved = np.einsum("nchwij,ocij->nohw", taps, weight, dtype=f64) + bias[:, None, None]
geometry = [2, 1], [1, 2], [1, 2]
case("Convolution", image, weight, bias, *geometry, False, [0, 0], 1, Out(convolved), 0)
spread, kernel = np.zeros((2, 5, 43)), normal(3, 5, 4)
for tap in range(4):
    spread[..., tap : tap + 40 : 2] += np.einsum("ncl,co->nol", x, kernel[..., tap])
case("Convolution", x, kernel, None, [2], [1], [1], True, [1], 1, Out(spread[..., 1:-1]), 0)
columns = taps.transpose(0, 1, 4, 5, 2, 3).reshape(2, 24, -1)
case("Im2col", image, [3, 2], [1, 2], [1, 2], [2, 1], Out(columns))
case("Im2col", image[0], [1, 1], [1, 1], [0, 0], [1, 1], Out(image[0].reshape(4, 63)))
taps = windows(image, (3, 2), (3, 2), [(1, 1), (1, 1)], fill=np.nan)
case("AvgPool2d", image, [3, 2], [], [1], False, False, 0, 0, Out(np.nanmean(taps, (4, 5))))
case("AvgPool2d", image[0], [3, 2], [], [1], False, True, 0, 0, Out(np.nansum(taps[0], (3, 4)) / 6))
taps = windows(image, (3, 3), (2, 2), [(1, 0), (1, 1)], fill=-np.inf)
case("MaxPool", image, [3], [2, 2], 0, [1, 1, 0, 1], [1], 0, Out(taps.max((4, 5))))
nearest = image[:, :, np.arange(14) // 2][..., np.arange(12) * 9 // 12]
case("UpsampleNearest2d", image, [14, 12], Out(nearest))

# ---- Products ----

matrix = normal(20, 18)
rounded = half.astype(f64) @ matrix.astype(f16)
case("Matmul", x, matrix, Out(x.astype(f64) @ matrix), 0)
case("Matmul", x, matrix.astype(f16), Out(x.astype(f64) @ matrix.astype(f16)), 0)
case("Mm", x[0], matrix, Out(rounded[0]), 2)
case("BatchMatMul", x, matrix[None].astype(f16), Out(rounded), 2)
case("Mv", x[0], row, Out(x[0].astype(f64) @ row), 1)
case("Ger", gamma, row, Out(np.outer(gamma, row)))
square = normal(3, 3) + 4 * np.eye(3, dtype=f32)
both = np.stack([square, square])
solved = np.linalg.solve(np.tril(both), x)
case("TriangularSolve", x, square, False, False, False, Out(solved), Out(both))
solved = np.linalg.solve((np.triu(both, 1) + np.eye(3)).swapaxes(1, 2), x)
case("TriangularSolve", x, both, True, True, True, Out(solved), Out(both))
case("TransMatmulWeight", changed(half[0], half[0]))

# ---- Language models ----

cos, sin = np.cos(y[0]), np.sin(y[0])
case("RotaryPositionEmbedding", x, cos, sin, 0, Out(x * cos + np.dstack([-right, left]) * sin))
turned = np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape)
case("RotaryPositionEmbedding", x, cos, sin, 1, Out(x * cos + turned * sin))

tokens, scales = normal(3, 64, dtype=f16), normal(2, 18, dtype=f16) / f16(16)
weights = rng.integers(-8, 8, (64, 18)).astype(i8)
dequantised = tokens.astype(f64) @ (weights * scales.astype(f64).repeat(32, 0))
case("WeightQuantBatchMatmulV2", tokens, weights, scales, *[None] * 4, 32, Out(dequantised, f16))


def attention(q, k, v, out, layout, shift=None, mask=None, key_lengths=None, sparse_mode=0):
    """The arguments of FusedInferAttentionScoreV2, for four heads that share two."""
    tensors = q, (k,), (v,), shift, mask, None, key_lengths, *[None] * 17
    return *tensors, 4, 0.25, 65535, 65535, layout, 2, sparse_mode, 0, 0, 0, False, 0, 0, out, None


query, key, value = (normal(2, *shape, 16, dtype=f16) for shape in [(4, 5), (2, 24), (2, 24)])
shift, hidden = normal(1, 4, 8, 32, dtype=f16), np.triu(np.ones((8, 32), bool), 10)
scores = query.astype(f64) @ key.repeat(2, 1).swapaxes(2, 3) / 4
weighted = softmax(np.where(hidden[:5, :24], -np.inf, scores + shift[..., :5, :24]))
result = weighted @ value.repeat(2, 1)
FUSED = "FusedInferAttentionScoreV2"
case(FUSED, *attention(query, key, value, Out(result, f16), b"BNSD", shift, hidden))
result = softmax(scores[..., :20]) @ value.repeat(2, 1)[:, :, :20]
*inputs, result = (tensor.swapaxes(1, 2) for tensor in (query, key, value, result))
case(FUSED, *attention(*inputs, Out(result, f16), b"BSND", key_lengths=[20, 20]))
*inputs, result = (tensor.reshape(*tensor.shape[:2], -1) for tensor in (*inputs, result))
case(FUSED, *attention(*inputs, Out(result, f16), b"BSH", key_lengths=[20]))
