"""What holds for the whole stack: results repeat, modes agree, and time follows from the model."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import npu

RANDOM = np.random.default_rng(7)


def normal(*shape, dtype=np.float16):
    return RANDOM.normal(size=shape).astype(dtype)


X, Y = normal(301, 517), normal(517)
CALLS = [
    *[(name, [X, Y], {}) for name in ["Add", "Sub", "Mul", "RealDiv", "Maximum", "Pow"]],
    *[(name, [X], {}) for name in ["Exp", "Gelu", "SoftmaxV2"]],
    ("Exp", [normal(70001, dtype=np.float32)], {}),
    ("Cast", [X], {"dst_type": npu.type_id(np.int32)}),
    ("ReduceSum", [normal(301, 517, dtype=np.float32), npu.const([0, 1])], {}),
    ("MatMul", [X, normal(203, 517), normal(203)], {"transpose_x2": True}),
    ("MatMul", [normal(3, 4099), normal(4099, 40)], {}),
    ("BatchMatMul", [normal(5, 33, 65), normal(5, 65, 47)], {}),
    ("GEMM", [X, normal(517, 19), normal(301, 19), np.float16([2]), np.float16([3])], {}),
]


def host_has(flag):
    with open("/proc/cpuinfo") as info:
        return flag in info.read().split()


def run_all(soc, **options):
    results, times = [], []
    with closing(npu.Chip(soc, **options)) as chip:
        for name, inputs, attrs in CALLS:
            results.append(chip.run(name, *inputs, **attrs).tobytes())
            times.append(chip.elapsed_us)
    return results, times


@pytest.fixture(scope="module", params=[npu.SPLIT, npu.COUPLED])
def reference(request):
    return request.param, *run_all(request.param, simd="portable", threads=1)


@pytest.mark.parametrize(("simd", "threads"), [("portable", 1), ("avx2", 2), ("avx512", 5)])
def test_values_and_times_repeat_on_any_host(reference, simd, threads):
    if simd != "portable" and not host_has({"avx2": "avx2", "avx512": "avx512vl"}[simd]):
        pytest.skip(f"this host has no {simd}")
    soc, values, times = reference
    assert min(times) > 0
    assert run_all(soc, simd=simd, threads=threads) == (values, times)


def test_timing_mode_gives_the_times_of_full(reference):
    soc, _, times = reference
    assert run_all(soc, mode="timing")[1] == times


def test_values_mode_gives_the_values_of_full(reference):
    soc, values, _ = reference
    assert run_all(soc, mode="values")[0] == values


def test_no_operator_is_taken_for_an_endless_loop(reference):
    soc, values, _ = reference
    assert run_all(soc, mode="values", set="instruction_budget=1")[0] == values


def time_of(name, side, **options):
    x = np.zeros((side, side), np.float16)
    with closing(npu.Chip(npu.SPLIT, mode="timing", **options)) as chip:
        chip.run(name, x, x)
        return chip.elapsed_us


def test_half_the_memory_rate_nearly_doubles_a_large_add():
    ratio = time_of("Add", 4096, set="hbm_gb_per_s=800") / time_of("Add", 4096)
    assert 1.7 < ratio <= 2


def test_half_the_cube_cores_nearly_doubles_a_large_product():
    ratio = time_of("MatMul", 4096, set="cube_cores=12") / time_of("MatMul", 4096)
    assert 1.7 < ratio < 2.1


@pytest.mark.parametrize(("overflow", "expected"), [("saturate", 65504), ("infnan", np.inf)])
def test_overflow_shows_in_result_and_trace(tmp_path, overflow, expected):
    trace = tmp_path / "run.db"
    with closing(npu.Chip(npu.SPLIT, overflow=overflow, trace=trace)) as chip:
        for value, result in [(60000, expected), (2, 4)]:
            x = np.full(16, value, np.float16)
            assert (chip.run("Add", x, x) == result).all()
    with closing(sqlite3.connect(trace)) as db:
        rows = db.execute("SELECT op_type, overflowed, flops, bytes_read FROM kernels ORDER BY id")
        assert rows.fetchall() == [("Add", 1, 16, 64), ("Add", 0, 16, 64)]
