"""ONNX's own test cases (Debian's libonnx-testdata), each through `aclsim infer`.

To see every case that does not pass, run this file as a script; arguments are patterns of names.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest

import onnx_model as ox

DATA = Path(os.environ.get("ONNX_TESTDATA", "/usr/share/libonnx-testdata/data"))

# Random operators, and cases whose own data is odd. They may differ, but count only if they pass.
EXEMPT = re.compile(
    r"bernoulli|training_dropout(?!_zero_ratio)|BFLOAT16|resize_downsample_scales_.*_align_corners"
    r"|maxunpool_export_with_output_shape|test_dft|test_stft"
)


def read_port(port, path):
    """The tensor in a file, or None if the port is a sequence or the like."""
    is_tensor = 1 in ox.parse(ox.parse(port)[2][0])
    return ox.read_tensor(path.read_bytes()) if is_tensor else None


def command_for(case, graph, folder):
    weights = {ox.parse(tensor)[8][0] for tensor in graph.get(5, [])}
    ports = [port for port in graph.get(11, []) if ox.parse(port)[1][0] not in weights]
    command = ["aclsim", "infer", case / "model.onnx", "-o", folder, "--trace", folder / "run.db"]
    for i, port in enumerate(ports):
        array = read_port(port, case / f"test_data_set_0/input_{i}.pb")
        if array is not None:
            np.save(folder / f"input_{i}.npy", array)
            command.append(f"--input={ox.parse(port)[1][0].decode()}={folder}/input_{i}.npy")
    return [*command, "--threads=1"]


def difference(actual, expected):
    if expected is None:
        return "the expected value is not a tensor of numbers"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
    if expected.dtype.kind == "f":
        same = np.isclose(actual, expected, rtol=1e-3, atol=1e-7, equal_nan=True)
    else:
        same = actual == expected
    return None if same.all() else f"{actual[~same][:4]} for {expected[~same][:4]}"


def run_case(case):
    """Gives "passed", "refused", "exempt" or "wrong", and the reason."""
    graph = ox.parse(ox.parse((case / "model.onnx").read_bytes())[7][0])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = subprocess.run(command_for(case, graph, folder), capture_output=True, text=True)
        if run.returncode:
            message = run.stderr.strip().replace(str(case), "")
            named = any(ox.parse(node)[4][0].decode() in message for node in graph[1])
            named |= "unsupported operator" in message or bool(EXEMPT.search(case.name))
            clean = run.returncode == 1 and named and not list(folder.glob("output*"))
            return "refused" if clean else "wrong", message
        for i, port in enumerate(graph[12]):
            expected = read_port(port, case / f"test_data_set_0/output_{i}.pb")
            if reason := difference(np.load(folder / f"output_{i}.npy"), expected):
                return "exempt" if EXEMPT.search(case.name) else "wrong", f"output {i}: {reason}"
    return "passed", ""


def cases(suite):
    return sorted(path.parent for path in DATA.glob(f"{suite}/*/model.onnx"))


@pytest.mark.parametrize(("suite", "least"), [("node", 720), ("pytorch-*", 110)])
def test_enough_cases_pass_and_none_is_wrong(suite, least):
    assert DATA.is_dir(), "install libonnx-testdata, or set ONNX_TESTDATA"
    found = cases(suite)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip([case.name for case in found], pool.map(run_case, found), strict=True))
    counts = Counter(verdict for verdict, _ in results.values())
    print(suite, dict(counts))
    assert {name: why for name, (verdict, why) in results.items() if verdict == "wrong"} == {}
    assert counts["passed"] >= least


if __name__ == "__main__":
    for suite in "node", "pytorch-*":
        tally = Counter()
        for case in cases(suite):
            if any(fnmatch(case.name, f"*{pattern}*") for pattern in sys.argv[1:] or [""]):
                verdict, reason = run_case(case)
                tally[verdict] += 1
                if reason:
                    print(verdict, case.name, reason)
        print(suite, dict(tally))
