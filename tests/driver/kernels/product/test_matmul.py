"""Matrix products against NumPy."""

import numpy as np
import pytest

import npu
from driver.kernels.product.cases import assert_same, chip, exact, on_every_chip, sum_type, whole

SIZES = [0, 1, 2, 7, 16, 17, 33, 64, 97, 129, 257]
TYPES = [np.float16, np.float32, np.int8, np.int32]


def stored(matrix, transposed):
    return matrix.swapaxes(-1, -2) if transposed else matrix


@on_every_chip
@pytest.mark.parametrize("dtype", TYPES)
def test_seeded_shapes(name, dtype):
    rng = np.random.default_rng(1)
    for _ in range(24):
        case = m, k, n, ta, tb, biased, relu = *rng.choice(SIZES, 3), *rng.integers(0, 2, 4)
        a, b = whole(rng, dtype, m, k), whole(rng, dtype, k, n)
        bias = whole(rng, sum_type(dtype), n) if biased else None
        want = exact(a) @ exact(b) + (bias if biased else 0)
        attrs = {"transpose_x1": ta, "transpose_x2": tb, "relu": relu}
        got = chip(name).run("MatMulV2", stored(a, ta), stored(b, tb), bias, **attrs)
        assert_same(got, np.maximum(want, 0) if relu else want, sum_type(dtype), case)


@on_every_chip
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(1, 9001, 17), (30, 20000, 40), (7000, 70, 33), (20, 130, 9000), (530, 300, 790)],
)
def test_split_k_resident_factors_and_bands(name, m, k, n):
    rng = np.random.default_rng(2)
    a, b, bias = (whole(rng, np.float16, *shape) for shape in [(m, k), (k, n), (n,)])
    want = a.astype(np.float32) @ b.astype(np.float32) + bias
    assert_same(chip(name).run("MatMul", a, b, bias, out=np.float32), want, np.float32)
    got = chip(name).run("MatMul", a.T, b.T, bias, transpose_x1=True, transpose_x2=True)
    assert_same(got, want, np.float16)


@on_every_chip
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64, np.uint8])
def test_batches_broadcast_and_vectors(name, dtype):
    rng = np.random.default_rng(3)
    for left, right in [
        ((5, 18, 9), (5, 9, 20)),
        ((2, 3, 18, 9), (9, 20)),
        ((7, 1, 9), (9, 20)),
        ((2, 1, 3, 4, 9), (5, 1, 9, 2)),
        ((9,), (3, 9, 4)),
        ((3, 4, 9), (9,)),
        ((9,), (9,)),
        ((0, 4, 9), (9, 4)),
    ]:
        a, b = whole(rng, dtype, *left), whole(rng, dtype, *right)
        want = exact(a) @ exact(b)
        bias = whole(rng, sum_type(dtype), *np.shape(want)[-2:])
        assert_same(chip(name).run("BatchMatMul", a, b), want, sum_type(dtype), left)
        assert_same(chip(name).run("BatchMatMulV2", a, b, bias), want + bias, sum_type(dtype), left)


def test_real_numbers_are_summed_in_fp32():
    rng = np.random.default_rng(4)
    a, b = (rng.standard_normal(shape, np.float32) for shape in [(70, 900), (900, 50)])
    for name in ["split", "coupled"]:
        np.testing.assert_allclose(chip(name).run("MatMul", a, b), exact(a) @ exact(b), atol=3e-4)
    half = b.astype(np.float16)
    np.testing.assert_allclose(chip("split").run("MatMul", a, half), exact(a) @ half, atol=3e-4)
    a, b = npu.to_bf16(a), npu.to_bf16(b)
    got = npu.from_bf16(chip("split").run("MatMul", a, b))
    np.testing.assert_allclose(got, exact(npu.from_bf16(a)) @ npu.from_bf16(b), 2**-8, 3e-4)


@on_every_chip
@pytest.mark.parametrize(
    ("factor", "result"),
    [("f2", "f2"), ("f2", "f4"), ("f4", "f4"), ("i1", "i4"), ("i1", "f4")],
)
def test_gemm(name, factor, result):
    rng = np.random.default_rng(5)
    a, b, c = whole(rng, factor, 40, 19), whole(rng, factor, 35, 40), whole(rng, result, 19, 35)
    product = exact(a).T @ exact(b).T

    def gemm(c, alpha, beta, wrap=np.asarray):
        scales = wrap(alpha, result), wrap(beta, result)
        return chip(name).run("GEMM", a, b, c, *scales, transpose_a=True, transpose_b=True)

    assert_same(gemm(c, 2, -3), 2 * product - 3 * c, result)
    assert_same(gemm(c[0], 1, 1, npu.const), product + c[0], result)
    assert_same(gemm(c[:, :1], 1, 2, npu.const), product + 2 * c[:, :1], result)
    if result != "i4":  # as in BLAS, a beta of 0 ignores what c holds
        assert_same(gemm(c * np.nan, 1, 0), product, result)


@on_every_chip
def test_zero_points(name):
    rng = np.random.default_rng(6)
    for left in ["u1", "i1"]:
        for right in ["u1", "i1"]:
            a, b = whole(rng, left, 2, 19, 300), whole(rng, right, 300, 21)
            for za, zb in [
                (None, None),
                ((), ()),
                ((19,), None),
                (None, (21,)),
                ((2, 19, 1), (21,)),
            ]:
                za = None if za is None else whole(rng, left, *za)
                zb = None if zb is None else whole(rng, right, *zb)
                rows = 0 if za is None else za[:, None] if za.ndim == 1 else za
                want = (exact(a) - rows) @ (exact(b) - (0 if zb is None else zb))
                assert_same(chip(name).run("MatMulInteger", a, b, za, zb), want, np.int32)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij->ji", [(3, 5)]),
        ("ij->i", [(3, 5)]),
        ("ii", [(4, 4)]),
        ("...ii ->...i", [(3, 5, 5)]),
        ("i,i", [(5,), (5,)]),
        ("i,j->ji", [(5,), (3,)]),
        ("ij,ij->ij", [(3, 1), (3, 5)]),
        ("ij,kl->", [(3, 5), (2, 4)]),
        ("ij,jk", [(3, 0), (0, 4)]),
        ("bqhd,bkhd->bhqk", [(2, 17, 3, 8), (2, 19, 3, 8)]),
        ("abcd,dbe->eca", [(2, 3, 4, 5), (5, 3, 6)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("aB,Bc,cd,d->a", [(2, 3), (3, 4), (4, 5), (5,)]),
        (",i->i", [(), (4,)]),
    ],
)
def test_einsum(equation, shapes):
    rng = np.random.default_rng(7)
    for name, dtype in [("split", "f2"), ("coupled", "f4"), ("split", "f8"), ("split", "i4")]:
        inputs = [whole(rng, dtype, *shape) for shape in shapes]
        want = np.einsum(equation, *map(exact, inputs))
        assert_same(chip(name).run("Einsum", *inputs, equation=equation), want, dtype)


@pytest.mark.parametrize(
    ("op", "shapes", "attrs", "message"),
    [
        ("MatMul", [(2, 3), (4, 5)], {}, "k is 3 on the left and 4 on the right"),
        ("MatMul", [(), (4, 5)], {}, "scalar"),
        ("MatMul", [(2, 3), (3, 5), (4,)], {}, "does not broadcast"),
        ("BatchMatMul", [(2, 2, 3), (3, 3, 5)], {}, "broadcast"),
        ("GEMM", [(2, 3), (3, 5), (2, 5), (2,), ()], {}, "alpha must have one element"),
        ("MatMulInteger", [(2, 3), (3, 5)], {}, "int8 or uint8"),
        ("Einsum", [(2, 3)], {}, "equation"),
        ("Einsum", [(2, 3)], {"equation": "ijk"}, "no term that fits input 0"),
        ("Einsum", [(2, 3), (3,)], {"equation": "ij"}, "no term that fits input 1"),
        ("Einsum", [(2, 3)], {"equation": "ij,j"}, "must follow"),
        ("Einsum", [(2, 3)], {"equation": "ij->k"}, "no input has it"),
        ("Einsum", [(2, 3)], {"equation": "ii"}, "stands for 2"),
    ],
)
def test_refusals(op, shapes, attrs, message):
    with pytest.raises(npu.Refused, match=message):
        chip("split").run(op, *(np.ones(shape, np.float16) for shape in shapes), **attrs)


@pytest.mark.parametrize(("m", "k", "n"), [(1536, 2048, 2048), (1, 4096, 8192)])
def test_tilings_come_near_the_roofline(m, k, n):
    # The roofline has no start-up, and fetches each byte once, at the port's full rate.
    ideal = "host_launch_ns=0,cube_block_start_cycles=0,block_dispatch_cycles=0"
    timed = npu.chip(npu.SPLIT, set=ideal + ",l2_fetches_per_line=1,hbm_core_bytes_per_cycle=100")
    a, b = np.zeros((m, k), np.float16), np.zeros((n, k), np.float16)
    timed.run("MatMul", a, b, transpose_x2=True)
    cube_us, memory_us = m * k * n / (24 * 4096 * 1800), (a.nbytes + b.nbytes) / 1.6e6
    assert 1 < timed.elapsed_us / max(cube_us, memory_us) < 1.45
