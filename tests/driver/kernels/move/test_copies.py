"""Views, copies and fills against NumPy."""

import numpy as np
import pytest

import npu
from driver.kernels.move.cases import TYPES, data, ints, same, tensors


def test_reshapes(chip):
    for rng, x in tensors(1, 12):
        axis = int(rng.integers(x.ndim + 1))
        rows, columns = (int(np.prod(part)) for part in (x.shape[:axis], x.shape[axis:]))
        same(chip.run("Identity", x), x)
        same(chip.run("Flatten", x, axis=axis), x.reshape(rows, columns))
        same(chip.run("Reshape", x, ints([columns, rows]), allowzero=1), x.reshape(columns, rows))
        same(chip.run("Unsqueeze", x, ints([-1, axis])), np.expand_dims(x, (-1, axis)))
        same(chip.run("Squeeze", x), x.squeeze())
    x = np.arange(24).reshape(2, 1, 3, 4)
    same(chip.run("Reshape", x, shape=[0, -1, 2]), x.reshape(2, 6, 2))
    same(chip.run("Squeeze", x, axis=-3), x[:, 0])


def test_transposes_reversals_and_broadcasts(chip):
    for rng, x in tensors(2, 18):
        order = rng.permutation(x.ndim)
        same(chip.run("Transpose", x, ints(order)), x.transpose(order))
        same(chip.run("TransposeD", x), x.T)
        same(chip.run("ReverseV2", x, ints(order[:2])), np.flip(x, tuple(order[:2])))
        shape = [2] + [3 if length == 1 else length for length in x.shape]
        same(chip.run("BroadcastTo", x, ints(shape)), np.broadcast_to(x, shape))
        same(chip.run("Expand", x, ints([2] + [1] * x.ndim)), np.stack([x, x]))


def some_slices(rng, x):
    """A NumPy index, and the same as TensorFlow's inputs and masks."""
    items = []
    for length in x.shape:
        begin, end = (rng.choice([None, int(rng.integers(-length - 2, length + 3))]) for _ in "be")
        whole = slice(begin, end, int(rng.choice([1, 1, 2, -1, -3])))
        items += [None] * (rng.random() < 0.2)
        items.append(int(rng.integers(-length, length)) if length and rng.random() < 0.2 else whole)
    if rng.random() < 0.4:
        items[rng.integers(len(items))] = ...
    parts = [s if isinstance(s, slice) else slice(s if type(s) is int else 0, 0, 1) for s in items]
    flags = {
        "begin_mask": [part.start is None for part in parts],
        "end_mask": [part.stop is None for part in parts],
        "ellipsis_mask": [item is ... for item in items],
        "new_axis_mask": [item is None for item in items],
        "shrink_axis_mask": [type(item) is int for item in items],
    }
    bounds = [ints([getattr(p, name) or 0 for p in parts]) for name in ("start", "stop", "step")]
    masks = {name: sum(bit << i for i, bit in enumerate(bits)) for name, bits in flags.items()}
    return tuple(items), bounds, masks


def test_strided_slices_read_and_write(chip):
    for rng, x in tensors(3, 40):
        index, bounds, masks = some_slices(rng, x)
        same(chip.run("StridedSlice", x, *bounds, **masks), x[index])
        value, assigned, gradient = data(rng, x[index].shape, x.dtype), x.copy(), np.zeros_like(x)
        assigned[index] = gradient[index] = value
        same(chip.run("StridedSliceAssign", x, *bounds, value, **masks), assigned)
        same(chip.run("StridedSliceGrad", ints(x.shape), *bounds, value, **masks), gradient)


def test_other_slices(chip):
    x, huge = np.arange(120).reshape(4, 5, 6), np.iinfo(np.int64)
    same(chip.run("Slice", x, ints([1, 0, 2]), ints([2, -1, 4])), x[1:3, :, 2:])
    bounds = [[-1, 1], [huge.min, huge.max], [-1, 0], [-2, huge.max]]
    same(chip.run("StridedSliceV2", x, *map(ints, bounds)), x[1:2, :, ::-2])
    same(chip.run("StridedSliceV2", x, ints([3]), ints([1])), x[3:1])


def test_splits_and_joins(chip):
    for rng, x in tensors(4, 18):
        axis = int(rng.integers(-x.ndim, x.ndim))
        cuts = np.sort(rng.integers(0, x.shape[axis] + 1, 2))
        parts = np.split(x, cuts, axis)
        sizes = ints([cuts[0], -1, x.shape[axis] - cuts[1]])
        for got, want in zip(chip.run("SplitV", x, sizes, ints(axis), out=[None] * 3), parts):
            same(got, want)
        same(chip.run("ConcatD", *parts, concat_dim=axis), x)
        same(chip.run("ConcatV2", *parts, ints(axis)), x)
        same(chip.run("Concat", ints(axis), *parts), x)
        stacked = np.stack([x, np.flip(x)], axis)
        same(chip.run("Pack", x, np.flip(x), axis=axis), stacked)
        same(chip.run("Unpack", stacked, axis=axis, out=[None] * 2)[1], np.flip(x))
    x = np.arange(14).reshape(2, 7)
    same(chip.run("Split", ints(1), x, out=[None] * 4)[3], x[:, 6:])


def test_tile(chip):
    for rng, x in tensors(5, 18):
        multiples = rng.integers(1, 4, x.ndim)
        same(chip.run("Tile", x, ints(multiples)), np.tile(x, multiples))
    x = np.arange(64).reshape([2] * 6)
    same(chip.run("TileD", x, multiples=[2] * 6), np.tile(x, [2] * 6))


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
def test_pad(chip, mode):
    for rng, x in tensors(6, 14, ranks=(1, 2, 3), empty=mode == "constant"):
        pads = rng.choice([0, 0, 1, 2, 11], (x.ndim, 2))
        value = data(rng, (), x.dtype)
        extra = {"constant_values": value} if mode == "constant" else {}
        want = np.pad(x, pads, mode, **extra)
        if mode in ("reflect", "symmetric", "wrap"):  # older NumPy loses the period in long pads
            want = x
            for axis, (before, after) in enumerate(pads):
                line = np.arange(x.shape[axis])
                back = {"wrap": line[:0], "symmetric": line[::-1], "reflect": line[-2:0:-1]}[mode]
                at = np.arange(-before, line.size + after)
                want = want.take(np.concatenate([line, back]).take(at, mode="wrap"), axis)
        same(chip.run("PadV3", x, ints(pads), value, mode=mode), want)


def test_pad_crops_and_spreads(chip):
    x = np.arange(1, 13).reshape(3, 4)
    got = chip.run("PadV3", x, ints([-1, 2, 1, -2]), paddings_contiguous=0, mode="edge")
    same(got, np.pad(x[1:, :2], [(0, 1), (2, 0)], "edge"))
    spread = np.zeros((6, 10), x.dtype)
    spread[1::2, ::3] = x
    same(chip.run("PadD", x, paddings=[1, 0, -1, -2], interior=[1, 2]), spread[:, 1:-2])


def test_depth_and_space(chip):
    x = np.arange(2 * 18 * 4 * 5, dtype="i4").reshape(2, 18, 4, 5)
    orders = {
        "DCR": x.reshape(2, 3, 3, 2, 4, 5).transpose(0, 3, 4, 1, 5, 2),
        "CRD": x.reshape(2, 2, 3, 3, 4, 5).transpose(0, 1, 4, 2, 5, 3),
    }
    for mode, wide in orders.items():
        for layout, order in {"NCHW": (0, 1, 2, 3), "NHWC": (0, 2, 3, 1)}.items():
            attrs = {"block_size": 3, "mode": mode, "data_format": layout}
            deep, want = x.transpose(order), wide.reshape(2, 2, 12, 15).transpose(order)
            same(chip.run("DepthToSpace", deep, **attrs), want)
            same(chip.run("SpaceToDepth", want, **attrs), deep)


def test_fills_and_triangles(chip):
    for rng, x in tensors(7, 18, ranks=(2, 3)):
        value, k = data(rng, (), x.dtype), int(rng.integers(-3, 4))
        same(chip.run("Fill", ints(x.shape), value), np.full_like(x, value))
        same(chip.run("OnesLike", x), np.ones_like(x))
        same(chip.run("Tril", x, diagonal=k), np.tril(x, k))
        same(chip.run("Trilu", x, ints(k)), np.triu(x, k))
        *batch, rows, columns = x.shape
        attrs = {"num_rows": rows, "num_columns": columns, "batch_shape": batch, "diagonal": k}
        got = chip.run("Eye", dtype=npu.type_id(x.dtype), **attrs)
        same(got, np.broadcast_to(np.eye(rows, columns, k, x.dtype), x.shape))


def test_range(chip):
    cases = [("i4", 3, 9001, 2), ("f4", 5, -1, -0.25), ("i8", 2**60, 2**60 + 7, 3), ("i2", 4, 1, 1)]
    for dtype, *bounds in [*cases, ("f8", 0, 2, 0.5), ("i8", 10, -300, -7)]:
        got = chip.run("Range", *(npu.const(bound, dtype) for bound in bounds))
        same(got, np.arange(*bounds, dtype=dtype))


def test_one_hot(chip):
    for (rng, x), dtype in zip(tensors(8, 9, (0, 1, 2), ["i8", "i4", "f4"]), TYPES):
        axis, wraps = int(rng.integers(x.ndim + 1)), int(rng.integers(2))
        on, off = np.ones((), dtype), np.zeros((), dtype)
        want = np.asarray(x + 7 * wraps * (x < 0))[..., None] == np.arange(7)
        got = chip.run("OneHot", x, ints(7), on, off, axis=axis, wrap_negative=wraps)
        same(got, np.moveaxis(want, -1, axis), dtype)


X = np.zeros((2, 3), "f4")


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (r"cannot reshape \[2, 3\] to \[4, -1\]", ("Reshape", X, ints([4, -1]))),
        ("axis 0 is listed twice", ("Transpose", X, ints([0, -2]))),
        ("do not fit axis 1", ("Slice", X, ints([0, 2]), ints([1, 2]))),
        ("the stride of axis 0 is 0", ("StridedSlice", X, ints([0]), ints([1]), ints([0]))),
        ("do not add up to 2", ("SplitV", X, ints([3]))),
        (r"input 1 must be float32 \[3, 3\]", ("ConcatD", X, X.T)),
        ("cannot broadcast", ("BroadcastTo", X, ints([1, 3]))),
        ("cannot repeat axis 1", ("Tile", X, ints([1, 2**62]))),
        ("out of range", ("Pad", X, ints([0, 0, 2**62, 2**62]))),
        ("delta is 0", ("Range", ints(0), ints(1), ints(0))),
    ],
)
def test_bad_calls_name_the_cause(message, call):
    with pytest.raises(npu.Refused, match=message):
        npu.chip().run(*call)


@pytest.mark.parametrize(
    ("rows", "widths", "dtype"),
    [
        (3001, [1, 1, 1, 1], "f4"),  # narrow rows, interleaved on the chip
        (2500, [2, 4, 2], "f4"),
        (777, [3, 1, 0, 5], "u1"),
        (300, [1, 85, 7], "f2"),  # wide rows, several to a tile
        (3, [9001, 3, 20000], "f4"),  # rows longer than a tile
        (2, [3] * 130, "i2"),  # more inputs than a kernel has arguments
    ],
)
def test_joins_of_rows_of_any_width(chip, rows, widths, dtype):
    rng = np.random.default_rng(rows)
    parts = [rng.integers(0, 250, (rows, width)).astype(dtype) for width in widths]
    same(chip.run("ConcatD", *parts, concat_dim=1), np.concatenate(parts, 1))


def test_a_join_starts_one_kernel():
    slow_start = npu.chip(set="kernel_start_ns=1000000")
    slow_start.run("ConcatD", *[np.ones((70, 9), "f4")] * 4, concat_dim=1)
    assert 1000 < slow_start.elapsed_us < 2000
