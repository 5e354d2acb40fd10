"""test_unit, linked against a faulty design, must fail where the fault is and nowhere else."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(os.environ["ASCEND_HOME_PATH"]).parents[2] / "tests/devices/rtl"


def run(fault, test):
    result = subprocess.run([PROGRAMS / f"faulty_{fault}", test], capture_output=True, text=True)
    assert test in result.stdout
    return result.returncode, result.stdout + result.stderr


def test_lockstep_finds_ties_that_round_the_wrong_way():
    status, output = run("rounding", "values_agree_on_random_operands")
    assert status == 1
    number = r"0x([0-9a-f]{4}) \((\S+)\)"
    message = (
        rf"vadd.float16: lockstep: repeat \d+, lane \d+: from {number} and {number} "
        rf"the RTL gives {number} and the fast model {number}"
    )
    _, a, _, b, rtl_bits, rtl, fast_bits, fast = re.search(message, output).groups()
    assert float(a) + float(b) == pytest.approx((float(rtl) + float(fast)) / 2, rel=1e-7)
    assert int(rtl_bits, 16) == int(fast_bits, 16) + 1
    assert run("rounding", "cycles_by_hand")[0] == 0


def test_the_cycle_counts_find_a_bank_that_serves_twice():
    status, output = run("arbitration", "cycles_agree_on_random_sequences")
    assert status == 1
    assert float(re.search(r"off by ([\d.]+)%", output)[1]) > 2
    assert run("arbitration", "values_by_hand")[0] == 0
