"""Resizing and sampling, against matrices of weights built one position at a time."""

import numpy as np
import pytest

import npu
from driver.kernels.move.cases import close, ints, same, tensors

POSITIONS = {  # of result i of m, in an input of n, at scale s
    "half_pixel": lambda i, n, m, s: (i + 0.5) / s - 0.5,
    "half_pixel_symmetric": lambda i, n, m, s: (n - m / s) / 2 + (i + 0.5) / s - 0.5,
    "pytorch_half_pixel": lambda i, n, m, s: (i + 0.5) / s - 0.5 if m > 1 else 0,
    "align_corners": lambda i, n, m, s: i * (n - 1) / max(m - 1, 1),
    "asymmetric": lambda i, n, m, s: i / s,
}
ROUNDINGS = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def weight(mode, distance, a=-0.75):
    d = abs(distance)
    if mode == "linear":
        return np.maximum(1 - d, 0)
    far = a * d**3 - 5 * a * d**2 + 8 * a * d - 4 * a
    return np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, far * (d < 2))


def resizes(seed, count, **kinds):
    """Gives a tensor, scales that are exact in binary, a mode, and each axis's positions."""
    for rng, x in tensors(seed, count, empty=False, **kinds):
        scales = np.ones(x.ndim, "f4")
        scales[rng.integers(x.ndim, size=2)] = rng.choice([0.25, 0.5, 0.75, 2, 2.5, 4], 2)
        scales[scales * x.shape < 1] = 1
        name = str(rng.choice(list(POSITIONS)))
        positions = [
            np.array([POSITIONS[name](i, n, int(n * s), s) for i in range(int(n * s))])
            for n, s in zip(x.shape, scales.tolist())
        ]
        yield rng, x, scales, name, positions


def test_nearest(chip):
    for rng, x, scales, name, positions in resizes(1, 30):
        rounding, want = str(rng.choice(list(ROUNDINGS))), x
        for axis, at in enumerate(positions):
            want = want.take(ROUNDINGS[rounding](at.round(9)).astype(int), axis, mode="clip")
        attrs = {"coordinate_transformation_mode": name, "nearest_mode": rounding}
        same(chip.run("Resize", x, None, npu.const(scales), **attrs), want)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_filters(chip, mode):
    for rng, x, scales, name, positions in resizes(2, 20, types=["f4", "f4", "f2", "f8"]):
        (antialias, excludes), want = rng.integers(2, size=2), x.astype("f8")
        for axis, at in enumerate(positions):
            taps = np.arange(-9, x.shape[axis] + 9)
            weights = weight(mode, (taps - at[:, None]) * min(scales[axis] if antialias else 1, 1))
            weights *= (0 <= taps) & (taps < x.shape[axis]) if excludes else 1
            padded = want.take(taps, axis, mode="clip")
            sums = np.tensordot(weights / weights.sum(1, keepdims=True), padded, (1, axis))
            want = np.moveaxis(sums, 0, axis)
        attrs = {"coordinate_transformation_mode": name, "exclude_outside": excludes, "mode": mode}
        got = chip.run("Resize", x, None, npu.const(scales), antialias=antialias, **attrs)
        close(got, want, 1e-3)


def test_sizes_regions_and_tensorflow_forms(chip):
    x = np.arange(8, dtype="f4").reshape(1, 1, 2, 4)
    got = chip.run(
        "Resize", x, None, None, ints([9, 4]), axes=[3, 2], keep_aspect_ratio_policy="not_larger"
    )
    same(got, x.repeat(2, 2).repeat(2, 3))
    attrs = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": -1.0}
    got = chip.run(
        "Resize", x, npu.const([0.5, 1.5]), None, ints([3]), axes=[3], mode="linear", **attrs
    )
    same(got[0, 0], [[1.5, 3, -1], [5.5, 7, -1]], "f4")
    got = chip.run("ResizeBilinearV2", x, ints([3, 2]), align_corners=1)
    same(got[0, 0], [[0, 3], [2, 5], [4, 7]], "f4")
    attrs = {"half_pixel_centers": 1, "data_format": "NHWC"}
    same(chip.run("ResizeNearestNeighborV2", x, ints([1, 3]), **attrs), x[:, :, [0, 1, 1]])


def line_weights(at, length, mode, padding, corners):
    """Each pixel's share in a sample at `at`."""
    taps = np.arange(-30, length + 30)
    shares = taps == np.rint(at) if mode == "nearest" else weight(mode, taps - at)
    numpy_mode = {"zeros": "constant", "border": "edge"}.get(padding)
    if numpy_mode:
        return shares @ np.pad(np.eye(length), [(30, 30), (0, 0)], numpy_mode)
    line = np.arange(length)
    period = np.concatenate([line, line[-2:0:-1] if corners else line[::-1]])
    return shares @ np.eye(length)[period.take(taps, mode="wrap")]


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_grid_sample(chip, mode):
    rng = np.random.default_rng(3)
    for case, padding in enumerate(["zeros", "border", "reflection"] * 2):
        x, corners = rng.normal(size=(2, 3, 5, 1 + case)).astype("f4"), case % 2
        grid, want = rng.uniform(-3, 3, (2, 4, 7, 2)).astype("f4") ** 3 / 9, np.zeros((2, 3, 4, 7))
        sizes = np.array(x.shape[2:])
        for n, i, j in np.ndindex(2, 4, 7):
            at = (grid[n, i, j, ::-1] + 1) / 2 * (sizes - corners) - (1 - corners) / 2
            down, across = (line_weights(*side, mode, padding, corners) for side in zip(at, sizes))
            want[n, :, i, j] = down @ x[n] @ across
        got = chip.run(
            "GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=corners
        )
        close(got, want, 1e-4)


def test_roi_align(chip):
    rng = np.random.default_rng(4)
    x, batches = rng.random((2, 3, 9, 11), "f4"), np.array([1, 0, 1])
    rois = np.array([[0, 0, 20, 16], [3, 5, 4, 9], [-7, 8, 12, 29]], "f4")
    attrs = {"output_height": 2, "output_width": 3, "sampling_ratio": 2, "spatial_scale": 0.5}
    for shift, name in [(0.5, "half_pixel"), (0, "output_half_pixel")]:
        terms = []
        for (left, top, right, bottom), image in zip(rois / 2 - shift, x[batches]):
            sides = []
            for start, end, bins, length in [(top, bottom, 2, 9), (left, right, 3, 11)]:
                size = max(end - start, 0 if shift else 1)
                at = (start + (np.arange(2 * bins) + 0.5) * size / (2 * bins)).reshape(bins, 2, 1)
                shares = weight("linear", np.arange(length) - at.clip(0, length - 1))
                sides.append(shares * ((at >= -1) & (at <= length)))
            terms.append(np.einsum("chw,ish,jtw->cijshtw", image, *sides).reshape(3, 2, 3, -1))
        attrs["coordinate_transformation_mode"] = name
        close(chip.run("RoiAlign", x, rois, batches, **attrs), np.sum(terms, -1) / 4)
        close(chip.run("RoiAlign", x, rois, batches, mode="max", **attrs), np.max(terms, -1))
