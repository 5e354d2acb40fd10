"""The operators on the AI CPU, against NumPy and cases worked by hand."""

import numpy as np
import pytest

import npu
from driver.kernels.move.cases import close, ints, same, tensors


@pytest.fixture
def chip():
    return npu.chip()


def test_sorting_is_stable(chip):
    for rng, x in tensors(1, 27):
        axis, largest = int(rng.integers(-x.ndim, x.ndim)), int(rng.integers(2))
        order = np.argsort(x.astype("f8") * (-1 if largest else 1), axis, "stable")
        values, indices = chip.run("Sort", x, axis=axis, descending=largest, out=[None, None])
        same(values, np.take_along_axis(x, order, axis))
        same(indices, order, "i4")
        top = order.take(np.arange(rng.integers(x.shape[axis] + 1)), axis)
        attrs = {"dim": axis, "largest": largest, "out": [None, "i8"]}
        values, indices = chip.run("TopK", x, ints(top.shape[axis]), **attrs)
        same(values, np.take_along_axis(x, top, axis))
        same(indices, top)


def test_sorting_extremes(chip):
    for x in (np.array([np.nan, 1, -np.inf, np.inf, -0.0]), np.array([2**62 + 1, -(2**63), 2**62])):
        same(chip.run("Sort", x), np.sort(x))


def test_unique(chip):
    for rng, x in tensors(2, 18, empty=False):
        attrs = {"axis": int(rng.integers(x.ndim))} if rng.integers(2) else {}
        y, first, inverse, counts = np.unique(x, True, True, True, **attrs)
        results = chip.run("Unique", npu.const(x), out=[None] * 4, **attrs)
        for got, want in zip(results, (y, first, inverse.ravel(), counts)):
            same(got, want)
    results = chip.run("Unique", ints([2, 1, 1, 3, 2]), sorted=0, out=[None] * 4)
    assert [r.tolist() for r in results] == [[2, 1, 3], [0, 1, 3], [0, 1, 1, 2, 0], [2, 2, 1]]


def test_nonzero_and_compress(chip):
    for rng, x in tensors(3, 18):
        same(chip.run("NonZero", npu.const(x)), np.nonzero(x))
        attrs = {"axis": int(rng.integers(x.ndim))} if rng.integers(2) else {}
        condition = rng.random(x.shape[attrs["axis"]] if attrs else x.size // 2) < 0.5
        got = chip.run("Compress", x, npu.const(condition), **attrs)
        same(got, np.compress(condition, x, **attrs))


def test_suppression(chip):
    corners = [[0, 0, 2, 2], [2, 2.2, 0, 0.2], [5, 5, 6, 6], [0, 1, 2, 3]]  # overlaps: 0.82, 0, 1/3
    centres = [[1, 1, 2, 2], [1, 1.2, 2, 2], [5.5, 5.5, 1, 1], [1, 2, 2, 2]]
    scores = npu.const([[[0.9, 0.8, 0.1, 0.7], [0.1, 0.5, 0.6, 0.1]]], "f4")
    for centred, boxes in enumerate([corners, centres]):
        limits = ints(3), npu.const(0.5, "f4"), npu.const(0.2, "f4")
        inputs = npu.const([boxes], "f4"), scores, *limits
        got = chip.run("NonMaxSuppression", *inputs, center_point_box=centred)
        same(got, [[0, 0, 0], [0, 0, 3], [0, 1, 2], [0, 1, 1]])
    same(chip.run("NonMaxSuppression", *inputs[:2], ints(1)), [[0, 0, 0], [0, 1, 2]])


def test_determinant(chip):
    for shape in [(1, 1), (3, 2, 2), (2, 1, 7, 7), (2, 0, 0)]:
        x = np.random.default_rng(4).normal(size=shape).astype("f4")
        close(chip.run("Det", x), np.linalg.det(x))
    same(chip.run("MatrixDeterminant", np.ones((3, 3))), 0.0)


def test_random_numbers(chip):
    shape = ints([200, 100])
    uniform = chip.run("RandomUniform", shape, seed=1, low=2.0, high=6.0)
    close(np.quantile(uniform, [0, 0.25, 0.5, 1]), [2, 3, 4, 6], 0.02)
    same(chip.run("RandomUniform", shape, seed=1, low=2.0, high=6.0), uniform)
    other = chip.run("RandomUniform", shape, seed=2, dtype=npu.type_id("f2"))
    assert other.max() < 1
    assert abs(np.corrcoef(uniform.ravel(), other.ravel())[0, 1]) < 0.03
    normal = chip.run("RandomStandardNormal", shape, mean=1.0, scale=2.0)
    close(np.quantile(normal, [0.02275, 0.15866, 0.5, 0.97725]), [-3, -1, 1, 5], 0.04)


def test_dropout(chip):
    x = np.arange(1, 20001, dtype="f4")
    y, mask = chip.run("Dropout", x, npu.const(0.75), npu.const(True), out=[None, None])
    same(y, 4 * x * mask)
    close(mask.mean(), 0.25, 0.01)
    y, mask = chip.run("Dropout", x, out=[None, None])
    same(y, x)
    assert mask.all()
