"""`atc --singleop`: what it writes, and what it refuses."""

import codecs
import json
import os
import subprocess

import pytest

from single_op import add, atc, attr, entry, tensor

ADD_MODEL = "0_Add_3_2_8_16_3_2_8_16_3_2_8_16.om"
VECTOR = tensor("float32", [4])


def written(folder):
    return sorted(os.listdir(folder / "models"))


def test_names_follow_the_signature(tmp_path):
    dynamic = add("float16", [-1, 4], shape_range=[[1, -1]])
    entries = [{"compile_flag": 1}, add(), dynamic, {**add(), "name": "my.add-1"}]
    result = atc(tmp_path, entries, "--soc_version", "Ascend910", "--log=error")
    lines = result.stdout.splitlines()
    assert result.returncode == 0
    assert lines[0].startswith("ATC start working now") and lines[-1].startswith("ATC run success")
    assert written(tmp_path) == [ADD_MODEL, "1_Add_1_2_-1_4_1_2_-1_4_1_2_-1_4.om", "my.add-1.om"]


def test_long_names_are_cut(tmp_path):
    operands = [tensor("int32", [-2])] * 30
    assert atc(tmp_path, [entry("Add", operands, operands)]).returncode == 0
    assert written(tmp_path) == [("0_Add" + "_3_2_-2" * 60)[:128] + ".om"]


CLEAN = json.dumps([add()], indent=2)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.upper().replace("ADD", "Add").encode(),
        CLEAN.replace("16", "16.0").replace("ND", "nd").encode(),
        json.dumps({**add(param_type="required"), "attr": None}).encode(),
    ],
    ids=["bom-crlf", "utf-16", "upper-case", "reals", "bare-object"],
)
def test_other_spellings_give_the_same_model(content, tmp_path):
    model = tmp_path / "models" / ADD_MODEL
    assert atc(tmp_path, CLEAN.encode()).returncode == 0
    expected = model.read_bytes()
    model.unlink()
    assert atc(tmp_path, content).returncode == 0
    assert model.read_bytes() == expected


def with_attr(*attrs):
    return {**add(), "attr": list(attrs)}


REFUSALS = {
    "ops.json:1:7": b'[{"op":',
    "it lists no operator": b"[]",
    "duplicate object key": b'[{"op": "Add", "op": "Sub"}]',
    "maximum parsing depth": b"[" * 100000,
    'operator 1: "op" is missing': {"input_desc": []},
    "operator 1: expected an object": 7,
    "there is no operator Nothing": {**add(), "op": "Nothing"},
    "did you mean Add?": {**add(), "op": "add"},
    '"name" must be': {**add(), "name": "../up"},
    'input_desc[0]: type: "complex64" is not': add("complex64"),
    "input_desc[0]: shape[1]: expected an integer": add(shape=[8, "16"]),
    "the rank is 9": add(shape=[1] * 9),
    "overflows": add(shape=[2**31] * 3),
    "negative dimension": add(shape=[-3]),
    'format: "XY" is not': add(format="XY"),
    "is in FRACTAL_NZ": add(format="FRACTAL_NZ"),
    "both its type and its format": add("UNDEFINED"),
    "shape_range: shape [-1] needs 1 ranges": add(shape=[-1]),
    "no size lies from 5 to 2": add(shape=[-1], shape_range=[[5, 2]]),
    '"const_value" has 1 elements': add(is_const=True, const_value=[1]),
    "const_value[0]: 300 does not fit int8": add("int8", [1], is_const=True, const_value=[300]),
    "do not broadcast": entry("Add", [VECTOR, tensor("float32", [5])], [VECTOR]),
    "attr[0]: value of n: [1]: expected an integer": with_attr(attr("n", "list_int", [1, 0.5])),
    "attr[1]: attribute n is given twice": with_attr(*[attr("n", "int", 1)] * 2),
    '"tensor" is not an attribute type': with_attr(attr("n", "tensor", 1)),
    "missing.s": {**add(), "kernel": "missing.s"},
    "bad.s:2:": {**add(), "kernel": "bad.s"},
    "no kernel named other": {**add(), "kernel": {"file": "good.s", "name": "other"}},
    '"blocks" must be': {**add(), "kernel": {"file": "good.s", "blocks": 0}},
    "needs static shapes": {**add(shape=[-2]), "kernel": "good.s"},
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_entry_is_named_and_nothing_is_written(cause, tmp_path):
    (tmp_path / "good.s").write_text(".kernel k\nend\n")
    (tmp_path / "bad.s").write_text(".kernel k\nnonsense\n")
    bad = REFUSALS[cause]
    result = atc(tmp_path, bad if isinstance(bad, bytes) else [add(), bad])
    assert result.returncode == 1
    assert "ATC run failed" in result.stdout and "ops.json" in result.stdout
    assert cause in result.stdout
    assert not (tmp_path / "models").exists()


def test_a_failed_write_removes_the_earlier_models(tmp_path):
    (tmp_path / "models" / "taken.om").mkdir(parents=True)
    result = atc(tmp_path, [add(), {**add(), "name": "taken"}])
    assert result.returncode == 1 and "taken.om" in result.stdout
    assert written(tmp_path) == ["taken.om"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--singleop=x.json"], "--output is required"),
        (["--singleop"], "--singleop needs a value"),
        (["--speed=9"], "unknown argument --speed=9"),
        (["--singleop=x.json", "--output=o"], "x.json"),
        (["--singleop=x.json", "--output=o", "--soc_version=Ascend1"], "Ascend1"),
    ],
)
def test_bad_flags(flags, cause, tmp_path):
    result = subprocess.run(["atc", *flags], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0 and cause in result.stdout
