"""Unmodified llama.cpp gives the same text on the device as on its CPU backend."""

import functools
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from clients.llama import model

GENERATE = [sys.executable, "-B", Path(__file__).with_name("generate.py")]
LEAST_COSINE = {"F16": 0.999, "Q8_0": 0.99}

# A token ends with the product that gives its logits.
TOKEN_ENDS = """SELECT max(start_ns + duration_ns) FROM kernels
    WHERE output_shapes = '1,49152' AND op_type LIKE '%MatMul%' GROUP BY api_call_id ORDER BY 1"""
BETWEEN = "SELECT count(*), sum(duration_ns) FROM kernels WHERE start_ns BETWEEN ? AND ? - 1"


def generate(command, kind, result, *options):
    arguments = [*command, *GENERATE, model.get(kind), result, *options]
    run = subprocess.run(arguments, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stderr[-4000:]
    return np.load(result), run.stderr


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    @functools.cache
    def result(kind):
        path = tmp_path_factory.mktemp(kind) / "cpu.npz"
        generate([], kind, path, "--cpu")
        return path

    return result


@pytest.mark.parametrize("attention", [[], ["--flash"]], ids=["plain", "flash"])
@pytest.mark.parametrize("kind", LEAST_COSINE)
def test_logits_agree_with_the_cpu_backend(on_cpu, kind, attention, tmp_path):
    want, trace = np.load(on_cpu(kind)), tmp_path / "run.db"
    command = ["aclsim", "run", "--devices=1", "--threads=1", f"--trace={trace}", "--"]
    got, log = generate(command, kind, tmp_path / "npu.npz", "--follow", on_cpu(kind), *attention)
    assert "The capital of France is Paris" in str(want["text"])
    assert re.search(r"offloaded (\d+)/\1 layers", log)
    x, y = got["logits"].astype(np.float64), want["logits"].astype(np.float64)
    cosine = ((x * y).sum(1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)).min()
    assert cosine >= LEAST_COSINE[kind]

    with closing(sqlite3.connect(trace)) as db:
        engines = {engine for (engine,) in db.execute("SELECT DISTINCT engine FROM kernels")}
        ends = [end for (end,) in db.execute(TOKEN_ENDS)]
        kernels, busy_ns = db.execute(BETWEEN, ends[-2:]).fetchone()
    assert engines == {"cube", "vector"} | ({"mixed"} if attention else set())
    assert len(ends) == len(x)
    assert busy_ns < ends[-1] - ends[-2]
    print(
        f"cosine {cosine:.6f}; a token takes {(ends[-1] - ends[-2]) / 1e6:.1f} simulated ms, of "
        f"which its {kernels} kernels take {busy_ns / 1e6:.1f}; the host takes "
        f"{got['cpu'].min() / want['cpu'].min():.1f} times the CPU backend's time"
    )


def test_the_checker_finds_only_the_context_that_ggml_keeps(tmp_path):
    trace = tmp_path / "run.db"
    command = ["aclsim", "check", "--devices=1", f"--trace={trace}", "--"]
    generate(command, "Q8_0", tmp_path / "npu.npz", "--flash", "--tokens=1")
    with closing(sqlite3.connect(trace)) as db:
        ((kind, message),) = db.execute("SELECT kind, message FROM findings")
    assert kind == "leak"
    assert "1 context" in message
