"""Ordinary ACL programs with --vector-unit and --waveform."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import npu

EXAMPLES = Path(__file__).parents[3] / "examples"
ROOT = Path(os.environ["ASCEND_HOME_PATH"])
SUMMARY = r"(\d+) ran on the RTL, in (\d+) cycles \(the fast model says (\d+)\); (\d+) fell"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("rtl")
    for name in ["add", "overflow"]:
        flags = [f"-I{ROOT}/include", f"-L{ROOT}/lib64", "-lascendcl", "-o", made / name]
        subprocess.run(["cc", EXAMPLES / name / f"{name}.c", *flags], check=True)
    atc = ["atc", f"--singleop={EXAMPLES}/add/add.json", "--output=op_models"]
    subprocess.run(atc, cwd=made, check=True, capture_output=True)
    return made


def run(folder, options, *program, status=0):
    command = ["aclsim", "run", "--trace=run.db", *options.split(), "--", *program]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def counts(result):
    return tuple(map(int, re.search(SUMMARY, result.stderr).groups()))


def query(folder, sql):
    with closing(sqlite3.connect(folder / "run.db")) as db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize(
    "options", ["rtl", "lockstep", "rtl --mode values", "rtl --set vector_simple_32bit_cycles=5"]
)
def test_add(folder, options):
    result = run(folder, f"--vector-unit {options}", "./add")
    assert "128 of 128 sums are right" in result.stdout
    ran, cycles, model_cycles, fell = counts(result)
    assert ran > 0 and fell == 0 and cycles == model_cycles >= 2


@pytest.mark.parametrize("unit", ["rtl", "lockstep"])
def test_overflow_in_both_modes(folder, unit):
    result = run(folder, f"--vector-unit {unit}", "./overflow")
    assert result.stdout.splitlines() == [
        "saturate: 60000 + 60000 = 65504, and the overflow status is set",
        "infnan: 60000 + 60000 = inf, and the overflow status is set",
    ]
    assert counts(result)[0] == 2


def test_the_fast_model_says_nothing_of_the_rtl(folder):
    assert "RTL" not in run(folder, "", "./add").stderr


def test_times_match_the_fast_model(folder):
    def times(options):
        run(folder, options, "./add", status=int("timing" in options))  # which has no sums
        return query(folder, "SELECT cycles, conflict_cycles, flops FROM kernels")

    assert times("") == times("--vector-unit rtl") == times("--vector-unit rtl --mode timing")


def test_many_blocks_on_several_threads_and_fallbacks(folder):
    chip = npu.Chip(npu.SPLIT, vector_unit="rtl", threads=3, trace=folder / "run.db")
    x = np.random.default_rng(1).normal(size=(1000, 500)).astype(np.float32)
    np.testing.assert_array_equal(chip.run("Mul", x, x), x * x)
    np.testing.assert_allclose(chip.run("Exp", x), np.exp(x), rtol=1e-6)
    chip.close()
    facts = dict(query(folder, "SELECT key, value FROM facts"))
    assert facts["vector_unit"] == "rtl"
    assert int(facts["rtl_instructions"]) > 1 and int(facts["rtl_fallbacks"]) > 1
    assert int(facts["rtl_cycles"]) >= x.size / 64


def rises(waveform, signal):
    text = waveform.read_text()
    code = re.search(rf"\$var wire +1 (\S+) {signal} ", text)[1]
    return text.splitlines().count(f"1{code}")


@pytest.mark.parametrize(
    ("choice", "starts"), [("", 2), ("--waveform-kernels x,ad*", 2), ("--waveform-kernels Mul", 0)]
)
def test_the_waveform_holds_the_chosen_kernels(folder, choice, starts):
    run(folder, f"--vector-unit rtl --waveform w.vcd {choice}", "./overflow")
    assert rises(folder / "w.vcd", "start_i") == rises(folder / "w.vcd", "overflow_o") == starts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--waveform w.vcd", "needs --vector-unit"),
        ("--vector-unit rtl --waveform w.FST", "waveforms are VCD"),
        ("--vector-unit rtl --set ub_bank_groups=8", "ub_bank_groups = 16"),
        ("--vector-unit rtl --set ub_kib=512", "at most 256"),
        ("--vector-unit rtl --waveform missing/w.vcd", "w.vcd: cannot write the waveform"),
    ],
)
def test_refusals_say_why(folder, options, cause):
    assert cause in run(folder, options, "./add", status=1).stderr
