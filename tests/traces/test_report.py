"""`aclsim report` and `diff`, on traces whose figures are known by hand, and on bad files."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from traces.tracing import (
    AWKWARD_NAMES,
    CATEGORIES,
    ROOT,
    MadeUp,
    aclsim,
    query,
    report,
    run_python,
    write_awkward_names,
    write_job,
)


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_instant_counts_once():
    with MadeUp("t.db") as trace:
        trace.copy(100, 300)
        trace.kernel(
            "a", 200, 600, vector_flops=50_000, bytes_read=30_000, hbm_bytes=20_000, cycles=1
        )
        trace.kernel("b", 500, 700, stream=4)
        trace.collective(0, 650, 900)
        trace.kernel("b", 1400, 1500, queued=100, stream=4)
        trace.add("range_rows", thread=0, name="all", start_ns=0, duration_ns=2000)
        for in_use in (100, 700, 300):
            trace.add("memory_rows", device=0, in_use_bytes=in_use, time_ns=in_use)
    result = report("t.db")
    assert [result["time"][key] for key in CATEGORIES] == [600, 200, 100, 400, 700]
    assert (result["total_ns"], result["peak_memory_bytes"]) == (2000, 700)
    for table in ("op_types", "layers", "kernels"):
        assert columns(result[table], "name", "count", "total_ns") == [("a", 1, 400), ("b", 2, 300)]
    assert columns(result["kernels"], "compute_share", "bandwidth_share")[0] == (0.25, 0.5)
    text = aclsim("report", "t.db").stdout
    assert "Where the 2.00 us of simulated time went\n  compute          600 ns   30.0%" in text


def test_ranks_are_reported_together():
    write_job(["job.3.db", "job.db", "job.1.db", "job.2.db"])
    result = report("job.db")
    keys = "name", "collective_ns", "overlapped_ns", "waiting_ns", "times_last", "delay_ns"
    early, late = (1_800_000, 300_000, 900_000, 0, 0), (900_000, 300_000, 0, 3, 900_000)
    assert columns(result["communication"], *keys) == [
        (f"rank {rank}, device 0", *(late if rank == 2 else early)) for rank in range(4)
    ]
    assert result["straggler"] == "rank 2, device 0"
    assert columns(result["advice"], "kind", "saving_ns") == [("straggler", 900_000)]
    assert "computes for 2.40 ms, and its peers for 1.50 ms" in result["advice"][0]["message"]
    assert columns(result["collectives"], "count", "share") == [(12, 6.3 / 12)]
    busiest = result["links"][0]
    assert columns([busiest], "name", "link", "bytes") == [("rank 3, device 0 to 0", "hccs", 18432)]
    assert (busiest["share"], busiest["collective_share"]) == pytest.approx((0.15, 0.25), 1e-4)
    assert all(sum(row[key] for key in CATEGORIES) == 3_000_000 for row in result["devices"])
    text = aclsim("report", "job.db").stdout
    assert "The straggler is rank 2, device 0." in text and "rank 3, device 0 to 0" in text


def test_an_even_job_has_no_straggler_and_its_files_may_be_named():
    write_job(["a.db", "b.db", "b.1.db"], late=None)
    result = report("b.1.db", "b.db", "a.db", "./a.db")
    assert columns(result["devices"], "rank") == [(0,), (1,), (2,)]
    assert (result["straggler"], result["advice"]) == (None, [])
    assert columns(result["communication"], "waiting_ns") == [(0,)] * 3


def test_a_real_job_with_a_slow_rank():
    script = """
import os
rank = int(os.environ["RANK_ID"])
ok(acl.rt.set_device(int(os.environ["ASCEND_DEVICE_ID"])))
comm = ok(acl.hccl.comm_init_cluster_info(os.environ["RANK_TABLE_FILE"], rank))
x = Tensor(np.ones(1 << 18, np.float32))
for _ in range(100 if rank == 1 else 0):
    ok(acl.op.compile_and_execute("Abs", *lists([x], [x]), 0, 0, 0, None, 0))
ok(acl.hccl.all_reduce(x.address, x.address, 1 << 18, 4, 0, comm, 0))
assert (x.read() == 2).all()
"""
    start = "import acl, numpy as np\nfrom single_op import *\nok(acl.init())"
    aclsim("launch", "-n", 2, "--trace", "job.db", "--", sys.executable, "-c", start + script)
    result = report("job.db")
    assert result["straggler"] == "rank 1, device 1"
    assert not any("a trace is missing" in note for note in result["notes"])
    assert any("only 1 of its 2 ranks" in note for note in report("job.1.db")["notes"])
    assert result["devices"][0]["compute_ns"] == 0  # its only kernels are the all-reduce's
    sql = "SELECT rank, start_ns FROM collectives"  # the first rank to start gets the first file
    starts = dict(query(f, sql)[0] for f in ("job.db", "job.1.db"))
    assert columns(result["communication"], "waiting_ns", "overlapped_ns") == [
        (starts[1] - starts[0], 0),
        (0, 0),
    ]
    assert columns(result["links"], "bytes") == [(1 << 20,)] * 2
    assert all(0 < link["collective_share"] < 1 for link in result["links"])


def test_threads_meet_only_within_their_group():
    with MadeUp("t.db") as trace:
        for device, (group, start) in enumerate([(1, 0), (1, 100), (2, 500), (2, 200)]):
            trace.collective(0, start, 1000, device, group)
    result = report("t.db")
    assert columns(result["communication"], "waiting_ns") == [(100,), (0,), (0,), (300,)]
    assert result["straggler"] == "device 2"


def test_advice_on_collectives_between_kernels_and_on_the_ai_cpu():
    with MadeUp("t.db") as trace:
        for step in range(10):
            trace.kernel("layer", step * 9000, step * 9000 + 5000)
            trace.collective(step, step * 9000 + 5000, step * 9000 + 9000)
        trace.kernel("/" + "block/" * 12 + "sort,/block/relu", 90_000, 100_000)
        trace.db.execute("UPDATE variants SET engine = 'ai_cpu' WHERE id = 11")
    assert columns(report("t.db")["advice"], "kind", "saving_ns") == [
        ("communication_not_overlapped", 40_000),
        ("ai_cpu", 10_000),
    ]
    assert "/block/sort  ai_cpu" in aclsim("report", "t.db").stdout


def test_findings_host_operators_and_awkward_names():
    result = report(write_awkward_names("t.db"))
    for table, key in [("kernels", "name"), ("ranges", "name"), ("findings", "message")]:
        assert [row[key] for row in result[table]] == AWKWARD_NAMES
    assert columns(result["host_ops"], "name", "reason", "count")[1] == ("=1+2", "=1+2", 8)
    text = aclsim("report", "t.db").stdout
    assert "warning, leak: 卷积层" in text
    assert "卷积层" in text.split("Operators that ran on the host")[1].split("Findings")[0]


def test_control_characters_and_bad_bytes_do_not_reach_the_terminal():
    with MadeUp("t.db") as trace:
        trace.kernel(b"a\x1b[2Jb\xff", 0, 10)
    assert "\x1b" not in aclsim("report", "t.db").stdout
    assert report("t.db")["kernels"][0]["name"] == "a\x1b[2Jb?"


def test_the_first_version_s_file():
    result = report(ROOT / "tests/traces/version1.db")
    assert columns(result["kernels"], "name", "total_ns") == [('it\'s "加"', 100)]
    assert "only 1 of its 4 ranks" in result["notes"][0]
    assert result["notes"][1:] == [
        "A task failed: out of range",
        'it\'s "加" overflowed in 1 of 1 launches.',
    ]


# ---- diff ----


@pytest.fixture
def pair():
    for path, times, rate in [("a.db", (1000, 500, 50, 0), 100), ("b.db", (900, 800, 0, 20), 80)]:
        with MadeUp(path) as trace:
            trace.add("profile_rows", key="hbm_gb_per_s", value=rate)
            trace.add("profile_rows", key="clock_mhz", value=1000)
            for name, ns in zip(("faster", "slower", "old", "new"), times, strict=True):
                if ns:
                    trace.kernel(name, 0, ns, cores_used=rate // 10)
    return "a.db", "b.db"


def test_diff_puts_the_largest_change_first(pair):
    diff = json.loads(aclsim("diff", "--json", *pair).stdout)
    assert columns(diff["kernels"], "name", "change_ns", "changes") == [
        ("slower", 300, "cores 10 -> 8"),
        ("faster", -100, "cores 10 -> 8"),
        ("old", -50, "only in A"),
        ("new", 20, "only in B"),
    ]
    assert diff["profile"] == [{"key": "hbm_gb_per_s", "before": "100", "after": "80"}]
    text = aclsim("diff", *pair).stdout
    assert "+60.0%" in text and "hbm_gb_per_s" in text


def test_diff_gates_on_a_slowdown(pair):
    """The kernels' sum goes from 1550 to 1720 ns: 10.97% more."""
    aclsim("diff", "--fail-over", "11", *pair)
    assert "all kernels went" in aclsim("diff", "--fail-over", "10.9%", *pair, status=1).stderr
    aclsim("diff", "--fail-over", "0", "a.db", "a.db")
    assert "not a percentage" in aclsim("diff", "--fail-over", "nan", *pair, status=2).stderr


def test_a_kernel_that_is_quick_because_it_failed_does_not_pass_the_gate(pair):
    with MadeUp("failed.db") as trace:
        trace.kernel("faster", 0, 10)
        trace.db.execute("INSERT INTO failure_rows SELECT id, 'out of range' FROM kernel_rows")
    assert "failed in B" in aclsim("diff", "--fail-over=5", "a.db", "failed.db", status=1).stderr
    aclsim("diff", "--fail-over=0", "failed.db", "failed.db")


# ---- Files in every state ----


def test_a_trace_is_read_while_it_is_written():
    script = """
import json, subprocess, time
x = Tensor(np.ones(64, np.float32))
for wanted in (1, 2):
    ok(acl.op.compile_and_execute("Abs", *lists([x], [x]), 0, 0, 0, None, 0))
    x.read()
    command = "aclsim report --json --html t.html t.db".split()
    while json.loads(subprocess.check_output(command))["counts"]["kernels"] != wanted:
        time.sleep(0.1)
"""
    run_python("t.db", script)
    assert report("t.db")["counts"]["kernels"] == 2


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_read_only_folder(journal):
    with tempfile.TemporaryDirectory() as folder:
        trace = write_awkward_names(Path(folder, "t.db"))
        with closing(sqlite3.connect(trace)) as db:
            db.execute(f"PRAGMA journal_mode = {journal}")
        program = shutil.copy(shutil.which("aclsim"), folder)
        trace.chmod(0o444)
        Path(folder).chmod(0o555)
        user = {"user": 65534} if os.geteuid() == 0 else {}  # root could write anyway
        text = subprocess.check_output([program, "report", "--json", trace], cwd=folder, **user)
        assert json.loads(text)["counts"]["kernels"] == 5
        assert sorted(os.listdir(folder)) == ["aclsim", "t.db"]


def change(sql):
    def spoil(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(sql)

    return spoil


BAD_FILES = {
    "missing": (Path.unlink, "No such file"),
    "empty": (lambda path: path.write_bytes(b""), "is empty"),
    "text": (lambda path: path.write_text("Op Name,OP Type\n" * 9), "not an SQLite database"),
    "foreign": (change("PRAGMA application_id = 0"), "another program's"),
    "newer": (change("PRAGMA user_version = 2"), "newer than this aclsim"),
    "cut off": (lambda path: os.truncate(path, 9000), "damaged"),
    "overwritten": (lambda p: p.write_bytes(p.read_bytes()[:8192].ljust(99999, b"x")), "damaged"),
    "without a table": (change("DROP TABLE kernel_rows"), "damaged"),
    "with loose rows": (change("DELETE FROM variants"), "damaged"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_left_alone(kind):
    spoil, words = BAD_FILES[kind]
    bad = Path(shutil.copy(write_awkward_names("good.db"), "bad.db"))
    spoil(bad)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command in (
        "report bad.db --html out",
        "diff good.db bad.db",
        "export good.db bad.db --format perfetto -o out",
    ):
        result = aclsim(*command.split(), status=1)
        assert "bad.db: " in result.stderr and words in result.stderr and not result.stdout
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_trace_is_never_taken_for_the_output():
    write_awkward_names("t.db")
    for command in ("report t.db --html t.db", "export t.db --format perfetto -o t.db"):
        assert "refusing to overwrite" in aclsim(*command.split(), status=1).stderr
    assert report("t.db")["counts"]["kernels"] == 5


def test_values_mode_has_counts_and_no_times():
    shutil.copy(write_awkward_names("timed.db"), "t.db")
    change("UPDATE fact_rows SET value = 'values' WHERE key = 'mode'")("t.db")
    result = report("t.db")
    assert (result["total_ns"], result["kernels"][0]["total_ns"]) == (None, None)
    assert "values mode" in aclsim("report", "t.db").stdout
    assert "values mode" in aclsim("diff", "timed.db", "t.db", status=1).stderr
