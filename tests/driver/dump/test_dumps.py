"""Tensor dumps against NumPy, and `aclsim compare`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import acl
import inference
import onnx_model
import single_op
from acl import mdl
from onnx_model import node
from single_op import Tensor, ok, refused

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0.5, 1, (1, 3, 4, 5)).astype(np.float32)
W = RANDOM.uniform(-1, 1, (4, 3, 1, 1)).astype(np.float32)
CONV = np.einsum("nchw,oc->nohw", X, W[:, :, 0, 0])
RELU = np.maximum(CONV, 0)
POOL = RELU.reshape(1, 4, 2, 2, 5).max(3)
UNFUSED = "--disable-pass=fuse-activation,fuse-elementwise"


def network(gain=1.0):
    return onnx_model.model(
        [
            node("Conv", ["x", "w"], ["c"], "stem/conv"),
            node("Relu", ["c"], ["r"], "stem/relu"),
            node("MaxPool", ["r"], ["p"], "pool", kernel_shape=[2, 1], strides=[2, 1]),
            node("MatMul", ["p", "gain"], ["g"], "amplify"),
            node("Softmax", ["g"], ["y"], "share"),
        ],
        {"x": (np.float32, X.shape)},
        ["y"],
        {"w": W, "gain": np.full((5, 5), gain, np.float32)},
    )


def read(folder):
    """The lines of the one dump in a dump_path, each with its `array`."""
    (index,) = folder.glob("*/index.jsonl")
    heading, *lines = map(json.loads, index.read_text().splitlines())
    assert heading == {"format": "aclsim dump", "version": 1}
    return [{**x, "array": x["file"] and np.load(index.parent / x["file"])} for x in lines]


def dump(folder, name, *flags, gain=1.0):
    inference.infer(folder, network(gain), {"x": X}, f"--dump={name}", *flags)
    return folder / name


def compare(*arguments):
    result = subprocess.run(["aclsim", "compare", *arguments], capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def config(folder, **section):
    path = folder / "dump.json"
    text = json.dumps({"dump": {"dump_path": str(folder / "d"), **section}}, indent=1)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return str(path)


def test_layers_hold_their_values_in_row_major_order(tmp_path):
    arrays = {line["layer"]: line["array"] for line in read(dump(tmp_path, "d", UNFUSED))}
    assert list(arrays) == ["stem/conv", "stem/relu", "pool", "amplify", "share"]
    for layer, expected in [("stem/conv", CONV), ("stem/relu", RELU), ("pool", POOL)]:
        np.testing.assert_allclose(arrays[layer], expected, atol=1e-5)


def test_a_dump_leaves_the_latency_alone(tmp_path):
    runs = [inference.start(tmp_path, network(), {"x": X}, *more) for more in ([], ["--dump=d"])]
    assert "Simulated latency" in runs[0].stdout and runs[0].stdout == runs[1].stdout


def test_a_file_selects_layers_sides_and_statistics(tmp_path):
    dump(tmp_path, config(tmp_path, dump_layer="*/relu pool", dump_mode="All", dump_data="stats"))
    lines = read(tmp_path / "d")
    assert [(x["layer"], x["side"], x["tensor"]) for x in lines] == [
        ("stem/conv,stem/relu", "input", "x"),
        ("stem/conv,stem/relu", "input", ""),
        ("stem/conv,stem/relu", "output", "r"),
        ("pool", "input", "r"),
        ("pool", "output", "p"),
    ]
    expected = {"min": POOL.min(), "max": POOL.max(), "mean": POOL.mean(), "nan": 0, "inf": 0}
    assert lines[-1]["statistics"] == pytest.approx(expected, abs=1e-5)
    assert not list((tmp_path / "d").rglob("*.npy"))
    status, text = compare(tmp_path / "d", tmp_path / "d")
    assert status == 2 and "statistics" in text


def test_timing_mode_says_that_it_has_nothing_to_dump(tmp_path):
    run = inference.start(tmp_path, network(), None, "--dump=d", "--mode=timing")
    assert run.returncode == 0 and "nothing is dumped" in run.stderr


def test_fp16_matches_fp32_across_fusion_and_casts(tmp_path):
    wide, narrow = dump(tmp_path, "a", UNFUSED), dump(tmp_path, "b", "--precision-mode=fp16")
    for pair in (wide, narrow), (narrow, wide):
        status, text = compare(*pair)
        assert status == 0 and "Compared 4 tensors" in text, text
    status, text = compare(narrow, wide, "--tolerance=1e-6")
    assert status == 1 and "layer stem/conv,stem/relu, output 0" in text


def test_the_layer_that_overflows_is_named(tmp_path):
    assert 60000 * POOL.sum(-1).max() > 70000
    wide = dump(tmp_path, "wide", gain=60000)
    saturated, infinite = (
        dump(tmp_path, mode, "--precision-mode=fp16", f"--overflow={mode}", gain=60000)
        for mode in ("saturate", "infnan")
    )
    status, text = compare(wide, saturated)
    place = [int(i) for i in np.unravel_index(POOL.sum(-1).argmax(), POOL.shape[:3])] + [0]
    assert status == 1 and "First to diverge: layer amplify," in text and f"at {place}" in text
    status, text = compare(saturated, infinite, "--all")
    assert status == 1 and "layer amplify," in text and ": 65504 against inf" in text
    assert "layer share," in compare(saturated, infinite, "--ignore=ampl*")[1]
    assert compare(infinite, infinite)[0] == 0


def test_the_latest_dump_in_a_folder_counts(tmp_path):
    dump(tmp_path, "a", gain=2)
    assert compare(dump(tmp_path, "b"), tmp_path / "a")[0] == 1
    assert compare(tmp_path / "b", dump(tmp_path, "a"))[0] == 0


def test_bad_dumps_are_refused_and_version_1_opens(tmp_path):
    old = Path(__file__).parent / "v1"
    assert compare(old, old)[0] == 0
    for other, words in [(tmp_path, "holds no dump"), (dump(tmp_path, "d"), "no tensor in common")]:
        status, text = compare(old, other)
        assert status == 2 and words in text
    (tmp_path / "index.jsonl").write_text((old / "index.jsonl").read_text()[:-20])
    assert "index.jsonl:2:" in compare(old, tmp_path)[1]


def test_models_are_selected_by_name_layer_and_step(tmp_path):
    (tmp_path / "m.onnx").write_bytes(network())
    for name in ("wanted", "other"):
        command = ["atc", "--model=m.onnx", "--framework=5", f"--output=out/{name}"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    ok(acl.init())
    ok(acl.rt.set_device(0))
    path = config(
        tmp_path, dump_list=[{"model_name": "wanted", "layer": ["pool"]}], dump_step="0|2-3"
    )
    refused(mdl.set_dump(path), 100045, "aclmdlInitDump")
    ok(mdl.init_dump())
    ok(mdl.set_dump(path))
    models = [ok(mdl.load_from_file(f"{tmp_path}/out/{name}.om")) for name in ("other", "wanted")]
    for step in range(4):
        if step == 3:
            ok(mdl.finalize_dump())
        datasets = mdl.create_dataset(), mdl.create_dataset()
        for dataset, values in zip(datasets, (X * (step + 1), POOL), strict=True):
            ok(mdl.add_dataset_buffer(dataset, Tensor(values).buffer))
        for model in models:
            ok(mdl.execute(model, *datasets))
    ok(acl.finalize())
    lines = read(tmp_path / "d")
    assert [(x["model"], x["step"], x["tensor"]) for x in lines] == [
        ("wanted", 0, "p"),
        ("wanted", 2, "p"),
    ]
    np.testing.assert_allclose(lines[1]["array"], 3 * POOL, atol=1e-2)
    assert lines[1]["array"].dtype == np.float16


@pytest.mark.parametrize(
    "section, words",
    [
        ({"dump_path": ""}, "dump_path is missing"),
        ({"dump_path": __file__ + "/d"}, "test_dumps.py"),
        ({"dump_mode": "both"}, "output|input|all"),
        ({"dump_step": "3-1"}, "dump_step"),
        ({"dump_step": 3}, "must be a string"),
        ({"dump_list": [{"layer": "pool"}]}, "dump_list[0]"),
    ],
)
def test_bad_settings_are_refused(tmp_path, section, words):
    ok(acl.init())
    ok(mdl.init_dump())
    refused(mdl.set_dump(config(tmp_path, **section)), 100009, words)
    ok(acl.finalize())
    command = ["aclsim", "run", "--dump=dump.json", "--", "true"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and words in result.stderr


def test_an_operator_in_place_keeps_its_input_and_output_apart(tmp_path):
    ok(acl.init())
    ok(acl.rt.set_device(0))
    single_op.load(tmp_path, single_op.add())
    values = np.arange(128, dtype=np.int32).reshape(8, 16)
    x = Tensor(values)
    ok(mdl.init_dump())
    for switch, calls in ("off", 1), ("on", 2):
        ok(mdl.set_dump(config(tmp_path, dump_op_switch=switch, dump_mode="all")))
        for _ in range(calls):
            ok(single_op.execute("Add", [x, x], [x]))
    ok(acl.finalize())
    lines = read(tmp_path / "d")
    assert lines[-1]["file"] == "0/operators/0/0001.Add.Add.output.0.npy"
    np.testing.assert_equal([x["array"] for x in lines], [values * n for n in (2, 2, 4, 4, 4, 8)])


def test_acl_json_turns_dumps_on(tmp_path):
    script = """if True:
        import pathlib, numpy as np, acl, single_op
        assert acl.init("dump.json") == acl.rt.set_device(0) == 0
        single_op.load(pathlib.Path.cwd(), single_op.add())
        x = single_op.Tensor(np.full((8, 16), 21, np.int32))
        assert single_op.execute("Add", [x, x], [x]) == 0
    """
    config(tmp_path, dump_list=[], dump_op_switch="on")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    (line,) = read(tmp_path / "d")
    assert (line["array"] == 42).all()
