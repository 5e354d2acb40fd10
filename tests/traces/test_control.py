"""What a program can say about its own trace: aclprof, acl.json, ranges and --trace-kernels."""

import json
import subprocess
import sys

import numpy as np
import pytest

import acl
from single_op import Tensor, lists, ok, on_device, refused
from traces.tracing import query, report, run_python

device = pytest.fixture(on_device)
UNARY = """
x = Tensor(np.ones(64, np.float32))
def run(op):
    ok(acl.op.compile_and_execute(op, *lists([x], [x]), 0, 0, 0, None, 0))
"""
ALREADY_RUN, NOT_RUN, INVALID = 100042, 100043, 100000


def run(op, x):
    ok(acl.op.compile_and_execute(op, *lists([x], [x]), 0, 0, 0, None, 0))


def kernels(trace):
    return [name for (name,) in query(trace, "SELECT op_type FROM kernels ORDER BY id")]


def test_a_session_keeps_what_was_launched_between_start_and_stop(device, tmp_path):
    x, config = Tensor(np.ones(64, np.float32)), acl.prof.create_config([0], 1, 0, 0)
    for session in (tmp_path / "new" / "一", tmp_path / "two"):
        run("Neg", x)
        ok(acl.prof.init(str(session)))
        for op in ("Abs", "Exp"):
            run("Neg", x)
            ok(acl.prof.start(config))
            run(op, x)
            ok(acl.prof.stop(config))
        ok(acl.prof.finalize())
        (folder,) = session.iterdir()
        assert sorted(path.name for path in folder.iterdir()) == [
            "mindstudio_profiler_output",
            "trace.db",
        ]
        assert kernels(folder / "trace.db") == ["Abs", "Exp"]
        assert report(folder / "trace.db")["peak_memory_bytes"] >= 256
        files = sorted(folder.glob("mindstudio_profiler_output/*"))
        stems = [path.name.rsplit("_", 1)[0] for path in files]
        assert stems == ["api_statistic", "msprof", "op_statistic", "op_summary", "task_time"]
        assert len(files[3].read_text().splitlines()) == 3
    ok(acl.prof.destroy_config(config))


def test_a_session_leaves_the_run_s_own_trace_whole(tmp_path):
    script = """
config = acl.prof.create_config([0], 1, 0, 0)
run("Neg"); ok(acl.prof.init(".")); ok(acl.prof.start(config))
run("Abs"); ok(acl.prof.stop(config)); ok(acl.prof.finalize())
run("Exp"); ok(acl.prof.init("unfinished")); ok(acl.prof.start(config))
run("Relu")
"""
    run_python("t.db", UNARY + script, cwd=tmp_path)
    assert kernels(tmp_path / "t.db") == ["Neg", "Abs", "Exp", "Relu"]
    assert kernels(*tmp_path.glob("PROF_*/trace.db")) == ["Abs"]
    assert kernels(*tmp_path.glob("unfinished/PROF_*/trace.db")) == ["Relu"]


def test_named_ranges(device, tmp_path):
    x, config = Tensor(np.ones(64, np.float32)), acl.prof.create_config([0], 1, 0, 0)
    stamp, step = acl.prof.create_stamp(), acl.prof.create_step_info()
    ok(acl.prof.init(str(tmp_path)))
    ok(acl.prof.start(config))
    ok(acl.prof.get_step_timestamp(step, 0, 0))
    ok(acl.prof.set_stamp_trace_message(stamp, "前向 and more", 2))
    started = ok(acl.prof.range_start(stamp))
    run("Abs", x)
    with acl.prof.named_range("inner"):
        run("Exp", x)
    ok(acl.prof.range_stop(started))
    ok(acl.prof.mark_ex("mark", 0))
    run("Neg", x)
    ok(acl.prof.get_step_timestamp(step, 1, 0))
    ok(acl.prof.stop(config))
    ok(acl.prof.finalize())
    acl.prof.destroy_stamp(stamp)
    acl.prof.destroy_step_info(step)
    (trace,) = tmp_path.glob("PROF_*/trace.db")
    ns = dict(query(trace, "SELECT op_type, duration_ns FROM kernels"))
    assert {row["name"]: row["device_ns"] for row in report(trace)["ranges"]} == {
        "step": sum(ns.values()),
        "前向": ns["Abs"] + ns["Exp"],
        "inner": ns["Exp"],
        "mark": 0,
    }


def test_calls_out_of_order_are_refused(device, tmp_path):
    config = acl.prof.create_config([0], 1, 0, 0)
    refused(acl.prof.start(config), NOT_RUN, "aclprofInit")
    refused(acl.prof.finalize(), NOT_RUN)
    refused(acl.prof.pop(), INVALID, "no range")
    refused(acl.prof.range_stop(12345), INVALID, "not open")
    refused(acl.prof.mark_ex("x" * 2000, 0), INVALID, "at most 1023 bytes")
    assert not acl.prof.create_config([99], 1, 0, 0)
    (tmp_path / "file").touch()
    assert acl.prof.init(str(tmp_path / "file" / "below")) != 0
    ok(acl.prof.init(str(tmp_path)))
    refused(acl.prof.init(str(tmp_path)), ALREADY_RUN)
    refused(acl.prof.stop(config), NOT_RUN, "not started")
    ok(acl.prof.start(config))
    refused(acl.prof.start(config), ALREADY_RUN)
    ok(acl.prof.finalize())
    ok(acl.prof.destroy_config(config))
    refused(acl.prof.destroy_config(config), INVALID)


def test_the_profiler_key_of_acl_json(tmp_path):
    sections = [
        {"switch": "maybe"},
        {"switch": "on", "output": 3},
        {"switch": "ON", "output": "out"},
    ]
    for i, section in enumerate(sections):
        text = json.dumps({"profiler": section}, indent=1).replace("\n", "\r\n")
        (tmp_path / f"{i}.json").write_text(text, encoding="utf-8-sig")
    script = f"""
import acl, glob, numpy as np
from single_op import *
refused(acl.init("0.json"), 100010, "0.json", "switch")
refused(acl.init("1.json"), 100010, "1.json", "output")
ok(acl.init("2.json")); ok(acl.rt.set_device(0))
{UNARY}
run("Abs")
refused(acl.prof.init("."), {ALREADY_RUN}, "acl.json")
ok(acl.finalize())
assert glob.glob("out/PROF_*/mindstudio_profiler_output/op_summary_*.csv")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert kernels(*tmp_path.glob("out/PROF_*/trace.db")) == ["Abs"]


@pytest.mark.parametrize(
    ("flag", "traced"),
    [
        ("--trace-level=task", []),
        ("--trace-level=instruction", ["Abs", "Exp", "Neg"]),
        ("--trace-kernels=a*, N?g", ["Abs", "Neg"]),
    ],
)
def test_which_kernels_have_instructions(flag, traced, tmp_path):
    run_python(tmp_path / "t.db", UNARY + 'run("Abs"); run("Exp"); run("Neg")', flag)
    assert query(
        tmp_path / "t.db",
        "SELECT op_type, count(*) = instructions FROM kernels JOIN instructions ON kernel_id = id"
        " GROUP BY id",
    ) == [(name, 1) for name in traced]
