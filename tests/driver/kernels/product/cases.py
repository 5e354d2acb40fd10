"""Chips and data for products. Small whole numbers make every sum exact in any order."""

import numpy as np
import pytest

import npu

TINY = "l1_kib=32,l0a_kib=4,l0b_kib=4,l0c_kib=8,ub_kib=16,cube_cores=3"
CHIPS = {
    "split": (npu.SPLIT, {}),
    "coupled": ("Ascend910A", {}),
    "tiny_split": (npu.SPLIT, {"set": TINY}),
    "tiny_coupled": (npu.COUPLED, {"set": TINY + ",bias_table_kib=0"}),
}
on_every_chip = pytest.mark.parametrize("name", CHIPS)


def chip(name):
    soc, options = CHIPS[name]
    return npu.chip(soc, **options)


def whole(rng, dtype, *shape):
    if np.dtype(dtype).itemsize == 1:
        return rng.integers(0, 256, shape).astype(dtype)
    return rng.integers(0 if np.dtype(dtype).kind == "u" else -3, 4, shape).astype(dtype)


def exact(array):
    return np.asarray(array, np.float64)


def sum_type(dtype):
    return np.int32 if np.dtype(dtype).itemsize == 1 else dtype


def assert_same(got, want, dtype, case=""):
    assert (got.dtype, got.shape) == (dtype, np.shape(want)), case
    np.testing.assert_array_equal(got, np.asarray(want).astype(dtype), str(case))
