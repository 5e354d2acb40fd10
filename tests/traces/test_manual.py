"""Runs the queries and the worked example of docs/traces.md, as they stand."""

import re
import shutil
import subprocess
import sys

import pytest

from traces.tracing import ROOT, TUNING, query, report, run_python

MANUAL = (ROOT / "docs/traces.md").read_text()
QUERIES = dict(re.findall(r"^-- (.*?)\n(.*?;)$", MANUAL, re.S | re.M))
SCRIPT = """
a, b, c = (Tensor(np.ones((64, 64), np.float16)) for _ in range(3))
def run(op):
    return acl.op.compile_and_execute(op, *lists([a, b], [c]), 0, 0, 0, None, 0)
with acl.prof.named_range("forward"):
    ok(run("MatMul"))
ok(run("Add"))
c.read()
ok(run("Add"))
assert acl.rt.set_device(99) != 0
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "t.db"
    run_python(path, SCRIPT, "--trace-level=instruction")
    return path


def test_the_queries_agree_with_the_program_and_the_report(trace):
    rows = {title: query(trace, sql) for title, sql in QUERIES.items()}
    result = report(trace)
    kernels = {kernel["name"]: kernel for kernel in result["kernels"]}
    product = kernels["MatMul"]
    assert len(rows) == 10
    assert rows.pop("Time by operator type") == [
        (row["name"], row["count"], row["total_ns"] / 1e3) for row in result["op_types"]
    ]
    rates = ("MatMul", 2 * 64**3 / product["total_ns"], product["bytes"] / product["total_ns"])
    assert rates in rows.pop("Achieved rates of the ten longest kernels")
    busiest = max(product["pipes"], key=lambda pipe: pipe["busy_cycles"])
    assert rows.pop("The busiest pipe of each kernel")[0][:2] == ("MatMul", busiest["pipe"])
    assert {row[0] for row in rows.pop("Kernels that leave cores unused")} == set(kernels)
    longest, shorter, first = rows.pop("The longest gaps between a stream's kernels")
    assert longest[1] > shorter[1] > 0 and first == ("MatMul", None)
    copies = {kind: size for kind, size, _ in rows.pop("Copies and their rates")}
    assert copies == {"host_to_device": 3 * 8192, "device_to_host": 8192}
    assert rows.pop("Peak memory") == [(0, result["peak_memory_bytes"])]
    assert rows.pop("Calls that failed") == [("aclrtSetDevice", 107001, 1)]
    assert rows.pop("Kernel time in each named range") == [("forward", product["total_ns"])]
    assert rows.pop("The lines of assembly that stall longest")[0][0].startswith("wait_flag")


def test_every_view_and_column_is_described(trace):
    section = MANUAL.split("## Views")[1].split("\n## ")[0]
    shared = section.split("\n|")[0]
    for (view,) in query(trace, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        (row,) = re.findall(rf"^\| [^|]*`{view}`.*", section, re.M)
        for (column,) in query(trace, f"SELECT name FROM pragma_table_info('{view}')"):
            assert f"`{column}`" in row + shared


def test_each_tuning_step_is_prompted_by_the_report(tmp_path):
    folder = shutil.copytree(TUNING, tmp_path / "tuning")
    folder.chmod(0o755)
    steps = re.findall(r"```sh\n(.*?)```\n\n> (.*?)\n", MANUAL, re.S)
    assert len(steps) == 4
    for script, words in steps:
        command = ["sh", "-ec", script.replace("python3", sys.executable)]
        text = subprocess.check_output(command, cwd=folder, text=True)
        assert "3145728 of 3145728 results are right" in text
        assert words in text.split("\nAdvice\n")[1].splitlines()[0]
    times = [report(folder / f"{step}.db")["kernel_ns"] for step in range(4)]
    promised = re.findall(r"becomes over ([\d.]+)\s+times as fast", MANUAL)
    for before, after, gain in zip(times[:-1], times[1:], promised, strict=True):
        assert before / after > float(gain)
