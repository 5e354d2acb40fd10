"""The operators of language models against NumPy in float64."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import npu

CHIPS = {
    "split": (npu.SPLIT, {}),
    "coupled": (npu.COUPLED, {}),
    "small": (npu.SPLIT, {"set": "cube_cores=2,ub_kib=32,l0c_kib=16,l0b_kib=16"}),
}


@pytest.fixture(params=CHIPS)
def chip(request):
    soc, options = CHIPS[request.param]
    return npu.chip(soc, **options)


def normal(rng, *shape, dtype=np.float16):
    values = rng.standard_normal(shape)
    return npu.to_bf16(values) if dtype is npu.BF16 else values.astype(dtype)


def wide(array):
    return (npu.from_bf16(array) if array.dtype == npu.BF16 else array).astype(np.float64)


def assert_close(got, want, tolerance):
    assert got.shape == want.shape
    assert np.abs(wide(got) - want).max(initial=0) <= tolerance * np.abs(want).max(initial=0)


def traced(tmp_path, soc, *call, **attrs):
    """The instruction-level trace of one call."""
    chip = npu.Chip(soc, trace=tmp_path / "run.db", trace_level="instruction")
    chip.run(*call, **attrs)
    chip.close()
    return closing(sqlite3.connect(tmp_path / "run.db"))


# ---- Rotary embedding ----


def rotate_half(x):
    first, second = np.split(x, 2, -1)
    return np.concatenate([-second, first], -1)


def rotary(x, cos, sin, mode):
    if mode == 1:
        return x * cos + np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape) * sin
    if mode == 2:
        return x * cos + np.concatenate([rotate_half(h) for h in np.split(x, 2, -1)], -1) * sin
    if mode == 3:
        x = np.concatenate([x[..., ::2], x[..., 1::2]], -1)
    return x * cos + rotate_half(x) * sin


@pytest.mark.parametrize("mode", range(4))
def test_rotary_embedding(chip, mode):
    rng = np.random.default_rng(mode)
    for shape, dtype in [((1, 1, 9, 64), np.float32), ((2, 37, 5, 44), np.float16)]:
        x = normal(rng, *shape, dtype=dtype)
        cos, sin = (normal(rng, shape[1], 1, shape[3], dtype=dtype) for _ in range(2))
        got = chip.run("RotaryPositionEmbedding", x, cos, sin, mode=mode)
        assert got.dtype == dtype
        assert_close(got, rotary(wide(x), wide(cos), wide(sin), mode), 2 * np.finfo(dtype).eps)


# ---- Products ----


def pack(nibbles, axis):
    pairs = np.moveaxis(nibbles, axis, 0)
    return np.moveaxis(pairs[::2] & 15 | pairs[1::2] << 4, 0, axis)


def quantised_product(chip, rng, m, k, n, group, transposed, packed_axis=None, extras=False):
    limit = 128 if packed_axis is None else 8
    x, weight = normal(rng, m, k), rng.integers(-limit, limit, (k, n), np.int8)
    groups = -(-k // group) if group else 1
    scale = normal(rng, groups, n) / np.float16(limit)
    offset, bias = (normal(rng, groups, n), normal(rng, n)) if extras else (None, None)

    def spread(values):
        return np.repeat(wide(values), group or k, 0)[:k]

    want = wide(x) @ ((weight + (spread(offset) if extras else 0)) * spread(scale))
    stored = [weight if packed_axis is None else pack(weight, packed_axis), scale, offset]
    got = chip.run(
        "WeightQuantBatchMatmulV2",
        x,
        *(t.T if transposed and t is not None else t for t in stored),
        bias,
        antiquant_group_size=group,
        transpose_weight=transposed,
        weight_bits=8 if packed_axis is None else 4,
    )
    assert_close(got, want + (bias if extras else 0), 1.5e-3)


@pytest.mark.parametrize(
    ("k", "n", "group"),
    [(576, 301, 32), (96, 7, 32), (1, 1, 0), (200, 50, 64), (321, 40, 0), (5000, 9, 128)]
    + [(1024, 30, 32), (1536, 70, 32), (1100, 5, 32)],
)
def test_one_row_by_int8_weights(chip, k, n, group):
    quantised_product(chip, np.random.default_rng(k), 1, k, n, group, transposed=True)


@pytest.mark.parametrize("packed_axis", [None, 0, 1])
def test_int8_and_int4_weights(chip, packed_axis):
    rng = np.random.default_rng(3)
    for transposed in (False, True):
        quantised_product(chip, rng, 19, 128, 70, 32, transposed, packed_axis)
        quantised_product(chip, rng, 1, 150, 34, 64, transposed, packed_axis, extras=True)
        quantised_product(chip, rng, 3, 30, 2, 0, transposed, packed_axis, extras=True)


@pytest.mark.parametrize(("k", "n"), [(576, 200), (77, 3), (4200, 5)])
def test_one_float32_row_by_float16_weights_keeps_float32(chip, k, n):
    rng = np.random.default_rng(k)
    x, bias = normal(rng, 1, k, dtype=np.float32), normal(rng, n, dtype=np.float32)
    weight = normal(rng, n, k)
    want = wide(x) @ wide(weight).T
    assert_close(chip.run("MatMul", x, weight, transpose_x2=True), want, 5e-6)
    assert_close(chip.run("MatMul", x, weight, bias, transpose_x2=True), want + bias, 5e-6)


def test_one_row_reads_the_weights_once(tmp_path):
    x, weight = np.ones((1, 512), np.float32), np.ones((1024, 512), np.float16)
    with traced(tmp_path, npu.SPLIT, "MatMul", x, weight, transpose_x2=1) as db:
        (moved,) = db.execute("SELECT sum(bytes_read + bytes_written) FROM kernels").fetchone()
    assert moved < 1.5 * weight.nbytes


# ---- Attention ----


def attention(query, key, value, shift, mask, scale):
    key, value = (np.repeat(wide(t), query.shape[1] // t.shape[1], 1) for t in (key, value))
    scores = wide(query) @ key.swapaxes(-1, -2) * scale + (0 if shift is None else wide(shift))
    if mask is not None:
        scores = np.where(mask, -np.inf, scores)
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    return weights @ value / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


@pytest.mark.parametrize(
    ("batch", "heads", "key_heads", "queries", "keys", "depth", "value_depth"),
    [
        (1, 9, 3, 1, 256, 64, 64),
        (1, 1, 1, 1, 1, 1, 1),
        (2, 8, 1, 3, 1100, 40, 24),
        (3, 10, 5, 35, 113, 80, 80),
        (1, 2, 2, 300, 290, 128, 128),
        (1, 2, 1, 5, 0, 16, 16),
    ],
)
def test_attention(chip, batch, heads, key_heads, queries, keys, depth, value_depth):
    rng = np.random.default_rng(keys)
    query, key = (
        normal(rng, batch, heads, queries, depth),
        normal(rng, batch, key_heads, keys, depth),
    )
    value, shift = (
        normal(rng, batch, key_heads, keys, value_depth),
        normal(rng, heads, queries, keys),
    )
    mask = rng.random((batch, 1, queries, keys)) < 0.3
    for extra in [(None, None), (shift, mask)]:
        got = chip.run("FusedInferAttentionScore", query, key, value, *extra, scale=0.25)
        assert_close(got, attention(query, key, value, *extra, 0.25), 2e-3)


def test_hidden_keys_count_for_nothing(chip):
    rng = np.random.default_rng(5)
    query, key, value = (normal(rng, 1, 2, rows, 32) for rows in (6, 700, 700))
    mask = np.zeros((6, 700), bool)
    mask[0], mask[1, :600], mask[2, 3:] = True, True, True
    want = attention(query, key, value, None, mask, 8)
    for extra in [(None, mask), (np.where(mask, -np.inf, 0).astype(np.float16), None)]:
        got = chip.run("FusedInferAttentionScore", query, key, value, *extra, scale=8.0)
        assert_close(got, want, 2e-3)
        assert not got[:, :, 0].any()


@pytest.mark.parametrize("soc", [npu.SPLIT, npu.COUPLED])
def test_the_deepest_heads(soc):
    inputs = normal(np.random.default_rng(7), 3, 1, 1, 40, 1024)
    got = npu.chip(soc).run("FusedInferAttentionScore", *inputs, scale=0.125)
    assert_close(got, attention(*inputs, None, None, 0.125), 2e-3)


def test_bfloat16():
    rng = np.random.default_rng(6)
    query, key, value = (normal(rng, 1, 2, 40, 48, dtype=npu.BF16) for _ in range(3))
    shift = normal(rng, 40, 1, dtype=npu.BF16)
    got = npu.chip().run("FusedInferAttentionScore", query, key, value, shift, scale=0.125)
    assert_close(got, attention(query, key, value, shift, None, 0.125), 1e-2)
    x, scale = normal(rng, 1, 64, dtype=npu.BF16), normal(rng, 20, dtype=npu.BF16)
    weight = rng.integers(-128, 128, (20, 64), np.int8)
    want = wide(x) @ weight.T * wide(scale)
    call = "WeightQuantBatchMatmulV2", x
    assert_close(npu.chip().run(*call, weight, scale, transpose_weight=True), want, 1e-2)
    assert_close(npu.chip().run(*call, weight.T, scale), want, 1e-2)


@pytest.mark.parametrize("soc", [npu.SPLIT, npu.COUPLED])
def test_attention_keeps_both_units_at_work(tmp_path, soc):
    query, key = np.ones((1, 1, 16, 128), np.float16), np.ones((1, 1, 8192, 128), np.float16)
    with traced(tmp_path, soc, "FusedInferAttentionScore", query, key, key) as db:
        ((cycles,),) = db.execute("SELECT cycles FROM kernels")
        cube, vector = np.zeros((2, cycles + 1), bool)
        spans = "SELECT start_cycle, end_cycle FROM instructions WHERE text LIKE ?"
        for busy, pattern in [(cube, "mmad%"), (vector, "v%")]:
            for start, end in db.execute(spans, [pattern]):
                busy[start:end] = True
    assert (cube & vector).sum() > cube.sum() / 10  # without the pipeline, they never overlap


HALF, BYTES = np.ones((2, 4, 6, 8), np.float16), np.ones((8, 4), np.int8)
MATRIX = HALF[0, 0]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("RotaryPositionEmbedding", [HALF] * 3, {"mode": 4}, "mode must"),
        ("RotaryPositionEmbedding", [HALF[..., :7]] * 3, {}, "multiple of 2"),
        ("RotaryPositionEmbedding", [HALF, HALF, HALF[..., :4]], {}, "sin is"),
        ("WeightQuantBatchMatmulV2", [MATRIX, BYTES.T, MATRIX], {}, "weight is"),
        ("WeightQuantBatchMatmulV2", [MATRIX, BYTES, MATRIX], {}, "antiquant_scale is"),
        ("WeightQuantBatchMatmulV2", [MATRIX, BYTES, MATRIX], {"weight_bits": 2}, "weight_bits"),
        ("FusedInferAttentionScore", [HALF, HALF[:, :3], HALF[:, :3]], {}, "key is"),
        ("FusedInferAttentionScore", [HALF, HALF, HALF[:, :, :5]], {}, "value is"),
        ("FusedInferAttentionScore", [HALF] * 4, {}, "pse_shift is"),
        ("FusedInferAttentionScore", [HALF.astype(np.float32)] * 3, {}, "query must"),
        ("FusedInferAttentionScore", [np.ones((1, 1, 1, 9000), np.float16)] * 3, {}, "depth 9000"),
    ],
)
def test_refusals(op, inputs, attrs, message):
    with pytest.raises(npu.Refused, match=message):
        npu.chip().run(op, *inputs, **attrs)
