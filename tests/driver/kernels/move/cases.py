"""Seeded data for the operators that move data."""

import numpy as np

import npu

TYPES = ["f4", "f2", "i8", "f8", "u1", "?", "i4", "i2", "u8"]
LENGTHS = [1, 1, 2, 3, 5, 7, 16, 33, 257]


def data(rng, shape, dtype):
    """Small whole numbers, so that sums are exact in any order."""
    kind = np.dtype(dtype).kind
    return rng.integers(0 if kind in "ub" else -9, 2 if kind == "b" else 10, shape).astype(dtype)


def tensors(seed, count, ranks=(1, 2, 3, 4), types=TYPES, empty=True):
    """Gives a generator and a tensor, `count` times."""
    rng = np.random.default_rng(seed)
    while count:
        shape = rng.choice(LENGTHS + [0] * (empty and count % 5 == 0), rng.choice(ranks))
        if np.maximum(shape, 1).prod() <= 6000:
            count -= 1
            yield rng, data(rng, shape, types[count % len(types)])


def same(got, want, dtype=None):
    want = np.asarray(want, dtype)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_array_equal(got, want)


def close(got, want, tolerance=1e-5):
    assert got.shape == np.shape(want)
    np.testing.assert_allclose(got, want, tolerance, tolerance)


def ints(values):
    return npu.const(values, np.int64)
