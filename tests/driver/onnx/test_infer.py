"""The command `aclsim infer`: its inputs, its report, and what it refuses."""

import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing, suppress

import numpy as np
import pytest

from inference import infer, outputs, refusal, start
from onnx_model import BFLOAT16, external, field, function, graph, message, model, node

F = np.float32
RNG = np.random.default_rng(0)
X, W = RNG.standard_normal((3, 40), F), RNG.standard_normal((40, 24), F)
DENSE = model(
    [node("MatMul", ["x", "w"], ["h"], "dense"), node("Tanh", ["h"], ["y"], "squash")],
    {"x": (F, ["batch", 40])},
    ["y"],
    {"w": W},
)


def identity(spec):
    return model([node("Identity", ["x"], ["y"])], {"x": spec}, ["y"])


def test_reports_latency_and_layers_as_the_trace_has_them(tmp_path):
    run = start(tmp_path, DENSE, {"x": X})
    np.testing.assert_allclose(outputs(tmp_path)[0], np.tanh(X @ W), atol=1e-5)
    assert "out/output_0.npy: y, float32 [3, 24]" in run.stdout
    assert "\r" not in run.stderr
    with closing(sqlite3.connect(next(tmp_path.glob("aclsim-model-*.db")))) as db:
        times = [us for (us,) in db.execute("SELECT duration_ns / 1e3 FROM kernels")]
    rows = re.findall(r"^ +([\d.]+) us .* (\w+)$", run.stdout, re.M)
    assert {name for _, name in rows} == {"dense", "squash"}
    assert [float(us) for us, _ in rows] == pytest.approx(sorted(times, reverse=True), rel=0.01)
    assert float(re.search(r"latency: ([\d.]+) us", run.stdout)[1]) >= sum(times)


def test_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "model.onnx").write_bytes(DENSE)
    ours, theirs = pty.openpty()
    subprocess.run(["aclsim", "infer", "model.onnx"], cwd=tmp_path, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"Running kernel 1 of 2" in shown
    assert (tmp_path / "output_0.npy").exists()


def test_missing_inputs_get_seeded_random_data(tmp_path):
    open_model = identity((F, ["n", 500]))
    run = start(tmp_path, open_model)
    assert "filled x (float32 [1, 500]) with random data" in run.stderr
    assert "--input-shape" in run.stderr
    (first,) = outputs(tmp_path)
    assert -1 <= first.min() < -0.9 < 0.9 < first.max() <= 1
    assert (infer(tmp_path, open_model)[0] == first).all()
    assert (infer(tmp_path, open_model, {}, "--seed=1")[0] != first).any()
    assert infer(tmp_path, open_model, {}, "--input-shape=x:4,500")[0].shape == (4, 500)


def test_an_open_dimension_follows_another_of_its_name(tmp_path):
    inputs = {"x": (F, ["n", 40]), "mask": (np.int64, ["n"])}
    both = model([node("Relu", ["x"], ["y"])], inputs, ["y", "mask"])
    assert infer(tmp_path, both, {"x": X})[1].shape == (3,)


def test_an_input_that_gives_a_shape_is_bound(tmp_path):
    shape = np.array([5, 24])
    reshape = model([node("Reshape", ["x", "s"], ["y"])], {"x": X, "s": shape}, ["y"])
    assert "--input" in refusal(tmp_path, reshape, {"x": X})
    run = start(tmp_path, reshape, {"x": X, "s": shape})
    assert re.findall(r"compiled for the values of (\w+)", run.stderr) == ["s"]
    assert (outputs(tmp_path)[0] == X.reshape(5, 24)).all()


@pytest.mark.parametrize("flag", ["--mode=full", "--mode=timing", "--precision-mode=fp16"])
def test_layers_around_a_shape_that_data_decides_are_timed(tmp_path, flag):
    nodes = [
        node("MatMul", ["x", "w"], ["h"], "backbone"),
        node("Greater", ["h", "zero"], ["keep"], "threshold"),
        node("NonZero", ["keep"], ["at"], "find"),
        node("Transpose", ["at"], ["y"], "turn"),
    ]
    run = start(tmp_path, model(nodes, {"x": X}, ["y"], {"w": W, "zero": F(0)}), {"x": X}, flag)
    rows = re.findall(r"^ +[\d.]+ [um]s .* (\w+)$", run.stdout, re.M)
    assert set(rows) == {"backbone", "threshold", "find", "turn"}, run.stderr
    if flag != "--mode=timing":
        np.testing.assert_array_equal(outputs(tmp_path)[0], np.argwhere(X @ W > 0))


def test_precision_flags_reach_the_compiler(tmp_path):
    def error(*flags):
        return np.abs(infer(tmp_path, DENSE, {"x": X}, *flags)[0] - np.tanh(X @ W)).max()

    assert "'sqash'" in refusal(tmp_path, DENSE, {"x": X}, "--keep-precision=dense,sqash")
    assert 1e-4 < error("--precision-mode=fp16") < 2e-2
    assert error("--precision-mode=fp16", "--keep-precision=dense,squash") < 1e-5
    assert error("--precision-mode=fp16", "--disable-pass=precision") < 1e-5
    assert start(tmp_path, DENSE, {}, "--precision-mode=fp7").returncode == 2


def test_values_mode_has_no_time_and_timing_mode_no_values(tmp_path):
    assert "latency" in start(tmp_path, DENSE, {"x": X}, "--mode=timing").stdout
    assert not (tmp_path / "out").exists()
    assert "latency" not in start(tmp_path, DENSE, {"x": X}, "--mode=values").stdout
    np.testing.assert_allclose(outputs(tmp_path)[0], np.tanh(X @ W), atol=1e-5)


def test_a_compiled_model_runs_the_gear_that_fits(tmp_path):
    (tmp_path / "model.onnx").write_bytes(DENSE)
    atc = "atc --framework=5 --model=model.onnx --output=dense --soc_version=Ascend910B2"
    gears = "--input_shape=x:-1,40 --dynamic_batch_size=1,3 --precision_mode_v2=origin"
    subprocess.run(f"{atc} {gears}".split(), cwd=tmp_path, check=True)
    assert "none of the 2 gears fits" in refusal(tmp_path, "dense.om", {"x": X[:2]})
    assert "the model takes x" in refusal(tmp_path, "dense.om", {"z": X})
    assert "already compiled" in refusal(tmp_path, "dense.om", {}, "--precision-mode=fp16")
    np.testing.assert_allclose(infer(tmp_path, "dense.om", {"x": X})[0], np.tanh(X @ W), atol=1e-5)


# ---- Arrays ----


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">i8", ">f2", "?"])
def test_arrays_in_fortran_order_and_either_byte_order(tmp_path, dtype):
    x = np.asfortranarray(RNG.integers(0, 9, (2, 3, 5)).astype(dtype))
    (y,) = infer(tmp_path, identity((x.dtype.newbyteorder("="), x.shape)), {"x": x})
    assert y.tolist() == x.tolist()


def test_bfloat16_travels_as_float32(tmp_path):
    x = np.array([1.5, 1 + 2**-7 + 2**-9, -3e38], F)
    (y,) = infer(tmp_path, identity((BFLOAT16, [3])), {"x": x})
    assert y.dtype == F
    assert y[:2].tolist() == [1.5, 1 + 2**-7]


@pytest.mark.parametrize(
    ("inputs", "flags", "cause"),
    [
        ({"z": X}, [], "no input named 'z'; the model takes x"),
        ({"x": X.T}, [], "input x has shape [-1, 40] in the model, not [40, 3]"),
        ({"x": X.astype("f8")}, [], "input x is float32 in the model, and x.npy holds float64"),
        ({"x": X.astype("c8")}, [], "x.npy: its type 'c8'"),
        ({"x": X}, ["--input=x=x.npy"], "input x is given twice"),
        ({"x": X}, ["--input-shape=x:2,40"], "x.npy has [3, 40]"),
        ({}, ["--input=x=model.onnx"], "not a .npy file"),
        ({}, ["--input=absent.npy"], "absent.npy"),
        ({}, ["--input-shape=x:500000000000,40"], "overflows"),
    ],
)
def test_bad_inputs(tmp_path, inputs, flags, cause):
    assert cause in refusal(tmp_path, DENSE, inputs, *flags)
    assert not list(tmp_path.glob("*.db"))


def test_a_cut_off_array(tmp_path):
    np.save(tmp_path / "x.npy", X)
    os.truncate(tmp_path / "x.npy", 200)
    assert "x.npy: the file is cut off" in refusal(tmp_path, DENSE, {}, "--input=x.npy")


def test_no_output_appears_unless_all_do(tmp_path):
    (tmp_path / "out/output_1.npy").mkdir(parents=True)
    run = start(tmp_path, model([node("Relu", ["x"], ["y"])], {"x": X}, ["y", "x"]))
    assert run.returncode == 1
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["output_1.npy"]


# ---- Bad models ----


def of_x(*nodes, **more):
    return model(list(nodes), {"x": X}, ["y"], **more)


def nested(depth):
    inner = node("Relu", ["x"], ["y"])
    for _ in range(depth):
        inner = node("If", ["x"], ["y"], then_branch=graph([inner], [], ["y"]))
    return of_x(inner)


def calling(*bodies):
    functions = [function("f", f"F{i}", body, ["x"], ["y"]) for i, body in enumerate(bodies)]
    return of_x(node("F0", ["x"], ["y"], domain="f"), functions=functions)


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"
SHORT = message({1: [4], 2: 1, 8: "w", 9: bytes(8)})
HUGE = message({1: [2**32, 2**32], 2: 1, 8: "w"})
COUNT_UP = [node("Add", ["k", "n"], ["next"]), node("Less", ["k", "next"], ["more"])]
BAD_MODELS = {
    "the file is empty": b"",
    "cut off, or not an ONNX model: the field at byte 2": DENSE[:-100],
    "cut off: it names no opset": DENSE[:-6],
    "not an ONNX model": b"<!DOCTYPE html>\n<html></html>",
    "PyTorch checkpoint": b"PK\3\4" + bytes(40),
    "Git LFS pointer": LFS,
    "a field has the wrong type": field(7, 5),
    "cycle: tensor": of_x(node("Add", ["x", "y"], ["a"]), node("Relu", ["a"], ["y"])),
    "node Relu_0: there is no tensor named 'a'": of_x(node("Relu", ["a"], ["y"])),
    "tensor y is defined twice": of_x(node("Relu", ["x"], ["y"]), node("Abs", ["x"], ["y"])),
    "(Add): input 1 is missing": of_x(node("Add", ["x"], ["y"])),
    "(Relu): its attribute slope is not supported": of_x(node("Relu", ["x"], ["y"], slope=1.0)),
    "(Softmax): axis must be an integer": of_x(node("Softmax", ["x"], ["y"], axis="last")),
    "tensor w: it has 2 elements": of_x(node("Abs", ["w"], ["y"]), initializers={"w": SHORT}),
    "overflows the limit": of_x(node("Abs", ["w"], ["y"]), initializers={"w": HUGE}),
    "input x: shape [4294967296, 4294967296] overflows": identity((F, [2**32, 2**32])),
    "it uses opset 99": of_x(node("Abs", ["x"], ["y"]), opset=99),
    "has rank 9; the limit is 8": identity((F, [1] * 9)),
    "subgraphs nest more than 32 deep": nested(200),
    "functions nest more than 32 deep": calling([node("F0", ["x"], ["y"], domain="f")]),
    "up to 4096 iterations": of_x(
        node(
            "Loop", ["", "go", "n"], ["y"], body=graph(COUNT_UP, ["i", "c", "k"], ["more", "next"])
        ),
        initializers={"go": np.array(True), "n": np.array(1, F)},
    ),
    "loops are unrolled": of_x(
        node("Loop", ["", "", "x"], ["y"], body=graph([], ["i", "c", "s"], ["c", "s"]))
    ),
}


@pytest.mark.parametrize("cause", BAD_MODELS)
def test_bad_models(tmp_path, cause):
    stderr = refusal(tmp_path, BAD_MODELS[cause])
    assert "model.onnx: " in stderr
    assert cause in stderr
    assert not list(tmp_path.glob("*.db"))


def test_one_message_lists_every_unsupported_operator(tmp_path):
    branch = graph([node("Inner", ["c"], ["d"], "deep")], [], ["d"])
    bad = of_x(
        node("Fancy", ["x"], ["a"], "first"),
        node("Fancy", ["a"], ["b"], "second"),
        node("Relu", ["b"], ["c"], "third", domain="com.example"),
        node("Unneeded", ["x"], ["z"]),
        node("If", ["c"], ["y"], then_branch=branch, else_branch=branch),
    )
    assert refusal(tmp_path, bad).endswith(
        "unsupported operators: Fancy (nodes first, second), com.example.Relu (node third), "
        "Inner (nodes deep, deep)\n"
    )


# ---- External data ----


def with_external(location, **place):
    weights = {"w": external("w", F, W.shape, location, **place)}
    return of_x(node("MatMul", ["x", "w"], ["y"]), initializers=weights)


def test_external_data_at_an_odd_offset(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"odd" + W.tobytes())
    (y,) = infer(tmp_path, with_external("data/w.bin", offset=3, length=W.nbytes), {"x": X})
    np.testing.assert_allclose(y, X @ W, atol=1e-5)


def test_a_download_cache_of_links(tmp_path):
    (tmp_path / "blobs").mkdir()
    (tmp_path / "snapshot").mkdir()
    for name, content in {"m.onnx": with_external("w.bin"), "w.bin": W.tobytes()}.items():
        (tmp_path / "blobs" / name[0]).write_bytes(content)
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name[0]}")
    np.testing.assert_allclose(infer(tmp_path, "snapshot/m.onnx", {"x": X})[0], X @ W, atol=1e-5)


@pytest.mark.parametrize(
    ("location", "place", "cause"),
    [
        ("../w.bin", {}, "outside the model's folder"),
        ("{parent}/w.bin", {}, "outside the model's folder"),
        ("link.bin", {}, "outside the model's folder"),
        ("absent.bin", {}, "it belongs beside the model"),
        ("pointer.bin", {}, "Git LFS pointer"),
        (".", {}, "external data '.'"),
        ("w.bin", {"offset": 4}, "the file is cut off"),
        ("w.bin", {"offset": 2**64 - 1}, "the file is cut off"),
        ("w.bin", {"offset": -4}, "not a count of bytes"),
        ("w.bin", {"length": 4}, "its length is 4 bytes"),
    ],
)
def test_bad_external_data(tmp_path, location, place, cause):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in tmp_path / "w.bin", folder / "w.bin":
        path.write_bytes(W.tobytes())
    (folder / "link.bin").symlink_to("../w.bin")
    (folder / "pointer.bin").write_bytes(LFS)
    assert cause in refusal(folder, with_external(location.format(parent=tmp_path), **place))


def test_timing_mode_leaves_14_gb_of_weights_untouched(tmp_path):
    size, layers = 8192, 105
    each = size * size * 2
    with open(tmp_path / "w.bin", "wb") as sparse:
        sparse.truncate(layers * each)
    nodes = [node("MatMul", [f"h{i}", f"w{i}"], [f"h{i + 1}"]) for i in range(layers)]
    weights = {
        i: external(f"w{i}", np.float16, [size, size], "w.bin", offset=i * each)
        for i in range(layers)
    }
    big = model(nodes, {"h0": (np.float16, [1, size])}, [f"h{layers}"], weights)
    (tmp_path / "big.onnx").write_bytes(big)
    with subprocess.Popen(["aclsim", "infer", "big.onnx", "--mode=timing"], cwd=tmp_path) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    assert usage.ru_maxrss * 1024 < 1e9
