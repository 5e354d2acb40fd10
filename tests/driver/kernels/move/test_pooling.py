"""Pooling and its gradients, against windows taken one tap at a time in NumPy."""

import numpy as np
import pytest

import npu
from driver.kernels.move.cases import close, data, ints, same


def windows(x, fill, ksize, strides, pads, dilations, results):
    """[taps, N, C, results...]. `pads` has a pair for each axis; `fill` goes there and beyond."""
    padded = np.pad(x, [(0, 0), (0, 0), *((a, b + 8) for a, b in pads)], constant_values=fill)
    starts = [np.arange(count) * stride for count, stride in zip(results, strides)]
    taps = (np.multiply(tap, dilations) for tap in np.ndindex(*ksize))
    return np.stack([padded[(..., *np.ix_(*map(np.add, starts, tap)))] for tap in taps])


def cases(seed, count, types, axes=(1, 2, 2, 2, 3)):
    """Gives an image, ONNX's attributes, and `windows` for them."""
    rng = np.random.default_rng(seed)
    for case in range(count):
        rank = rng.choice(axes)
        ksize, strides, dilations = (rng.choice(c, rank) for c in ([1, 2, 3], [1, 2, 3], [1, 1, 2]))
        reach, ceil = (ksize - 1) * dilations + 1, int(rng.integers(2))
        pads = rng.integers(0, ksize, (2, rank)).T * (case % 3 > 0)
        size = reach + rng.choice([0, 1, 4, [290, 21, 5][rank - 1]], rank)
        results = (size + pads.sum(1) - reach + ceil * (strides - 1)) // strides + 1
        results -= (results - 1) * strides >= size + pads[:, 0]
        shape = (rng.integers(1, 3), rng.choice([1, 3, 16, 17, 150]), *size)
        attrs = {"ksize": ksize, "strides": strides, "pads": pads, "dilations": dilations}

        def taps(x, fill, attrs=attrs, results=results):
            return windows(x, fill, results=results, **attrs)

        yield data(rng, shape, types[case % len(types)]), {**attrs, "ceil_mode": ceil}, taps


def test_maxima(chip):
    for x, attrs, taps in cases(1, 40, ["f2", "f4", "f2", "i1", "f4", "i8", "f8"]):
        same(chip.run("MaxPooling", x, **attrs), taps(x, -99).max(0))


@pytest.mark.parametrize("column_major", [0, 1])
def test_the_first_maximum_gives_the_index(chip, column_major):
    for x, attrs, taps in cases(2, 10, ["f4", "i1", "f2"]):
        x[x < 0] = -np.inf if x.dtype.kind == "f" else -128  # padding must not win a tie
        pixels = np.arange(x[0, 0].size).reshape(x.shape[2:], order="CF"[column_major])
        numbers = np.add.outer(np.arange(0, x.size, pixels.size).reshape(x.shape[:2]), pixels)
        values = taps(np.maximum(x.astype("f8"), -128), -999)
        y, argmax = chip.run("MaxPooling", x, storage_order=column_major, out=[None, None], **attrs)
        same(argmax, np.take_along_axis(taps(numbers, -1), values.argmax(0)[None], 0)[0])
        same(np.maximum(y, -128), values.max(0), x.dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("stride", [1, 2])
def test_the_first_nan_wins_and_padding_never_does(dtype, stride):
    rng = np.random.default_rng(stride)
    x = rng.choice([-np.inf, 1, np.inf, np.nan], (2, 70, 9, 11), p=[0.8, 0.1, 0.05, 0.05])
    attrs = {"ksize": [3, 3], "strides": [stride] * 2, "pads": [(1, 1)] * 2, "dilations": [1, 1]}
    results = [-(-9 // stride), -(-11 // stride)]
    ranks = windows(np.nan_to_num(x, nan=3, posinf=2, neginf=0), -1, results=results, **attrs)
    numbers = windows(np.arange(x.size).reshape(x.shape), -1, results=results, **attrs)
    attrs["pads"] = [1] * 4
    y, argmax = npu.chip().run("MaxPooling", x.astype(dtype), out=[None, None], **attrs)
    same(argmax, np.take_along_axis(numbers, ranks.argmax(0)[None], 0)[0])
    same(y, x.ravel()[argmax], dtype)


@pytest.mark.parametrize("counts_padding", [0, 1])
def test_averages(chip, counts_padding):
    for x, attrs, taps in cases(3, 21, ["f4", "f2", "f4", "f2", "f8"]):
        counted = taps(np.ones(x.shape), 0)
        if counts_padding:
            ones = np.ones((1, 1, *(x.shape[2:] + attrs["pads"].sum(1))))
            window = [attrs["ksize"], attrs["strides"], 0 * attrs["pads"], attrs["dilations"]]
            counted = windows(ones, 0, *window, counted.shape[3:])
        got = chip.run("AveragePool", x, count_include_pad=counts_padding, **attrs)
        close(got, taps(x, 0).sum(0) / counted.sum(0), 1e-3 if x.dtype == "f2" else 1e-6)


def test_norms(chip):
    for (x, attrs, taps), p in zip(cases(4, 6, ["f4"]), [1, 2, 3] * 2):
        close(chip.run("LpPool", x, p=p, **attrs), (abs(taps(x, 0)) ** p).sum(0) ** (1 / p))


def tensorflow_cases(seed, count):
    """Gives an NCHW image, TensorFlow's attributes, its order of axes, and `windows`."""
    rng = np.random.default_rng(seed)
    for case in range(count):
        ksize, strides, keeps = rng.integers(1, 5, 2), rng.integers(1, 4, 2), case % 2
        size = ksize + rng.choice([0, 1, 6, 13], 2)
        results = -(-size // strides) if keeps else (size - ksize) // strides + 1
        total = np.maximum((results - 1) * strides + ksize - size, 0) * keeps
        pads = np.stack([total // 2, total - total // 2], 1)
        layout, order = ("NCHW", [0, 1, 2, 3]) if case % 3 == 0 else ("NHWC", [0, 2, 3, 1])
        attrs = {"ksize": np.r_[1, 1, ksize][order], "strides": np.r_[1, 1, strides][order]}
        attrs |= {"padding": "SAME" if keeps else "VALID", "data_format": layout}

        def taps(x, fill, window=(ksize, strides, pads, 1, results)):
            return windows(x, fill, *window)

        yield data(rng, (2, rng.choice([1, 5, 32]), *size), "f4"), attrs, order, taps


def test_tensorflow_pooling_and_gradients(chip):
    rng = np.random.default_rng(0)
    for x, attrs, order, taps in tensorflow_cases(5, 14):
        image, values = x.transpose(order), taps(x, -99)
        y, dy = values.max(0), data(rng, values.shape[1:], "f4")
        numbers = taps(np.arange(x.size).reshape(x.shape), -1)
        winners = np.take_along_axis(numbers, values.argmax(0)[None], 0)[0]
        same(chip.run("MaxPool", image, **attrs), y.transpose(order))
        want = np.bincount(winners.ravel(), dy.ravel(), x.size).reshape(x.shape)
        got = chip.run("MaxPoolGrad", image, y.transpose(order), dy.transpose(order), **attrs)
        same(got, want.transpose(order), "f4")

        inside = numbers >= 0
        mean = taps(x, 0).sum(0) / inside.sum(0)
        close(chip.run("AvgPool", image, **attrs), mean.transpose(order))
        shares = np.broadcast_to(dy / inside.sum(0), inside.shape)
        want = np.bincount(numbers[inside], shares[inside], x.size).reshape(x.shape)
        got = chip.run("AvgPoolGrad", ints(image.shape), dy.transpose(order), **attrs)
        close(got, want.transpose(order))


def test_tensorflow_indices_count_channels_last(chip):
    x = np.arange(2 * 4 * 4 * 3, dtype="f4").reshape(2, 4, 4, 3)
    attrs = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "out": [None, None]}
    y, argmax = chip.run("MaxPoolWithArgmax", x, include_batch_in_index=1, **attrs)
    same(y, x[:, 1::2, 1::2])
    same(argmax, y, "i8")
    same(chip.run("MaxPoolWithArgmax", x, **attrs)[1], y % 48, "i8")


def test_other_ways_to_give_the_window(chip):
    x = data(np.random.default_rng(6), (1, 8, 5, 5), "f4")
    window = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 1, 1], "pads": [1, 0, 1, 0]}
    want = windows(x, -99, [2, 2], [1, 1], [(1, 0)] * 2, 1, [5, 5])
    same(chip.run("MaxPoolV3", x, **window), want.max(0))
    same(chip.run("MaxPooling", x, ksize=[2, 2], auto_pad="SAME_LOWER"), want.max(0))
    close(chip.run("AvgPoolV2", x, exclusive=0, **window), (want * (want > -99)).mean(0))
    close(chip.run("AvgPoolV2", x, global_pooling=1), x.mean((2, 3), keepdims=True))
    same(chip.run("MaxPooling", x[:0], ksize=[2, 2]), x[:0, :, 1:, 1:])
    got = npu.chip().run("MaxPoolV3", npu.to_bf16(x), **window)
    same(npu.from_bf16(got), want.max(0))
    with pytest.raises(npu.Refused, match="a window of 9 does not fit a length of 5"):
        chip.run("MaxPooling", x, ksize=[9, 1])


def test_unpooling(chip):
    x, at = np.array([[[[1, 2], [3, 4]]]], "f4"), np.array([[[[5, 7], [13, 14]]]])
    want = np.zeros((1, 1, 4, 4), "f4")
    want.flat[at] = x
    same(chip.run("MaxUnpool", x, at, ksize=[2, 2], strides=[2, 2]), want)
