"""`--inject` and `aclsim check --sweep`."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import checker
import inference
import onnx_model
from onnx_model import node

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "examples"
KERNELS = HERE.parent / "runtime/kernels.s"
MODEL = onnx_model.model(
    [node("Exp", ["x"], ["e"], "grow"), node("Softmax", ["e"], ["y"], "share")],
    {"x": (np.float32, [16])},
    ["y"],
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="module")
def steps(folder):
    return checker.build(HERE / "steps.c", folder)


@pytest.fixture(scope="module")
def careful(folder):
    return checker.build(HERE / "careful.c", folder)


def sweep(folder, *command, options=()):
    """Under ASan, a bad access or a leak of the host's memory counts as a crash."""
    options = ["--sweep", "--threads=1", *options]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=1:abort_on_error=1"}
    command = ["aclsim", "check", *options, "--", *command]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "faults, script, expected",
    [
        ("aclrtMalloc:3=207001", "malloc malloc malloc malloc", "0 0 207001 0"),
        ("aclrtMalloc:2+", "malloc malloc malloc", "0 207001 207001"),
        ("aclrtMalloc=5, aclrtMemset*:2", "malloc zero zero sync", "5 0 507000 0"),
        ("aclrtLaunchKernel", "zero bump bump sync read", "0 507000 0 0 1"),
        ("aclrtSynchronizeStream=507011", "zero bump sync read", "0 0 507011 1"),
        ("kernel-fault:2", "zero bump bump bump sync read sync", "0 0 0 0 507035 2 0"),
        ("kernel-fault", "cube_trap sync", "0 507015"),
        ("kernel-hang", "zero bump sync-5s sync-5s sync read", "0 0 507046 507046 507034 0"),
        ("kernel-hang", "limit-3s bump sync-5s", "0 0 507034"),
        ("dma-fault:2", "zero bump zero sync read", "0 0 0 507013 1"),
        ("dma-fault:2", "zero sync read read", "0 0 507013 0"),
        ("device-lost:2", "zero bump bump sync sync bump read malloc", "0 0 0" + " 507010" * 5),
        ("device-lost", "read bump reset zero bump sync read", "507010 507010 0 0 0 0 1"),
    ],
)
def test_faults_give_the_codes_of_hardware(steps, tmp_path, faults, script, expected):
    command = [steps, KERNELS, *script.split()]
    checked = checker.check(tmp_path, *command, options=[f"--inject={faults}"])
    assert checked.stdout.split() == expected.split()
    assert "aclsim: injecting" in checked.stderr and "was not injected" not in checked.stderr
    assert checked.returncode == 0 and set(checked.kinds) <= {"leak"}, checked.stderr
    environment = {**os.environ, "ACLSIM_INJECT": faults, "ACLSIM_MODE": "values"}
    bare = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert bare.stdout.split() == expected.split()


def test_a_fault_that_never_comes_is_named(steps, tmp_path):
    options = ["--inject=aclrtMaloc", "--inject=aclrtMalloc:2"]
    text = checker.check(tmp_path, steps, KERNELS, "malloc", options=options).stderr
    assert "aclrtMaloc:1 was not injected: it had 0 occasions" in text
    assert "aclrtMalloc:2 was not injected: it had 1 occasion" in text


@pytest.mark.parametrize(
    "fault", ["hang", "aclInit:0", "aclInit:", "aclInit=x", "dma-fault=1", "aclInit:1:2", "*," * 33]
)
def test_bad_faults_are_refused(tmp_path, fault):
    result = checker.check(tmp_path, "true", options=[f"--inject={fault}"])
    assert result.returncode == 2 and "--inject: " in result.stderr


def test_a_fault_in_a_model_names_its_layer(tmp_path):
    text = inference.refusal(tmp_path, MODEL, None, "--inject=kernel-fault:2")
    assert "layer share: a kernel faulted (injected)" in text


def test_a_sweep_finds_bad_error_paths(careful, tmp_path):
    options = ["--sweep-timeout=5", "--junit=out.xml"]
    result = sweep(tmp_path, careful, "flawed", options=options)
    assert result.returncode == 1
    for kind, fault in [
        ("crash", "aclrtMallocHost:1"),
        ("leak", "aclrtMalloc:2"),
        ("mistake", "aclrtGetDeviceCount:1"),
        ("hang", "aclrtSynchronizeDevice:1"),
    ]:
        place = re.escape(checker.line_of(HERE / "careful.c", f"/* {kind} */"))
        assert re.search(f"{kind}: --inject {fault}\n.*\n.*{place}", result.stderr), result.stderr
    assert "1 crashed, 1 hung, 1 made mistakes, 1 leaked" in result.stderr
    failures = ElementTree.parse(tmp_path / "out.xml").iter("failure")
    assert [failure.get("type") for failure in failures] == ["crash", "mistake", "hang"]
    assert [path.name for path in tmp_path.iterdir()] == ["out.xml"]


@pytest.mark.parametrize(("failure", "crashes"), [("kill -SEGV $$", 1), ("exit 135", 0)])
def test_a_sweep_sees_a_crash_under_a_script(failure, crashes, tmp_path):
    source = tmp_path / "ask.c"
    source.write_text("#include <acl/acl.h>\nint main(void) { return aclInit(0) != 0; }\n")
    script = f"{checker.build(source, tmp_path)} || sh -c '{failure}'; exit $?"
    result = sweep(tmp_path, "sh", "-c", script)
    assert result.returncode == crashes and f" {crashes} crashed" in result.stderr


def test_a_sweep_needs_a_program_that_works(careful, tmp_path):
    for command, words in [([careful, "none.om"], "even with no fault"), (["true"], "no ACL call")]:
        result = sweep(tmp_path, *command)
        assert result.returncode == 1 and words in result.stderr


def test_the_driver_leaks_nothing_after_any_fault(careful, tmp_path):
    (tmp_path / "m.onnx").write_bytes(MODEL)
    command = ["atc", "--model=m.onnx", "--framework=5", "--output=m"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    result = sweep(tmp_path, careful, "m.om", options=["--fatal-warnings", "--dump=d"])
    assert result.returncode == 0, result.stderr
    assert int(re.search(r"(\d+) failed cleanly", result.stderr)[1]) > 30
    assert "did not reach" not in result.stderr


def test_an_example_survives_a_sweep(tmp_path):
    command = ["atc", f"--singleop={EXAMPLES}/add/add.json", "--output=op_models"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    result = sweep(tmp_path, checker.build(EXAMPLES / "add/add.c", tmp_path))
    assert result.returncode == 0 and "0 crashed, 0 hung, 0 made mistakes" in result.stderr
