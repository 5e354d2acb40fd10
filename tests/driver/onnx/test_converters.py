"""What ONNX's own cases leave out: old and new opsets, functions, control flow and sequences."""

import numpy as np
import pytest

from inference import infer
from onnx_model import Reference, function, graph, message, model, node

F = np.float32
RNG = np.random.default_rng(0)
X = RNG.standard_normal((2, 3, 4), F)


def normal(*shape):
    return RNG.standard_normal(shape, F)


def ints(*values):
    return np.array(values, np.int64)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.fixture
def check(tmp_path):
    """Runs nodes on the input x, and compares the outputs that `expected` names."""

    def run(nodes, expected, weights=None, x=X, **more):
        built = model(nodes, {"x": x}, list(expected), weights, **more)
        for actual, wanted in zip(infer(tmp_path, built, {"x": x}), expected.values(), strict=True):
            assert actual.shape == wanted.shape
            np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)

    return run


V3, V4, SCALE = normal(3), normal(4), normal(3, 1)
ONE_NODE = [
    (1, "Reshape", [], {"shape": [0, -1], "consumed_inputs": [0]}, X.reshape(2, 12)),
    (1, "Cast", [], {"to": "INT32"}, X.astype(np.int32)),
    (1, "Tile", [ints(2), ints(1)], {}, np.tile(X, (1, 2, 1))),
    (1, "Pad", [], {"paddings": [0, 0, 1, 0, 0, 0]}, np.pad(X, [(0, 0), (0, 0), (1, 0)])),
    (1, "Slice", [], {"starts": [1], "ends": [99], "axes": [2]}, X[..., 1:]),
    (1, "TopK", [], {"k": 2}, -np.sort(-X)[..., :2]),
    (6, "Mul", [V3], {"broadcast": 1, "axis": 1}, X * V3[:, None]),
    (6, "PRelu", [V3], {}, np.where(X < 0, X * V3[:, None], X)),
    (7, "PRelu", [V4], {}, np.where(X < 0, X * V4, X)),
    (7, "Upsample", [], {"scales": [1.0, 2.0, 1.0]}, X.repeat(2, 1)),
    (10, "Resize", [np.array([2, 1, 0.6], F)], {}, X.repeat(2, 0)[..., [0, 2]]),
    (11, "Softmax", [], {}, softmax(X.reshape(2, 12)).reshape(X.shape)),
    (13, "Gather", [np.array(-1)], {"axis": 1}, X[:, -1]),
    (18, "ReduceMax", [ints(0, -1)], {"keepdims": 0}, X.max((0, 2))),
    (18, "Pad", [ints(1, 2), None, ints(-2)], {}, np.pad(X, [(0, 0), (1, 2), (0, 0)])),
    (18, "CenterCropPad", [ints(2, 6, 1)], {}, np.pad(X[..., 1:2], [(0, 0), (1, 2), (0, 0)])),
    (22, "GlobalLpPool", [], {"p": 3}, (np.abs(X) ** 3).sum(2, keepdims=True) ** (1 / 3)),
    (23, "RMSNormalization", [SCALE], {}, X / np.sqrt((X * X).mean(2, keepdims=True)) * SCALE),
]


@pytest.mark.parametrize("case", ONE_NODE, ids=lambda case: f"{case[1]}-{case[0]}")
def test_one_node(check, case):
    opset, op_type, operands, attributes, expected = case
    weights = {f"w{i}": array for i, array in enumerate(operands) if array is not None}
    names = ["" if array is None else f"w{i}" for i, array in enumerate(operands)]
    check(
        [node(op_type, ["x", *names], ["y"], **attributes)], {"y": expected}, weights, opset=opset
    )


def test_nodes_out_of_order_and_numbers_in_lists(check):
    listed = message({1: [4], 2: 3, 5: [-1, 2, -128, 127], 8: "w"})
    nodes = [node("Mul", ["x", "wide"], ["y"]), node("Cast", ["w"], ["wide"], to=1)]
    check(nodes, {"y": X * [-1, 2, -128, 127]}, {"w": listed})


def test_functions_pass_attributes_down(check):
    leaky = [node("LeakyRelu", ["a"], ["b"], alpha=Reference("slope"))]
    outer = [node("Leaky", ["p"], ["q"], domain="f", slope=Reference("s"))]
    functions = [
        function("f", "Leaky", leaky, ["a"], ["b"]),
        function("f", "Outer", outer, ["p"], ["q"]),
    ]
    nodes = [
        node("Outer", ["x"], ["y"], domain="f", s=0.5),
        node("Outer", ["x"], ["z"], domain="f"),
    ]
    check(nodes, {"y": np.maximum(X, X / 2), "z": np.maximum(X, X / 100)}, functions=functions)


def test_a_branch_on_a_shape_sees_outer_tensors(check):
    branches = {
        "then_branch": graph([node("Neg", ["r"], ["t"])], [], ["t"]),
        "else_branch": graph([node("Abs", ["r"], ["t"])], [], ["t"]),
    }
    nodes = [
        node("Size", ["x"], ["size"]),
        node("Equal", ["size", "n"], ["same"]),
        node("If", ["same"], ["y"], **branches),
        node("Relu", ["x"], ["r"]),
    ]
    check(nodes, {"y": -np.maximum(X, 0)}, {"n": np.array(24)})


def test_a_loop_stops_on_its_condition_and_collects(check):
    step = [node("Add", ["s", "x"], ["next"]), node("Less", ["i", "last"], ["more"])]
    body = graph(step, ["i", "c", "s"], ["more", "next", "s"])
    sums = np.arange(1, 12).reshape(-1, 1, 1, 1) * X
    weights = {"last": np.array(10), "go": np.array(True)}
    loop = node("Loop", ["", "go", "x"], ["y", "all"], body=body)
    check([loop], {"y": 12 * X, "all": sums}, weights)


def test_a_scan_runs_backwards_along_an_axis(check):
    body = graph([node("Add", ["s", "e"], ["t"])], ["s", "e"], ["t", "t"])
    form = {f"scan_{side}_{k}": [1] for side in ("input", "output") for k in ("axes", "directions")}
    scan = node("Scan", ["zero", "x"], ["y", "all"], body=body, num_scan_inputs=1, **form)
    check([scan], {"y": X.sum(1), "all": X[:, ::-1].cumsum(1)[:, ::-1]}, {"zero": 0 * X[:, 0]})


def test_sequences_inside_a_model(check):
    nodes = [
        node("SplitToSequence", ["x"], ["s"], axis=2, keepdims=0),
        node("SequenceAt", ["s", "one"], ["a"]),
        node("SequenceErase", ["s"], ["t"]),
        node("SequenceInsert", ["t", "a", "zero"], ["u"]),
        node("ConcatFromSequence", ["u"], ["y"], axis=-1, new_axis=1),
    ]
    check(nodes, {"y": X[..., [1, 0, 1, 2]]}, {"one": np.array(1), "zero": np.array(0)})


def lstm_step(x, h, c, w, r, b):
    i, o, f, g = np.split(w @ x + r @ h + b.reshape(2, -1).sum(0), 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def gru_step(x, h, c, w, r, b):
    (xz, xr, xh), (hz, hr, hh) = (np.stack([w @ x, r @ h]) + b.reshape(2, -1)).reshape(2, 3, -1)
    z = sigmoid(xz + hz)
    return (1 - z) * np.tanh(xh + sigmoid(xr + hr) * hh) + z * h, c


@pytest.mark.parametrize(
    ("op_type", "gates", "step", "attributes"),
    [("LSTM", 4, lstm_step, {}), ("GRU", 3, gru_step, {"linear_before_reset": 1})],
)
def test_both_directions_with_short_sequences(check, op_type, gates, step, attributes):
    x, n, lengths = normal(3, 2, 4), 5, np.array([3, 2], np.int32)
    w, r, b = normal(2, gates * n, 4), normal(2, gates * n, n), normal(2, 2 * gates * n)
    first = normal(2, 2, n)
    y, last = np.zeros((3, 2, 2, n)), np.zeros((2, 2, n))
    for d, row in np.ndindex(2, 2):
        h, c = first[d, row], 0
        for t in range(lengths[row])[:: -1 if d else 1]:
            h, c = step(x[t, row], h, c, w[d], r[d], b[d])
            y[t, d, row] = last[d, row] = h
    weights = {"w": w, "r": r, "b": b, "lengths": lengths, "first": first}
    layer = node(op_type, ["x", *weights], ["y", "h"], direction="bidirectional", **attributes)
    check([layer], {"y": y, "h": last}, weights, x)


def test_causal_attention_with_shared_heads(check):
    q, k, v = normal(2, 4, 3, 8), normal(2, 2, 3, 8), normal(2, 2, 3, 5)
    scores = q @ k.repeat(2, 1).swapaxes(2, 3) / np.sqrt(8)
    y = softmax(np.where(np.tri(3), scores, -np.inf)) @ v.repeat(2, 1)
    attention = node("Attention", ["x", "k", "v"], ["y"], is_causal=1)
    check([attention], {"y": y}, {"k": k, "v": v}, q, opset=23)


def test_rotary_embedding_turns_pairs(check):
    x, angles, places = normal(1, 2, 3, 6), normal(9, 3), np.array([[4, 0, 7]])
    y = (x.view(np.complex64) * np.exp(1j * angles[places[0]])).astype(np.complex64).view(F)
    weights = {"cos": np.cos(angles), "sin": np.sin(angles), "places": places}
    rotary = node("RotaryEmbedding", ["x", *weights], ["y"], interleaved=1)
    check([rotary], {"y": y}, weights, x, opset=23)
