"""Reductions, softmax, running sums and norms against NumPy, over seeded shapes and chips."""

import numpy as np
import pytest

import npu

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=["split", "tiny"])
def chip(request):
    return npu.chip() if request.param == "split" else npu.chip(npu.COUPLED, set="ub_kib=16")


def cases(seed, count, least_rank=1):
    """Gives a generator, float32 data and some of its axes."""
    rng = np.random.default_rng(seed)
    while count:
        shape = rng.choice([1, 2, 3, 7, 8, 16, 31, 64, 65, 257, 2049], rng.integers(least_rank, 5))
        if shape.prod() <= 40000:
            count -= 1
            axes = rng.permutation(len(shape))[: rng.integers(1, len(shape) + 1)]
            yield rng, rng.normal(size=shape).astype("f4"), tuple(axes.tolist())


def close(result, expected, tolerance=1e-5):
    assert result.shape == np.shape(expected)
    np.testing.assert_allclose(result, expected, tolerance, tolerance)


def log_sum_exp(x, axis, keepdims):
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


REDUCTIONS = {
    "ReduceSum": np.sum,
    "ReduceMean": np.mean,
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceProd": np.prod,
    "ReduceL1": lambda x, axis, keepdims: abs(x).sum(axis, keepdims=keepdims),
    "ReduceL2": lambda x, axis, keepdims: np.sqrt((x * x).sum(axis, keepdims=keepdims)),
    "ReduceSumSquare": lambda x, axis, keepdims: (x * x).sum(axis, keepdims=keepdims),
    "ReduceLogSum": lambda x, axis, keepdims: np.log(x.sum(axis, keepdims=keepdims)),
    "ReduceLogSumExp": log_sum_exp,
}


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reduction(chip, op):
    for rng, data, axes in cases(len(op), 8):
        x, keep = 1 + data / 100, bool(rng.integers(2))
        expected = REDUCTIONS[op](x.astype("f8"), axis=axes, keepdims=keep)
        close(chip.run(op, x, npu.const(axes), keep_dims=keep), expected, 1e-4)


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "f2", "f8"])
def test_sums_of_whole_numbers_are_exact(chip, dtype):
    for _, data, axes in cases(1, 8):
        x = np.rint(data).astype(dtype)
        expected = x.astype("i8").sum(axes).astype(dtype)
        np.testing.assert_array_equal(chip.run("ReduceSumD", x, axes=axes), expected)
        np.testing.assert_array_equal(chip.run("ReduceAnyD", x > 2, axes=axes), (x > 2).any(axes))
        np.testing.assert_array_equal(chip.run("ReduceAllD", x < 2, axes=axes), (x < 2).all(axes))


def test_empty_tensors_and_empty_axes():
    chip, empty, x = npu.chip(), np.zeros((2, 0), "f4"), np.float32([[1, 2], [3, 4]])
    for op, neutral in {"Sum": 0, "Prod": 1, "Max": -np.inf, "Min": np.inf}.items():
        assert chip.run(f"Reduce{op}D", empty, axes=[1]).tolist() == [neutral] * 2
    assert chip.run("ReduceSumD", empty, axes=[0]).shape == (0,)
    assert chip.run("SoftmaxV2", empty).shape == (2, 0)
    assert chip.run("ReduceSumD", x) == 10
    assert chip.run("ReduceSumD", np.float32(3)) == 3
    close(chip.run("ReduceSum", x, npu.const([], "i4")), x)
    with pytest.raises(npu.Refused, match="axis 2 is out of range"):
        chip.run("ReduceSumD", x, axes=[2])


def test_positions_of_extremes(chip):
    for _, data, (axis, *_) in cases(2, 12):
        x = np.rint(data)
        close(chip.run("ArgMaxV2", x, npu.const(axis), dtype=npu.type_id("i8")), x.argmax(axis), 0)
        last = x.shape[axis] - 1 - np.flip(x, axis).argmin(axis)
        index, value = chip.run(
            "ArgMinWithValue", x, dimension=axis, select_last_index=1, out=[None] * 2
        )
        close(index, last, 0)
        close(value, x.min(axis), 0)
        one_hot = np.indices(x.shape)[axis] == x.argmax(axis, keepdims=True)
        close(chip.run("Hardmax", x, axes=[axis]), one_hot, 0)
    assert npu.chip().run("ArgMaxD", np.float32([1, np.nan, 5, np.nan])) == 1
    assert chip.run("ArgMaxD", np.int64([1, 2**40 + 1, 2**40])) == 1


@pytest.mark.parametrize(("dtype", "tolerance"), [("f2", 1e-3), ("f4", 1e-5), ("f8", 1e-12)])
def test_softmax(chip, dtype, tolerance):
    for _, data, axes in cases(3, 4 if dtype == "f8" else 12):
        x = (data * 3 + 100).astype(dtype)
        logs = x - log_sum_exp(x.astype("f8"), axes, True)
        np.testing.assert_allclose(
            chip.run("SoftmaxV2", x, axes=axes), np.exp(logs), tolerance, tolerance / 1e4
        )
        close(chip.run("LogSoftmaxV2", x, axes=axes), logs, tolerance)


def test_running_sums(chip):
    for rng, data, (axis, *_) in cases(4, 24):
        x = np.rint(data * 5).astype(rng.choice(["f4", "i4", "i8"]))
        exclusive, reverse = rng.integers(2, size=2).tolist()
        flip = axis if reverse else ()
        expected = np.flip(np.flip(x, flip).cumsum(axis), flip) - exclusive * x
        close(
            chip.run("Cumsum", x, npu.const(axis), exclusive=exclusive, reverse=reverse),
            expected,
            0,
        )


def normalised(x, axes, epsilon):
    x = x.astype("f8")
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


def test_layer_norms(chip):
    for rng, x, (first, *_) in cases(5, 12):
        gamma, beta = rng.normal(size=(2, *x.shape[first:])).astype("f4")
        axes = tuple(range(first, x.ndim))
        y, mean, variance = normalised(x, axes, 0.25)
        attrs = {"begin_norm_axis": first - x.ndim, "epsilon": 0.25, "out": [None] * 3}
        for result, expected in zip(
            chip.run("LayerNorm", x, gamma, beta, **attrs), [y * gamma + beta, mean, variance]
        ):
            close(result, expected)
        close(chip.run("LayerNormV3", x, gamma, **attrs)[2], (variance + 0.25) ** -0.5)
        rms = np.sqrt((x.astype("f8") ** 2).mean(axes, keepdims=True) + 1e-6)
        close(chip.run("RmsNorm", x, gamma), x / rms * gamma)


def test_channel_norms(chip):
    for rng, x, _ in cases(6, 8, least_rank=3):
        channels, spatial = x.shape[1], tuple(range(2, x.ndim))
        given = rng.uniform(0.5, 2, (4, channels)).astype("f4")
        gamma, beta, mean, variance = given.reshape(4, channels, *[1] * len(spatial))
        attrs = {"epsilon": 0.25, "data_format": "NCHW"}
        stored = (x - mean) / np.sqrt(variance + 0.25) * gamma + beta
        close(chip.run("BNInfer", x, *given, **attrs), stored)
        close(chip.run("BatchNorm", x, *given, is_training=0, **attrs), stored)
        y, _, spread = normalised(x, (0, *spatial), 0.25)
        results = chip.run("BatchNorm", x, *given[:2], out=[None] * 3, **attrs)
        close(results[0], y * gamma + beta)
        close(results[2], spread.ravel())
        close(
            chip.run("InstanceNorm", x, *given[:2], **attrs),
            normalised(x, spatial, 0.25)[0] * gamma + beta,
        )
        groups = np.gcd(channels, 20).item()
        y = normalised(x.reshape(len(x), groups, -1), 2, 0.25)[0].reshape(x.shape)
        close(chip.run("GroupNorm", x, *given[:2], num_groups=groups, **attrs), y * gamma + beta)


def test_other_norms(chip):
    x = np.random.default_rng(7).normal(size=(2, 9, 5, 7)).astype("f4")
    for p in (1, 2):
        close(chip.run("LpNormalization", x, axis=1, p=p), x / np.linalg.norm(x, p, 1, True))
    close(chip.run("MVNV2", x), normalised(x, (0, 2, 3), 0)[0])
    for size in (1, 4, 5, 30):
        windows = [x[:, max(0, c - (size - 1) // 2) : c + size // 2 + 1] for c in range(9)]
        energy = np.stack([(window**2).sum(1) for window in windows], 1)
        close(
            chip.run("LRN", x, size=size, alpha=0.5, beta=0.75, bias=2.0),
            x / (2 + energy / 2) ** 0.75,
        )
