"""Convolutions against a sum over taps in NumPy."""

import numpy as np
import pytest

import npu
from driver.kernels.product.cases import assert_same, chip, exact, on_every_chip, sum_type, whole


class Case:
    """A seeded convolution. x is [N, C, ...] and w is [O, C / groups, ...]."""

    def __init__(self, rng, dtype, axes, depthwise=False):
        def pick(*values):
            return [int(value) for value in rng.choice(values, axes)]

        self.groups = rng.choice([3, 17, 70]) if depthwise else rng.choice([1, 1, 2, 3])
        inner, outer = (1, 1) if depthwise else rng.choice([1, 3, 16, 33], 2)
        self.taps, self.strides, self.dilations = (
            pick(1, 1, 2, 3, 3),
            pick(1, 1, 2, 3),
            pick(1, 1, 2),
        )
        self.pads = list(zip(pick(0, 0, 1, 4), pick(0, 0, 1, 3)))
        spare = pick(*{1: (0, 5, 700), 2: (0, 1, 6, 21), 3: (0, 1, 4)}[axes])
        self.reach = [(k - 1) * d + 1 for k, d in zip(self.taps, self.dilations)]
        sizes = [max(r + s - sum(p), 1) for r, s, p in zip(self.reach, spare, self.pads)]
        self.x = whole(rng, dtype, rng.choice([1, 2]), self.groups * inner, *sizes)
        self.w = whole(rng, dtype, self.groups * outer, inner, *self.taps)
        self.attrs = {key: getattr(self, key) for key in ["groups", "strides", "dilations", "pads"]}

    def __str__(self):
        return f"{self.x.shape} {self.w.shape} {self.attrs}"

    def grouped(self, array, axis):
        return array.reshape(*array.shape[:axis], self.groups, -1, *array.shape[axis + 1 :])

    def padded(self, x):
        return np.pad(exact(x), [(0, 0), (0, 0), *self.pads])

    def windows(self, padded):
        """For each tap, its index and the view of the pixels that it meets."""
        for tap in np.ndindex(*self.taps):
            axes = zip(tap, self.dilations, self.strides, self.reach, padded.shape[2:])
            cuts = [slice(t * d, t * d + size - r + 1, s) for t, d, s, r, size in axes]
            yield (..., *tap), self.grouped(padded, 1)[(..., *cuts)]

    def forward(self, x, w):
        w = self.grouped(exact(w), 0)
        y = sum(
            np.einsum("ngc...,goc->ngo...", v, w[tap]) for tap, v in self.windows(self.padded(x))
        )
        return y.reshape(len(x), -1, *y.shape[3:])

    def gradients(self, dy):
        dy, w = self.grouped(exact(dy), 1), self.grouped(exact(self.w), 0)
        dx, dw = self.padded(0 * self.x), np.zeros_like(w)
        for (tap, pixels), (_, sums) in zip(self.windows(self.padded(self.x)), self.windows(dx)):
            sums += np.einsum("ngo...,goc->ngc...", dy, w[tap])
            flat = (array.reshape(*array.shape[:3], -1) for array in (dy, pixels))
            dw[tap] = np.einsum("ngop,ngcp->goc", *flat)
        cuts = [
            slice(before, before + size) for (before, _), size in zip(self.pads, self.x.shape[2:])
        ]
        return dx[(..., *cuts)], dw.reshape(self.w.shape)


def channels_last(array):
    return np.moveaxis(array, 1, -1)


def per_channel(vector, like):
    return vector.reshape(-1, *[1] * (like.ndim - 2))


@on_every_chip
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
@pytest.mark.parametrize("depthwise", [False, True])
def test_seeded_geometry(name, dtype, depthwise):
    rng = np.random.default_rng(1)
    for run in range(20):
        case = Case(rng, dtype, [2, 1, 2, 3, 2][run % 5], depthwise)
        x, w, want = case.x, case.w, case.forward(case.x, case.w)
        bias = whole(rng, sum_type(dtype), len(w)) if run % 3 else None
        if run % 3:
            want = np.maximum(want + per_channel(bias, want), 0)
        attrs = {**case.attrs, "relu": run % 3 > 0}
        if run % 2:
            x, w, want = map(channels_last, (x, w, want))
            attrs |= {"data_format": "NHWC", "filter_format": "NHWC"}
        assert_same(chip(name).run("Convolution", x, w, bias, **attrs), want, sum_type(dtype), case)


@on_every_chip
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "stride", "pad"),
    [
        ((1, 3, 64, 64), (24, 3, 7, 7), 2, 3),
        ((30, 20, 9, 9), (20, 20, 3, 3), 1, 1),
        ((1, 300, 7, 7), (70, 300, 3, 3), 1, 1),
        ((2, 70, 14, 14), (90, 70, 1, 1), 2, 0),
        ((1, 3, 48, 48), (20, 3, 16, 16), 16, 0),
        ((1, 4, 9, 9), (5, 4, 2, 2), 1, -2),
    ],
)
def test_layers_in_the_tensorflow_formats(name, x_shape, w_shape, stride, pad):
    rng = np.random.default_rng(2)
    x, w = whole(rng, np.float16, *x_shape), whole(rng, np.float16, *w_shape)
    padded = x[..., -pad:pad, -pad:pad] if pad < 0 else np.pad(x, [(0, 0)] * 2 + [(pad, pad)] * 2)
    windows = np.lib.stride_tricks.sliding_window_view(exact(padded), w_shape[2:], (2, 3))
    want = np.tensordot(windows[:, :, ::stride, ::stride], exact(w), [(1, 4, 5), (1, 2, 3)])
    attrs = {"strides": [1, stride, stride, 1], "pads": [pad] * 4, "data_format": "NHWC"}
    got = chip(name).run("Conv2D", channels_last(x), w.transpose(2, 3, 1, 0), **attrs)
    assert_same(got, want, np.float16)


def test_same_padding_by_hand():
    x, w = np.arange(4, dtype=np.float32).reshape(1, 1, 1, 4), np.ones((1, 1, 1, 3), np.float32)
    got = chip("split").run("Conv2D", x, w, strides=[1, 1, 1, 2], padding="SAME")
    assert got.tolist() == [[[[0 + 1 + 2, 2 + 3]]]]


@on_every_chip
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_transposed_and_gradients(name, dtype):
    rng = np.random.default_rng(3)
    for run in range(12):
        axes = [2, 1, 2, 3][run % 4]
        case = Case(rng, dtype, axes, depthwise=run % 5 == 4)
        dy = whole(rng, dtype, *case.forward(case.x, case.w).shape)
        dx, dw = case.gradients(dy)
        extra = (np.add(dx.shape[2:], np.sum(case.pads, 1)) - case.reach) % case.strides
        bias = whole(rng, dtype, dx.shape[1])
        run_op = chip(name).run
        got = run_op("ConvolutionTranspose", dy, case.w, bias, output_padding=extra, **case.attrs)
        assert_same(got, dx + per_channel(bias, dx), dtype, case)
        if axes > 1:
            got = run_op(f"Conv{axes}DBackpropInput", npu.const(dx.shape), case.w, dy, **case.attrs)
            assert_same(got, dx, dtype, case)
            got = run_op(
                f"Conv{axes}DBackpropFilter", case.x, npu.const(dw.shape), dy, **case.attrs
            )
            assert_same(got, dw, dtype, case)


@on_every_chip
def test_zero_points(name):
    rng = np.random.default_rng(4)
    for run in range(12):
        dtype = ["u1", "i1"][run % 2]
        case = Case(rng, dtype, [2, 1, 2, 3, 2][run % 5])
        x_zero, w_zero = whole(rng, dtype), whole(rng, dtype, *case.w.shape[: run % 3 % 2])
        x = exact(case.x) - (x_zero if run % 4 else 0)
        w = exact(case.w) - (per_channel(w_zero, case.w)[..., None] if run % 3 else 0)
        zeros = x_zero if run % 4 else None, w_zero if run % 3 else None
        got = chip(name).run("ConvInteger", case.x, case.w, *zeros, **case.attrs)
        assert_same(got, case.forward(x, w), np.int32, case)


@pytest.mark.parametrize(
    ("x_shape", "y_shape"), [((0, 2, 3, 3),) * 2, ((1, 0, 3, 3), (1, 2, 3, 3))]
)
def test_empty_tensors(x_shape, y_shape):
    x, w = np.ones(x_shape, np.float16), np.ones((2, x_shape[1], 3, 3), np.float16)
    got = chip("split").run("Conv2D", x, w, np.full(2, 5, np.float16), pads=[1] * 4)
    assert_same(got, np.full(y_shape, 5), np.float16)


@pytest.mark.parametrize(
    ("shapes", "attrs", "message"),
    [
        ([(1, 4, 5), (2, 4, 3)], {}, "rank must be 4"),
        ([(1, 4, 5, 5), (2, 3, 3, 3)], {}, "has 4 channels, but the filter takes 3"),
        ([(1, 4, 5, 5), (3, 2, 3, 3)], {"groups": 2}, "3 filters cannot form 2 groups"),
        ([(1, 4, 5, 5), (2, 4, 3, 3)], {"dilations": [3, 1]}, "spans 7 pixels"),
        ([(1, 4, 5, 5), (2, 4, 3, 3)], {"strides": [0, 1]}, "`strides` holds 0"),
        ([(1, 4, 5, 5), (2, 4, 3, 3)], {"strides": [1, 2, 2, 1]}, "batch and the channels"),
        ([(1, 4, 5, 5), (2, 4, 3, 3)], {"pads": [1, 1, 1]}, "list of 4 integers"),
        ([(1, 4, 5, 5), (2, 4, 3, 3)], {"data_format": "CHWN"}, "CHWN"),
        ([(1, 4, 5, 5), (2, 4, 3, 3), (3,)], {}, "the bias must be"),
    ],
)
def test_refusals(shapes, attrs, message):
    with pytest.raises(npu.Refused, match=message):
        chip("split").run("Conv2D", *(np.ones(shape, np.float16) for shape in shapes), **attrs)
