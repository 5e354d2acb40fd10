"""Gathers, scatters and losses against NumPy."""

import numpy as np
import pytest

import npu
from driver.kernels.move.cases import close, data, ints, same, tensors

NUMBERS = ["f4", "i8", "f2", "f8", "i4", "i1"]
REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def indices(rng, length, shape):
    return rng.integers(-length, length, shape).astype(rng.choice(["i4", "i8"]))


def test_gather(chip):
    for rng, x in tensors(1, 45, empty=False):
        axis = int(rng.integers(-x.ndim, x.ndim))
        at = indices(rng, x.shape[axis], rng.choice([0, 1, 2, 3, 3, 5, 5], rng.integers(3)))
        same(chip.run("GatherV2", x, at, ints(axis)), x.take(at, axis))


def test_gather_long_rows_many_rows_and_batches(chip):
    rng = np.random.default_rng(2)
    for shape, count in [((3, 40001), 4), ((1000, 24), 3001), ((50,), 30011), ((4, 0), 2)]:
        x, at = data(rng, shape, "f2"), indices(rng, shape[0], count)
        same(chip.run("Gather", x, at), x[at])
    x, at = data(rng, (3, 4, 5, 6), "i8"), indices(rng, 5, (3, 2, 7))
    want = [part.take(own, 1) for part, own in zip(x, at)]
    same(chip.run("GatherV2D", x, at, axis=2, batch_dims=1), want)


def elements(rng, x):
    """An axis, indices along it, and the NumPy index of the same elements."""
    axis = int(rng.integers(x.ndim))
    shape = [rng.integers(1, 6 if d == axis else n + 1) for d, n in enumerate(x.shape)]
    at, index = indices(rng, x.shape[axis], shape), list(np.indices(shape))
    index[axis] = at
    return axis, at, tuple(index)


def tuples(rng, x):
    shape = rng.integers(1, 6, rng.integers(3))
    index = [rng.integers(-n, n, shape) for n in x.shape[: rng.integers(1, x.ndim + 1)]]
    return np.stack(index, -1), tuple(index)


def test_elements_and_tuples_move_with_the_last_update_winning(chip):
    for rng, x in tensors(3, 27, empty=False):
        axis, at, index = elements(rng, x)
        same(chip.run("GatherElements", x, at, dim=axis), x[index])
        updates, want = data(rng, at.shape, x.dtype), x.copy()
        want[index] = updates
        same(chip.run("ScatterElements", x, at, updates, axis=axis), want)

        at, index = tuples(rng, x)
        same(chip.run("GatherNd", x, at), x[index])
        updates, want = data(rng, x[index].shape, x.dtype), x.copy()
        want[index] = updates
        same(chip.run("TensorScatterUpdate", x, at, updates), want)
    x, at = np.arange(24).reshape(2, 3, 4), np.array([[2], [0]])
    same(chip.run("GatherNd", x, at, batch_dims=1), [x[0, 2], x[1, 0]])


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatters_combine_equal_indices(chip, reduction):
    for rng, x in tensors(4, 12, types=NUMBERS, empty=False):
        axis, at, index = elements(rng, x)
        updates, want = data(rng, at.shape, x.dtype) % 3, x.copy()
        REDUCTIONS[reduction].at(want, index, updates)
        same(chip.run("ScatterElements", x, at, updates, axis=axis, reduction=reduction), want)

        at, index = tuples(rng, x)
        updates, want = data(rng, x[index].shape, x.dtype) % 3, x.copy()
        REDUCTIONS[reduction].at(want, index, updates)
        same(
            chip.run("ScatterNdUpdate", x, at, np.asarray(updates, x.dtype), reduction=reduction),
            want,
        )


def test_sums_from_zero(chip):
    for rng, x in tensors(5, 12, types=NUMBERS):
        ids = rng.integers(-1, 5, x.shape[: rng.integers(1, x.ndim + 1)])
        want = np.zeros((6, *x.shape[ids.ndim :]), x.dtype)
        np.add.at(want, ids, x)
        same(chip.run("UnsortedSegmentSum", x, ids, ints(5)), want[:5])
        same(chip.run("ScatterNd", ids[..., None], x, ints(want.shape)), want)
        same(chip.run("TensorScatterAdd", np.ones_like(want), ids[..., None], x), want + 1)


def test_reverse_sequence(chip):
    for rng, x in tensors(6, 9, ranks=(2, 3)):
        batch, sequence = rng.permutation(x.ndim)[:2]
        lengths, want = rng.integers(0, x.shape[sequence] + 1, x.shape[batch]), x.copy()
        for row, length in zip(np.moveaxis(want, (batch, sequence), (0, 1)), lengths):
            row[:length] = row[:length][::-1].copy()
        same(chip.run("ReverseSequence", x, lengths, seq_dim=sequence, batch_dim=batch), want)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_losses(chip, reduction):
    rng = np.random.default_rng(7)
    for shape, ignored in [((1, 3), -100), ((300, 7), 2), ((3, 5, 6, 7), -9)]:
        x, weights = rng.normal(size=shape).astype("f4"), rng.random(shape[1], "f4")
        labels = rng.integers(0, shape[1], (shape[0], *shape[2:]))
        labels.flat[1::5] = ignored
        logs = x - np.log(np.exp(x).sum(1, keepdims=True))
        classes = np.where(labels == ignored, 0, labels)
        for given in (weights, None):
            each = (labels != ignored) * (1 if given is None else weights[classes])
            loss = -np.take_along_axis(logs, classes[:, None], 1)[:, 0] * each
            want = {"none": loss, "sum": loss.sum(), "mean": loss.sum() / each.sum()}[reduction]
            attrs = {"reduction": reduction, "ignore_index": ignored, "out": [None, None]}
            got, total = chip.run("NLLLoss", logs, labels, given, **attrs)
            close(got, want)
            close(total, each.sum())
            got, log_prob = chip.run("SoftmaxCrossEntropyLoss", x, labels, given, **attrs)
            close(got, want)
            close(log_prob, logs)


@pytest.mark.parametrize("index", [5, -6, 2**32])
def test_an_index_out_of_range_is_a_fault_that_names_it(index):
    chip = npu.Chip(npu.SPLIT)
    with pytest.raises(npu.Refused, match=f"index {index} is out of range for a length of 5"):
        chip.run("Gather", np.zeros((5, 8), "f4"), np.array([0, index]))
    chip.close()


def test_timing_mode_guesses_indices_within_range():
    chip = npu.chip(mode="timing")
    chip.run("Gather", np.zeros((2, 8), "f4"), np.zeros(300000, "i8")[:20000])
    assert chip.elapsed_us > 0
