"""`import ngraph`: every operator against NumPy, and the runtime around them."""

import itertools
import json
import math
import operator
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

import ngraph as ng
import onnx_model
from ngraph.exceptions import NgraphError, NgraphTypeError, UserInputError
from ngraph.impl.op import Quantize

RANDOM = np.random.default_rng(0)
CPU = ng.runtime("CPU")
Mode = Quantize.RoundMode


def reals(*shape):
    return np.asarray(RANDOM.uniform(-1, 1, shape), np.float32)


def whole(dtype, *shape, high=100):
    return RANDOM.integers(0, high, shape).astype(dtype)


def f32(value):
    return np.array(value, np.float32)


def windows(x, size, strides=1, dilations=1, below=0, above=0, gaps=1, fill=0):
    """[N, C, H', W', kh, kw], taken one window at a time."""
    strides, dilations, below, above, gaps = (
        np.broadcast_to(each, 2) for each in (strides, dilations, below, above, gaps)
    )
    spread = np.full((*x.shape[:2], *((np.array(x.shape[2:]) - 1) * gaps + 1)), fill, float)
    spread[:, :, :: gaps[0], :: gaps[1]] = x
    padded = np.pad(spread, [(0, 0), (0, 0), *zip(below, above)], constant_values=fill)
    span = (np.array(size) - 1) * dilations + 1
    views = np.lib.stride_tricks.sliding_window_view(padded, span, (2, 3))
    return views[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]


def convolve(x, w, *geometry):
    return np.einsum("nchwij,ocij->nohw", windows(x, w.shape[2:], *geometry), w)


def convolve_back(shape, w, delta, *geometry):
    """The convolution is linear, so its gradient is its answer to each unit image."""
    units = np.eye(math.prod(shape)).reshape(-1, *shape)
    return np.reshape([(convolve(unit, w, *geometry) * delta).sum() for unit in units], shape)


def replaced(x, where, part):
    x = x.copy()
    x[where] = part
    return x


def half_away(x):
    return np.trunc(x + np.copysign(0.5, x))


X, Y, ROW = reals(2, 3, 4), reals(2, 3, 4), reals(4)
POSITIVE, STEPS = abs(X) + 0.5, whole(np.int32, 2, 3, 4, high=3)
IMAGE, FILTERS, DEEP = reals(2, 3, 5, 6), reals(4, 3, 2, 3), reals(1, 8, 2, 3)
GEOMETRY = ([2, 3], [2, 1], [1, 0], [2, 3], [1, 2])
DELTA = reals(*convolve(IMAGE[:1], FILTERS, *GEOMETRY).shape)
GAMMA, BETA, MEAN, VARIANCE = (abs(reals(3)) + 0.5 for _ in range(4))
A, B, C = reals(4, 3), reals(5, 4), reals(5)
BYTES, KERNEL, FACTOR = whole("u1", 1, 2, 4, 4), whole("i1", 3, 2, 2, 3), whole("i1", 4, 4, 2)
TIES = f32([-2.5, -1.5, -0.75, 0.25, 1.5, 2.5])
SCALES = [f32(0.5), np.array(3, "u1"), f32(0.25), np.array(-2, "i1"), f32(64), np.array(7, "u1")]


def channels(vector):
    return vector[:, None]


def normalised(mean, variance):
    return (X - channels(mean)) / channels(np.sqrt(variance + 0.01)) * channels(GAMMA) + channels(
        BETA
    )


def requantized(sums):
    return np.clip(half_away(sums / 512) + 7, 0, 255).astype(np.uint8)


UNARY = {"acos": np.arccos, "asin": np.arcsin, "atan": np.arctan, "ceiling": np.ceil}
UNARY |= {n: getattr(np, n) for n in "absolute cos cosh exp floor negative sign".split()}
UNARY |= {n: getattr(np, n) for n in "sin sinh tan tanh".split()}
BINARY = {n: getattr(np, n) for n in "add subtract multiply divide minimum maximum".split()}
COMPARING = {"greater_eq": np.greater_equal, "less_eq": np.less_equal}
COMPARING |= {n: getattr(np, n) for n in "equal not_equal greater less".split()}
COMPARING |= {"logical_and": np.logical_and, "logical_or": np.logical_or}
ROUNDED = {
    Mode.ROUND_NEAREST_TOWARD_INFINITY: [-3, -2, -1, 0, 2, 3],
    Mode.ROUND_NEAREST_TOWARD_ZERO: [-2, -1, -1, 0, 1, 2],
    Mode.ROUND_NEAREST_UPWARD: [-2, -1, -1, 0, 2, 3],
    Mode.ROUND_NEAREST_DOWNWARD: [-3, -2, -1, 0, 1, 2],
    Mode.ROUND_NEAREST_TOWARD_EVEN: [-2, -2, -1, 0, 2, 2],
    Mode.ROUND_TOWARD_INFINITY: [-3, -2, -1, 1, 2, 3],
    Mode.ROUND_TOWARD_ZERO: [-2, -1, 0, 0, 1, 2],
    Mode.ROUND_UP: [-2, -1, 0, 1, 2, 3],
    Mode.ROUND_DOWN: [-3, -2, -1, 0, 1, 2],
}

# The operator, its arguments, and its result or a list of them. Arrays become parameters.
CASES = [
    *((name, [X], function(X)) for name, function in UNARY.items()),
    *((name, [X, ROW], function(X, ROW)) for name, function in BINARY.items()),
    *((name, [STEPS, STEPS[1]], f(STEPS, STEPS[1])) for name, f in COMPARING.items()),
    *((n, [X, [0, 2]], getattr(np, n)(X, (0, 2))) for n in ("sum", "prod", "max", "min")),
    *((n, [X, 1], getattr(np, n)(X, 1).astype(np.int32)) for n in ("argmax", "argmin")),
    *(
        ("quantize", [2 * TIES, f32(2), np.array(1, "i1"), "i1", [], mode], np.int8(steps) + 1)
        for mode, steps in ROUNDED.items()
    ),
    ("sum", [STEPS], STEPS.sum(dtype=np.int32)),
    ("sum", [X, []], X),
    ("log", [POSITIVE], np.log(POSITIVE)),
    ("sqrt", [POSITIVE], np.sqrt(POSITIVE)),
    ("sqrt", [np.int32([9, 17])], np.int32([3, 4])),
    ("relu", [X], np.maximum(X, 0)),
    ("gelu", [X], X * (1 + np.vectorize(math.erf)(X / 2**0.5)) / 2),
    ("elu", [X, 2], np.where(X < 0, 2 * np.expm1(X), X)),
    ("hard_sigmoid", [X, 2, 0.25], np.clip(2 * X + 0.25, 0, 1)),
    ("prelu", [X, ROW], np.where(X < 0, X * ROW, X)),
    ("prelu", [X, GAMMA], np.where(X < 0, X * channels(GAMMA), X)),
    ("logical_not", [X > 0], X <= 0),
    ("power", [POSITIVE, Y], POSITIVE**Y),
    ("divide", [np.int32([7, -7]), 2], np.int32([3, -4])),
    ("squared_difference", [X, ROW], (X - ROW) ** 2),
    ("scale_shift", [X, ROW, Y], X * ROW + Y),
    ("clamp", [X, -0.5, 0.25], np.clip(X, -0.5, 0.25)),
    ("clamp", [STEPS, 0.5, math.inf], np.maximum(STEPS, 1)),
    ("convert", [X * 9, np.int16], (X * 9).astype(np.int16)),
    ("select", [X > 0, Y, 2], np.where(X > 0, Y, 2)),
    ("reshape", [X, [4, 6], [2, 0, 1]], X.transpose(2, 0, 1).reshape(4, 6)),
    ("broadcast", [ROW, [2, 4, 3], {0, 2}], np.broadcast_to(ROW[:, None], (2, 4, 3))),
    ("broadcast_to", [ROW, [4, 2], 0], np.stack([ROW, ROW], 1)),
    ("squeeze", [X[:1, :1], [1]], X[:1, 0]),
    ("unsqueeze", [X, [0, 4]], X[None, ..., None]),
    ("slice", [X, [1, 0, 1], [2, 3, 4], [1, 2, 2]], X[1:, ::2, 1::2]),
    ("replace_slice", [ROW, f32([8, 9]), [1], [4], [2]], replaced(ROW, np.s_[1::2], [8, 9])),
    ("reverse", [X, [0, 2]], X[::-1, :, ::-1]),
    ("concat", [[X, Y[:, :1]], 1], np.concatenate([X, Y[:, :1]], 1)),
    ("pad", [ROW, f32(7), [1], [2], [1]], replaced(np.full(10, 7.0), np.s_[1:8:2], ROW)),
    ("one_hot", [STEPS[0], [3, 5, 4], 1], np.eye(5, dtype="i4")[STEPS[0]].transpose(0, 2, 1)),
    ("shuffle_channels", [DEEP, 1, 2], DEEP[:, [0, 4, 1, 5, 2, 6, 3, 7]]),
    (
        "space_to_depth",
        [X[:, :2], 2],
        np.concatenate([X[None, :, i : i + 1, j::2] for i in (0, 1) for j in (0, 1)], 1),
    ),
    (
        "depth_to_space",
        [DEEP, 2],
        np.einsum("ijchw->chiwj", DEEP.reshape(2, 2, 2, 2, 3)).reshape(1, 2, 4, 6),
    ),
    ("topk", [X, 2, 1], [np.argsort(-X, 1)[:, :2].astype("i4"), -np.sort(-X, 1)[:, :2]]),
    ("softmax", [X, {0, 2}], np.exp(X) / np.exp(X).sum((0, 2), keepdims=True)),
    ("batch_norm", [0.01, GAMMA, BETA, X, MEAN, VARIANCE], normalised(MEAN, VARIANCE)),
    (
        "batch_norm",
        [0.01, GAMMA, BETA, X],
        [normalised(X.mean((0, 2)), X.var((0, 2))), X.mean((0, 2)), X.var((0, 2))],
    ),
    (
        "lrn",
        [DEEP, 6, 0.75, 2, 3],
        DEEP
        / (2 + 2 * np.stack([(DEEP[:, max(c - 1, 0) : c + 2] ** 2).sum(1) for c in range(8)], 1))
        ** 0.75,
    ),
    ("grn", [IMAGE, 0.1], IMAGE / np.sqrt((IMAGE**2).sum(1, keepdims=True) + 0.1)),
    (
        "mvn",
        [X, [1, 2], True, 0.1],
        (X - X.mean((1, 2), keepdims=True)) / (X.std((1, 2), keepdims=True) + 0.1),
    ),
    ("mvn", [X, [0], False, 0.1], X - X.mean(0)),
    ("dot", [X, A], X @ A),
    ("dot", [X, Y.transpose(1, 2, 0), 2], np.einsum("aij,bij->ab", X, Y)),
    ("dot", [f32(2), X], 2 * X),
    ("dot", [STEPS, STEPS[0, 0]], STEPS @ STEPS[0, 0]),
    ("gemm", [A, B, C, 2, 0.5, True, True], 2 * A.T @ B.T + 0.5 * C),
    ("convolution", [IMAGE, FILTERS], convolve(IMAGE, FILTERS)),
    ("convolution", [IMAGE, FILTERS, *GEOMETRY], convolve(IMAGE, FILTERS, *GEOMETRY)),
    (
        "convolution_backprop_data",
        [[1, 3, 5, 6], FILTERS, DELTA, *GEOMETRY],
        convolve_back((1, 3, 5, 6), FILTERS, DELTA, *GEOMETRY),
    ),
    (
        "max_pool",
        [IMAGE, [2, 3], [2, 1], [1, 0], [0, 2]],
        windows(IMAGE, [2, 3], [2, 1], 1, [0, 2], [1, 0], fill=-9).max((4, 5)),
    ),
    (
        "avg_pool",
        [IMAGE, [2, 3], [2, 1], [1, 0], [0, 2]],
        np.nanmean(windows(IMAGE, [2, 3], [2, 1], 1, [1, 0], [0, 2], fill=np.nan), (4, 5)),
    ),
    (
        "avg_pool",
        [IMAGE, [2, 2], None, [1, 1], None, True],
        windows(IMAGE, [2, 2], below=1).mean((4, 5)),
    ),
    (
        "quantize",
        [f32([[4, 900], [-9, 6]]), f32([2, 3]), np.uint8([1, 0]), "u1", [0], Mode.ROUND_UP],
        np.uint8([[3, 255], [0, 2]]),
    ),
    (
        "dequantize",
        [STEPS, GAMMA, np.int32([0, 1, 2]), np.float32, [1]],
        (STEPS - channels(np.arange(3))) * channels(GAMMA),
    ),
    ("fake_quantize", [TIES, -2, 2, 10, 18, 5], f32([10, 12, 12, 14, 18, 18])),
    (
        "quantized_dot",
        [BYTES, FACTOR, 2, *SCALES, "u1", [], [], []],
        requantized(np.tensordot(BYTES - 3.0, FACTOR + 2.0)),
    ),
    (
        "quantized_convolution",
        [BYTES, KERNEL, *GEOMETRY, *SCALES, "u1", [], [], []],
        requantized(convolve(BYTES - 3.0, KERNEL + 2.0, *GEOMETRY)),
    ),
]


def test_every_operator_has_a_case():
    others = {"parameter", "constant", "get_output_element"}
    assert {case[0] for case in CASES} | others == set(ng.ops.__all__)
    assert len(ng.ops.__all__) == 83
    assert (ng.abs, ng.ceil) == (ng.absolute, ng.ceiling)


@pytest.mark.parametrize("name, arguments, expected", CASES, ids=[case[0] for case in CASES])
def test_operator(name, arguments, expected):
    parameters, values = [], []

    def operand(given):
        if isinstance(given, list):
            return [operand(item) for item in given]
        if not isinstance(given, np.ndarray):
            return given
        values.append(given)
        parameters.append(ng.parameter(given.shape, given.dtype))
        return parameters[-1]

    model = getattr(ng, name)(*operand(arguments), name="tested")
    assert model.name == "tested"
    results = CPU.computation(model, *parameters)(*values)
    wanted = expected if isinstance(expected, list) else [expected]
    for result, want in zip(results, wanted, strict=True):
        assert result.shape == want.shape
        assert result.dtype == (np.float32 if want.dtype.kind == "f" else want.dtype)
        np.testing.assert_allclose(result.astype(float), want.astype(float), rtol=1e-5, atol=2e-6)


@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split())
def test_the_classic_example(dtype):
    a, b, c = (ng.parameter(shape=[2, 2], name=name, dtype=dtype) for name in "ABC")
    values = np.arange(12, dtype=dtype).reshape(3, 2, 2)
    [result] = CPU.computation((a + b) * c, a, b, c)(*values)
    assert result.dtype == dtype and result.tolist() == [[32, 54], [80, 110]]


def test_what_prints():
    a = ng.parameter([2, 2], name="A")
    model = a * a
    computation = CPU.computation(model, a)
    assert str(a) == "<Parameter: 'A' ([2, 2], float)>"
    assert model.name.startswith("Multiply_")
    assert str(model) == f"<Multiply: '{model.name}' ([2, 2])>"
    assert str(CPU) == "<Runtime: Backend='CPU'>"
    assert str(computation) == f"<Computation: {model.name}(A)>"
    result = computation([[1, 2], [3, 4]])
    assert isinstance(result, list) and len(result) == 1
    assert str(result) == f"{result}" == "[[ 1.  4.]\n [ 9. 16.]]"
    assert np.array(result).shape == (2, 2)
    assert float(CPU.computation(ng.sum(a), a)(2)) == 8


@pytest.mark.parametrize("name", "add sub mul truediv pow lt le gt ge eq ne".split())
def test_python_operators(name):
    apply, x = getattr(operator, name), ng.parameter([3])
    values, others = f32([1, 2, 3]), f32([3, 2, 1])
    results = CPU.computation([apply(x, 2), apply(2, x), apply(others, x), -x], x)(values)
    expected = [apply(values, 2), apply(2, values), apply(others, values), -values]
    np.testing.assert_allclose(np.array(results), np.array(expected), rtol=1e-4)


def test_constants_are_copies_and_outputs_can_be_picked():
    data = np.array([[5, 1, 3]], ">i4")
    node = ng.constant(data)
    data[:] = 0
    assert node.get_data().tolist() == [[5, 1, 3]] and node.get_element_type() == ng.impl.Type.i32
    both = ng.topk(node, 2, cmax=False)
    assert CPU.computation(ng.get_output_element(both, 1))()[0].tolist() == [[1, 3]]


def test_inputs_of_other_layouts_and_types(caplog):
    x = ng.parameter([4, 3], name="x")
    computation = CPU.computation(x + 0, x)
    for given in (np.asfortranarray(A), A.astype(">f4"), A[::-1].copy()[::-1]):
        assert np.array_equal(computation(given)[0], A)
    assert not caplog.text
    assert np.array_equal(computation(A.astype(float))[0], A)
    assert "float64 value of x" in caplog.text


def test_a_chain_deeper_than_pythons_stack():
    x = ng.parameter([2])
    *_, last = itertools.accumulate(range(1200), lambda node, _: -node, initial=x)
    assert CPU.computation(last, x)([1, 2])[0].tolist() == [1, 2]


P, Q = ng.parameter([2, 3], name="P"), ng.parameter([4], np.int32, name="Q")


@pytest.mark.parametrize(
    "attempt, kind, cause",
    [
        (lambda: CPU.computation(-P, P)(np.ones((3, 2))), UserInputError, "P has the shape [2, 3]"),
        (lambda: CPU.computation(-P, P)(), UserInputError, "given 0 values"),
        (lambda: CPU.computation(-P, P)("text"), UserInputError, "P takes numbers"),
        (lambda: CPU.computation(-P), UserInputError, "depends on P"),
        (lambda: CPU.computation(P, -P), UserInputError, "must be parameters"),
        (lambda: ng.runtime("GPU"), UserInputError, "NPU, CPU, INTERPRETER"),
        (lambda: ng.runtime("NPU", colour="red"), UserInputError, "colour"),
        (lambda: ng.parameter([2], np.complex64), NgraphTypeError, "complex64"),
        (lambda: ng.parameter([2, -1]), UserInputError, "-1"),
        (lambda: ng.parameter([1] * 9), UserInputError, "more than 8"),
        (lambda: P + Q, NgraphTypeError, "Add: the types"),
        (lambda: P + ng.parameter([4]), UserInputError, "[4]"),
        (lambda: ng.dot(P, P), UserInputError, "do not share 1 axes"),
        (lambda: ng.slice(P, [0, 0], [2, 4]), UserInputError, "no slice of [2, 3]"),
        (lambda: ng.sum(P, [2]), UserInputError, "lacks the axes [2]"),
        (lambda: ng.topk(P, 1) + 1, UserInputError, "get_output_element"),
        (lambda: ng.import_onnx(b"\x3a\x7f"), NgraphError, "model.onnx"),
    ],
)
def test_refusals(attempt, kind, cause):
    with pytest.raises(kind) as caught:
        attempt()
    assert cause in str(caught.value)


def test_serialize():
    [function] = json.loads(CPU.computation(ng.sum(P * 2, {1}), P).serialize(2))
    ops = function["ops"]
    assert [op["op"] for op in ops] == ["Parameter", "Constant", "Multiply", "Sum"]
    assert ops[2]["inputs"] == [ops[0]["name"], ops[1]["name"]]
    assert [op["attributes"] for op in ops[1::2]] == [{"value": 2}, {"reduction_axes": [1]}]


def test_import_onnx(tmp_path):
    nodes = [onnx_model.node("MatMul", ["x", "w"], ["y"]), onnx_model.node("Relu", ["y"], ["z"])]
    content = onnx_model.model(nodes, {"x": (np.float32, ["n", 4])}, ["z", "y"], {"w": A})
    (tmp_path / "m.onnx").write_bytes(content)
    for source in (tmp_path / "m.onnx", content):
        function = ng.import_onnx(source, {"x": [5, 4]})
        assert [(p.name, p.shape) for p in function.get_parameters()] == [("x", [5, 4])]
        results = CPU.computation(function)(B)
        np.testing.assert_allclose(results, [np.maximum(B @ A, 0), B @ A], atol=1e-6)


def test_only_the_npu_keeps_time():
    def latency(backend, **options):
        x = ng.parameter([256, 256])
        computation = ng.runtime(backend, **options).computation(ng.dot(x, x), x)
        assert np.all(computation(1)[0] == 256)
        return computation.latency_ns

    assert latency("CPU") == latency("INTERPRETER") == 0
    assert 0 < latency("NPU") < latency("NPU", soc="Ascend310")


def test_a_graph_costs_the_host_one_launch():
    x = y = ng.parameter([64])
    for _ in range(8):
        y = ng.softmax(y, [0])
    computation = ng.runtime("NPU", set="host_launch_ns=1000000").computation(y, x)
    computation(1)
    assert 1_000_000 <= computation.latency_ns < 2_000_000


def test_traces_name_the_nodes(tmp_path):
    script = """import ngraph as ng
x = ng.parameter([64])
ng.runtime("NPU").computation(ng.softmax(x, [0], name="shares"), x)(1)"""
    env = {**os.environ, "ACLSIM_TRACE": str(tmp_path / "t.db")}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    trace = sqlite3.connect(tmp_path / "t.db")
    assert set(trace.execute("SELECT name, duration_ns > 0 FROM kernels")) == {("shares", 1)}
    trace.close()
