"""Elementwise operators against NumPy: their formulas, types and special values."""

import math

import numpy as np
import pytest

import npu

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
SPECIAL = [0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, np.inf, -np.inf, np.nan]
erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def run(op, *inputs, **attrs):
    return npu.chip().run(op, *inputs, **attrs)


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def integers(rng, dtype, shape):
    info = np.iinfo(dtype)
    return rng.integers(info.min, info.max, shape, dtype, endpoint=True)


FUNCTIONS = {
    name: getattr(
        np,
        name.lower().replace("asin", "arcsin").replace("acos", "arccos").replace("atan", "arctan"),
    )
    for name in "Abs Sign Square Sqrt Reciprocal Floor Ceil Trunc Rint Exp Log Expm1 Log1p Sin Cos "
    "Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh".split()
} | {
    "Neg": np.negative,
    "Round": np.rint,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Erf": erf,
    "Erfc": erfc,
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Sigmoid": sigmoid,
    "LogSigmoid": lambda x: -np.logaddexp(0, -x),
    "Softplus": lambda x: np.logaddexp(0, x),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Swish": lambda x: x * sigmoid(x),
    "Mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "HardSwish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "Elu": lambda x: elu(x, 1),
    "Selu": lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772),
    "FastGelu": lambda x: x * sigmoid(1.702 * x),
    "Gelu": lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
    "GeluV2": lambda x: np.where(x == -np.inf, 0, x * erfc(-x / math.sqrt(2)) / 2),
}
LOOSER = {"Erfc": (3e-5, 0), "Gelu": (3e-5, 0), "FastGelu": (3e-5, 0), "GeluV2": (1e-5, 1e-8)}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_function_is_accurate_in_every_float_type(op):
    rng = np.random.default_rng(1)
    top = 6 if op in ("Sin", "Cos", "Tan") else 18
    spread = 10 ** rng.uniform(-18, top, 1000) * rng.choice([-1, 1], 1000)
    x = np.concatenate([SPECIAL, spread, rng.uniform(-1.1, 1.1, 1000), rng.uniform(-12, 12, 1000)])
    rtol, atol = LOOSER.get(op, (2e-6, 0))
    wide = x.astype("f4").astype("f8")
    expected = FUNCTIONS[op](wide).astype("f4")
    np.testing.assert_allclose(run(op, x.astype("f4")), expected, rtol, atol + 1e-36)
    half = x.astype("f2")
    np.testing.assert_allclose(
        run(op, half), FUNCTIONS[op](half.astype("f8")).astype("f2"), 1e-3, 6e-8
    )
    x = x[::10]
    if op != "GeluV2" or np.isfinite(x).all():
        rtol = 1e-7 if op == "Selu" else 1e-12  # attributes are float32
        np.testing.assert_allclose(run(op, x), FUNCTIONS[op](x), rtol, 1e-300)


@pytest.mark.parametrize(
    ("op", "attrs", "formula"),
    [
        ("Exp", {"base": 2.0, "scale": 0.5, "shift": 1.0}, lambda x: 2 ** (x / 2 + 1)),
        ("Log", {"base": 10.0, "shift": 9.0}, lambda x: np.log10(x + 9)),
        ("Power", {"power": 3.0, "scale": 2.0}, lambda x: (2 * x) ** 3),
        ("Adds", {"value": 1.5}, lambda x: x + 1.5),
        ("Muls", {"value": -3.0}, lambda x: x * -3),
        ("Fills", {"value": 7.0}, lambda x: x * 0 + 7),
        ("OnesLike", {}, np.ones_like),
        ("LeakyRelu", {"negative_slope": 0.25}, lambda x: np.maximum(x, x / 4)),
        ("Elu", {"alpha": 2.0}, lambda x: elu(x, 2)),
        ("CeluV2", {"alpha": 2.0}, lambda x: 2 * elu(x / 2, 1)),
        ("HardSigmoid", {"alpha": 0.25}, lambda x: np.clip(x / 4 + 0.5, 0, 1)),
        ("ThresholdedRelu", {"alpha": 2.0}, lambda x: x * (x > 2)),
        ("Shrink", {"lambd": 1.5, "bias": 1.0}, lambda x: (x - np.sign(x)) * (abs(x) > 1.5)),
        ("GeluV2", {"approximate": "tanh"}, FUNCTIONS["Gelu"]),
        ("SwiGlu", {}, lambda x: x[:, :25] * sigmoid(x[:, :25]) * x[:, 25:]),
        ("GLU", {"dim": 0}, lambda x: x[:3] * sigmoid(x[3:])),
    ],
)
def test_attributes(op, attrs, formula):
    x = np.random.default_rng(2).uniform(-4, 4, (6, 50)).astype("f4")
    np.testing.assert_allclose(run(op, x, **attrs), formula(x.astype("f8")), 1e-5, 1e-6)


def truncated_quotient(x, y):
    return (x - np.fmod(x, y)) // y


EXACT = {
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Maximum": np.maximum,
    "Minimum": np.minimum, "Mod": np.fmod, "FloorMod": np.mod, "Equal": np.equal,
    "NotEqual": np.not_equal, "Less": np.less, "LessEqual": np.less_equal, "Greater": np.greater,
    "GreaterEqual": np.greater_equal, "LogicalAnd": np.logical_and, "LogicalOr": np.logical_or,
    "LogicalXor": np.logical_xor,
}  # fmt: skip
INTEGER_ONLY = {
    "Div": truncated_quotient, "FloorDiv": np.floor_divide, "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor,
}  # fmt: skip


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_float_arithmetic_is_exact(dtype):
    rng = np.random.default_rng(3)
    reach = 4 if dtype == "f2" else 30
    values = np.append(SPECIAL, 10 ** rng.uniform(-reach, reach, 30) * rng.choice([-1, 1], 30))
    x, y = values.astype(dtype)[:, None], values.astype(dtype)
    for op, formula in (EXACT | {"RealDiv": np.divide}).items():
        np.testing.assert_array_equal(run(op, x, y), formula(x, y), op)
    for op, formula in {"IsNan": np.isnan, "IsInf": np.isinf, "IsFinite": np.isfinite}.items():
        np.testing.assert_array_equal(run(op, y), formula(y), op)
    np.testing.assert_allclose(run("Atan2", x, y), np.arctan2(x, y), 4 * np.finfo(dtype).eps, 1e-37)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic_wraps(dtype):
    rng = np.random.default_rng(4)
    x, y = integers(rng, dtype, (9, 1)), integers(rng, dtype, 21)
    y[:5] = [0, 1, 7, x[0, 0], x[1, 0] ^ x.dtype.type(1)]
    for op, formula in (EXACT | INTEGER_ONLY).items():
        np.testing.assert_array_equal(run(op, x, y), formula(x, y), op)
    distances = np.arange(8 * x.itemsize + 2).astype(dtype)
    for op, formula in {
        "LeftShift": np.left_shift,
        "RightShift": np.right_shift,
        "Pow": np.power,
    }.items():
        np.testing.assert_array_equal(run(op, x, distances), formula(x, distances), op)
    for op, formula in {
        "Neg": np.negative,
        "Abs": np.abs,
        "Sign": np.sign,
        "Invert": np.invert,
    }.items():
        np.testing.assert_array_equal(run(op, y), formula(y), op)


def test_pow_follows_c():
    values = np.array([*SPECIAL, 10, 1.5, -2.5, 17, -17, 1e-3, 1e10], "f4")
    expected = np.power(values[:, None].astype("f8"), values.astype("f8")).astype("f4")
    result = run("Pow", values[:, None], values)
    np.testing.assert_allclose(result, expected, 3e-5, 1e-37)
    assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()
    bases, exponents = np.arange(-6, 7, dtype="f4")[:, None], np.arange(9)
    np.testing.assert_array_equal(run("Pow", bases, exponents), bases.astype("f8") ** exponents)
    np.testing.assert_array_equal(run("Pow", np.int32([2, 3, 10]), np.float32(3)), [8, 27, 1000])
    np.testing.assert_array_equal(run("Pow", np.int32([1, -1, 2]), np.int32(-3)), [1, -1, 0])
    for exponent in np.float32([0, 2, 3, 0.5, -1, 1.5]):
        np.testing.assert_allclose(run("Pow", bases, npu.const(exponent)), bases**exponent, 1e-6)


@pytest.mark.parametrize("source", [*INTEGERS, "f2", "f4", "f8", "?"])
def test_cast_between_all_types(source):
    x = np.random.default_rng(5).uniform(0, 120, 77).astype(source)
    x[::5] = 0
    for target in [*INTEGERS, "f2", "f4", "f8", "?"]:
        result = run("Cast", x, dst_type=npu.type_id(target))
        assert result.dtype == target
        np.testing.assert_array_equal(result, x.astype(target))


def test_cast_clamps_floats_and_wraps_integers():
    to_int8 = {"dst_type": npu.type_id("i1")}
    assert run("Cast", np.float32([-1.9, 300, -300, np.nan]), **to_int8).tolist() == [
        -1,
        127,
        -128,
        0,
    ]
    assert run("Cast", np.int32([300, -129]), **to_int8).tolist() == [44, 127]


def test_bfloat16_rounds_once_and_mixes_with_float32():
    x, y = np.random.default_rng(6).normal(size=(2, 300)).astype("f4")
    a, b = npu.to_bf16(x), npu.to_bf16(y)
    assert (run("Mul", a, b) == npu.to_bf16(npu.from_bf16(a) * npu.from_bf16(b))).all()
    np.testing.assert_array_equal(run("Add", x, b), x + npu.from_bf16(b))
    with pytest.raises(npu.Refused, match="bfloat16"):
        npu.chip(npu.COUPLED).run("Add", a, b)


def test_operators_of_several_inputs():
    rng = np.random.default_rng(7)
    many = rng.integers(-9, 9, (40, 2, 3, 5)).astype("f4")
    x, y, z, row, channel = *many[:3], many[3, 0, 0], many[4, 0, :, 0]
    by_channel = channel[:, None]
    for result, expected in [
        (run("AddN", *many), many.sum(0)),
        (run("MaxN", x, row, z), np.maximum(np.maximum(x, row), z)),
        (run("MinN", x), x),
        (run("SelectV2", x > 0, row, z), np.where(x > 0, row, z)),
        (run("Select", x > 0, y.astype("i8"), np.int64(-3)), np.where(x > 0, y, -3)),
        (run("MaskedFill", x, row > 0, np.float32(-np.inf)), np.where(row > 0, -np.inf, x)),
        (run("ClipByValue", x, np.float32(-2), np.float32(3)), np.clip(x, -2, 3)),
        (run("ClipByValue", x, None, row), np.minimum(x, row)),
        (run("BiasAdd", x, row), x + row),
        (run("BiasAdd", x, channel, data_format="NCHW"), x + by_channel),
        (run("PRelu", x, channel), np.where(x < 0, x * by_channel, x)),
        (run("Axpy", x, y, alpha=0.5), x + y / 2),
        (run("Addcmul", x, y, z, np.float32(2)), x + 2 * y * z),
        (run("Lerp", x, y, z), x + (y - x) * z),
        (run("SquaredDifference", x, y), (x - y) ** 2),
        (run("DivNoNan", x, y), np.where(y == 0, 0, x / y)),
        (run("LogicalNot", x > 0), x <= 0),
    ]:
        np.testing.assert_array_equal(result, expected)


def test_quantisation():
    x = np.random.default_rng(8).normal(0, 40, (2, 3, 50)).astype("f4")
    scale, zero = np.float32([0.5, 2, 0.1]), np.int8([3, -20, 0])
    q = run("QuantizeLinear", x, scale, zero)
    np.testing.assert_array_equal(
        q, np.clip(np.rint(x / scale[:, None]) + zero[:, None], -128, 127)
    )
    expected = (q.astype("f4") - zero[:, None]) * scale[:, None]
    np.testing.assert_array_equal(run("DequantizeLinear", q, scale, zero), expected)
    q, scale, zero = run("DynamicQuantizeLinear", x, out=[None] * 3)
    assert (scale, zero) == (np.ptp(x) / np.float32(255), np.rint(-x.min() / scale))
    np.testing.assert_array_equal(q, np.clip(np.rint(x / scale) + zero, 0, 255))


@pytest.mark.parametrize(
    ("mode", "rounded"),
    [("Round", np.rint), ("Floor", np.floor), ("Ceil", np.ceil), ("Trunc", np.trunc)],
)
def test_quantisation_by_attributes(mode, rounded):
    x = np.arange(-700, 700, dtype=np.float16)
    q = run("AscendQuant", x, scale=0.5, sqrt_mode=1, offset=-3.0, round_mode=mode)
    assert q.dtype == np.int8
    np.testing.assert_array_equal(q, np.clip(rounded(x / 4 - 3), -128, 127))
    back = run("AscendAntiQuant", q, scale=4.0, offset=3.0, dtype=npu.type_id(np.float16))
    assert back.dtype == np.float16
    np.testing.assert_array_equal(back, (q + 3.0) * 4)


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("AscendQuant", {"round_mode": "Hybrid"}),
        ("AscendQuant", {"dst_type": 29}),
        ("Round", {"decimals": 2}),
    ],
)
def test_attributes_that_would_change_the_result_are_not_ignored(op, attrs):
    with pytest.raises(npu.Refused, match=next(iter(attrs))):
        run(op, np.float32([1.234]), **attrs)


def test_saturating_chip_keeps_functions_right_at_the_extremes():
    chip, x = npu.chip(npu.COUPLED), np.float16([-60000, -20, 0, 20, 60000])
    for op in [
        "Sigmoid",
        "Tanh",
        "Gelu",
        "GeluV2",
        "Erf",
        "Softplus",
        "Mish",
        "Atan",
        "Asinh",
        "Elu",
    ]:
        np.testing.assert_allclose(chip.run(op, x), FUNCTIONS[op](x.astype("f8")), 1e-3, 1e-7)
    assert chip.run("Add", x, x).tolist() == [-65504, -40, 0, 40, 65504]
    assert chip.run("Pow", np.float16([0, 0, -2]), np.float16([0, 1.5, 3])).tolist() == [1, 0, -8]
    assert chip.run("IsInf", np.float16([np.inf, 65504])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "cause"),
    [
        ("Add", [np.ones((2, 3)), np.ones(2)], {}, r"\[2, 3\]"),
        ("Add", [np.ones(2), np.ones(2, "i4")], {}, "types differ"),
        ("Add", [np.ones(2)], {}, "needs 2 inputs"),
        ("Add", [np.ones(2), np.ones(2)], {"out": ("f8", [3])}, "output 0 must be"),
        ("Exp", [np.ones(2, "i4")], {}, "cannot be int32"),
        ("Cast", [np.ones(2)], {"dst_type": 99}, "dst_type"),
        ("GeluV2", [np.ones(2)], {"approximate": "fast"}, "approximate"),
        ("FusedElementwise", [np.ones(2)], {"steps": 1}, "step 0"),
    ],
)
def test_wrong_calls_are_refused_with_the_cause(op, inputs, attrs, cause):
    with pytest.raises(npu.Refused, match=cause):
        run(op, *inputs, **attrs)
