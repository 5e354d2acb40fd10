"""Every aclnn operator against NumPy, on packed and on strided views; and what each one refuses."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from driver.aclnn import every_operator as every
from driver.aclnn.every_operator import CASES, Out, f16, f32, half, row, whole, x, y
from driver.aclnn.two_phase import INT4, Tensor, check, lib, run
from npu import Refused

NULLPTR, INVALID = 161001, 161002
INCLUDE = Path(os.environ["ASCEND_HOME_PATH"]) / "include"
HEADERS = sorted((INCLUDE / "aclnnop").glob("*.h"))
DECLARED = {
    name: [re.search(r"\w+$", parameter)[0] for parameter in parameters.split(",")]
    for header in HEADERS
    for name, parameters in re.findall(
        r"aclnn(\w+)GetWorkspaceSize\((.*?)\)", header.read_text(), re.S
    )
}
FIRST_CASES = dict(reversed(CASES))


def placed(value, lay_out):
    if isinstance(value, Out):
        blank = np.ones(value.expected.shape, value.dtype)
        return lay_out(blank if value.before is None else value.before)
    if isinstance(value, tuple):
        return tuple(map(lay_out, value))
    return lay_out(value) if isinstance(value, np.ndarray) else value


def assert_close(actual, expected):
    tolerance = {"e": 4e-3, "f": 1e-5}.get(actual.dtype.char)
    if tolerance:
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("lay_out", [Tensor.packed, Tensor.scattered], ids=["packed", "strided"])
@pytest.mark.parametrize(("name", "values"), CASES, ids=[name for name, _ in CASES])
def test_agrees_with_numpy_and_writes_nothing_else(name, values, lay_out, capfd):
    arguments = [placed(value, lay_out) for value in values]
    tensors = [(v, t, t.base.copy()) for v, t in zip(values, arguments) if isinstance(t, Tensor)]
    run(name, *arguments)
    assert "aclsim:" not in capfd.readouterr().err
    for value, tensor, before in tensors:
        if isinstance(value, Out):
            assert_close(tensor.view, value.expected)
            tensor.view[...] = placed(value, lay_out).view
        assert (tensor.base == before).all()


def test_every_declared_operator_has_a_case():
    assert set(DECLARED) == set(FIRST_CASES)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_headers_compile(language):
    source = "".join(f"#include <aclnnop/{header.name}>\n" for header in HEADERS)
    source += "aclrtStream stream; aclDataType type; aclFormat format; int ok = ACLNN_SUCCESS;\n"
    source += "int f(const aclTensor *t) { return aclnnReluGetWorkspaceSize(t, t, 0, 0); }\n"
    command = ["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{INCLUDE}", "-x", language]
    subprocess.run([*command, "-"], input=source, text=True, check=True)


@pytest.mark.parametrize("along_k", [True, False])
def test_packed_int4_weights(along_k):
    lines = every.weights.T if along_k else every.weights
    nibbles = (lines[:, ::2] & 15 | lines[:, 1::2] << 4).astype(np.int8)
    strides = [1, 64] if along_k else [18, 1]
    weight = Tensor.packed(nibbles, dims=(64, 18), dtype=INT4, strides=strides, offset=16)
    out = Tensor.packed(np.zeros((3, 18), f16))
    run("WeightQuantBatchMatmulV2", every.tokens, weight, every.scales, *[None] * 4, 32, out)
    assert_close(out.view, every.dequantised)


OVERLAPS = {
    "transposed": ("InplaceAdd", lambda a: (a, a.T), [f32(1)], lambda a: a + a.T),
    "shifted": ("InplaceCopy", lambda a: (a[1:], a[:-1]), [], lambda a: a[:-1]),
    "broadcast": ("InplaceMul", lambda a: (a, a[0]), [], lambda a: a * a[0]),
    "same": ("InplaceMul", lambda a: (a, a), [], lambda a: a * a),
}


@pytest.mark.parametrize(("name", "views", "rest", "function"), OVERLAPS.values(), ids=OVERLAPS)
def test_an_input_that_the_output_overlaps_is_read_first(name, views, rest, function):
    before = every.normal(300, 300)
    memory = Tensor.packed(before)
    target, source = (Tensor(memory.base, view) for view in views(memory.view))
    run(name, target, source, *rest)
    assert_close(target.view, function(before))


def test_the_output_may_be_an_input():
    before = every.normal(40, 40)
    a = Tensor.packed(before)
    run("Mm", a, a, a, 0)
    assert_close(a.view, before.astype(float) @ before)
    for shape in (70, 300), (1, 70000):
        before = every.normal(*shape)
        a, gamma = Tensor.packed(before), np.ones(shape[1], f32)
        run("RmsNorm", a, gamma, 0.01, a, None)
        run("Softmax", a, -1, a)
        np.testing.assert_allclose(a.view, every.softmax(before * every.rstd(before)), rtol=1e-4)


def test_a_dump_holds_a_calls_strided_tensors(tmp_path):
    config = tmp_path / "dump.json"
    settings = {"dump_path": str(tmp_path), "dump_mode": "all", "dump_op_switch": "on"}
    config.write_text(json.dumps({"dump": settings}))
    check(lib.aclmdlInitDump())
    try:
        check(lib.aclmdlSetDump(bytes(config)))
        run("Mul", Tensor.scattered(x), Tensor.scattered(row), Tensor.scattered(y))
        run("InplaceMuls", Tensor.scattered(half), f32(2))
    finally:
        check(lib.aclmdlFinalizeDump())
    (index,) = tmp_path.glob("*/index.jsonl")
    lines = [json.loads(line) for line in index.read_text().splitlines()[1:]]
    dumped = [np.load(index.parent / line["file"]) for line in lines]
    for actual, expected in zip(dumped, [x, row, x * row, half, half * 2], strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


# ---- Bad input ----


def refusal(name, *arguments):
    with pytest.raises(Refused) as caught:
        run(name, *arguments)
    return caught.value.code, str(caught.value)


@pytest.mark.parametrize("name", FIRST_CASES)
def test_a_bad_tensor_is_refused_by_name(name):
    good = [placed(value, Tensor.packed) for value in FIRST_CASES[name]]
    at = next(i for i, value in enumerate(good) if isinstance(value, Tensor))
    view = good[at].view
    for bad, expected in [
        (None, NULLPTR),
        (Tensor.packed(view, offset=1 << 20), INVALID),
        (Tensor.packed(view, dtype=13), INVALID),
        (Tensor.packed(view, dtype=INT4), INVALID),
    ]:
        code, message = refusal(name, *good[:at], bad, *good[at + 1 :])
        assert code == expected and re.search(rf"\b{DECLARED[name][at]}\b", message), message


@pytest.mark.parametrize(
    "name", [name for name in FIRST_CASES if not re.match("Inplace|TransM", name)]
)
def test_an_output_of_the_wrong_shape_is_refused_by_name(name):
    values = FIRST_CASES[name]
    at = next(i for i, value in enumerate(values) if isinstance(value, Out))
    *leading, last = values[at].expected.shape
    for shape in [(*leading, last + 1), (1, *leading, last)][: 1 if name == "Arange" else 2]:
        arguments = [placed(value, Tensor.packed) for value in values]
        arguments[at] = np.zeros(shape, values[at].dtype)
        code, message = refusal(name, *arguments)
        assert code == INVALID and re.search(rf"\b{DECLARED[name][at]}\b", message), message


attended = every.query, every.key, every.value, every.query
MISTAKES = [
    (NULLPTR, "alpha is NULL", "Add", x, y, None, x),
    (NULLPTR, "dims is NULL", "Permute", x, None, x),
    (NULLPTR, "clipValueMin and clipValueMax", "Clamp", x, None, None, x),
    (NULLPTR, "the data of self is NULL", "Abs", Tensor.packed(x, data=None), x),
    (INVALID, "other is float32 [19]", "Mul", x, row[1:], x),
    (INVALID, "out is int32, which cannot hold", "Mul", whole, x, whole),
    (INVALID, "out cannot be int4", "Mul", x, y, Tensor.packed(x, dtype=INT4)),
    (INVALID, "out must be float32", "Abs", x, half),
    (INVALID, "out must be float16", "Cast", x, 1, x),
    (INVALID, "self cannot be int32", "Gelu", whole, whole),
    (INVALID, "selfRef must have the shape [2, 3, 20]", "InplaceMul", row, x),
    (INVALID, "src is [2, 3, 20], which does not broadcast", "InplaceCopy", row, x),
    (INVALID, "self has a stride of -1", "Abs", Tensor.packed(row, strides=[-1]), row),
    (INVALID, "self has an offset of -1", "Abs", Tensor.packed(row, offset=-1), row),
    (INVALID, "out has a stride of 0", "Abs", row, Tensor.packed(row, strides=[0])),
    (INVALID, "out has a stride of 0", "Muls", half[0, 0], f32(2), Tensor.packed(row, strides=[0])),
    (INVALID, "self must have rank 2", "Mm", x, every.matrix, x, 0),
    (INVALID, "mat2 is float32 [3, 20]", "Mm", x[0], x[0], x[0], 0),
    (INVALID, "cubeMathType is 4", "Mm", x[0], every.matrix, x[0], 4),
    (INVALID, "tensors[1]", "Cat", (x, x[:1]), 1, x),
    (INVALID, "tensors holds 0", "Cat", (), 1, x),
    (INVALID, "axis", "Softmax", x, 3, x),
    (INVALID, "index cannot be float32", "IndexSelect", x, 2, row, x),
    (INVALID, "gamma must match the last dimensions of x", "RmsNorm", x, row[:1], 0.1, x, None),
    (INVALID, "pad must hold a pair", "ConstantPadNd", x, [1], f32(0), x),
    (INVALID, "index holds 20", "InplaceIndexFillTensor", x, 2, [20], f32(0)),
    (INVALID, "divisorOverride", "AvgPool2d", x, [1], [], [0], False, True, 2, 0, x),
    (INVALID, "inputLayout", every.FUSED, *every.attention(*attended, b"TND")),
    (INVALID, "numHeads = 4", every.FUSED, *every.attention(*attended, b"BSND")),
    (INVALID, "sparseMode", every.FUSED, *every.attention(*attended, b"BNSD", sparse_mode=3)),
    (INVALID, "one length", every.FUSED, *every.attention(*attended, b"BNSD", key_lengths=[9, 8])),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=[mistake[2] for mistake in MISTAKES])
def test_a_mistake_is_explained(mistake):
    expected, words, *call = mistake
    code, message = refusal(*call)
    assert code == expected and words in message, message
