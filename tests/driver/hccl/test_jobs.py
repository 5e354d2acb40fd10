"""Jobs of several processes: the three ways to run, and what goes wrong in them."""

import csv
import importlib.util
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "data_parallel"
TRAIN = [sys.executable, EXAMPLE / "train.py"]
RANK = [sys.executable, "-S", Path(__file__).with_name("rank.py")]
# TCP between the ranks, as between hosts, and all of it on the loopback interface.
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1".split()
MPIRUN += "--mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo".split()
CONFIG = Path("config.h")  # `make check` runs in the build folder
HAS_MPI = shutil.which("mpirun") and not (
    CONFIG.exists() and "undef HAVE_MPI" in CONFIG.read_text()
)
needs_mpi = pytest.mark.skipif(not HAS_MPI, reason="built without Open MPI")


@pytest.fixture(autouse=True)
def nothing_is_left_behind(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield
        assert [name for name in os.listdir(folder) if name.startswith("aclsim")] == []


def run(*command, **env):
    return subprocess.run(
        command, env={**os.environ, **env}, capture_output=True, text=True, timeout=120
    )


def launch(size, *command, **env):
    return run("aclsim", "launch", "-n", str(size), "--trace", "job.db", "--", *command, **env)


def lines(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return sorted(result.stdout.splitlines())


def query(sql):
    rows = []
    for path in Path().glob("job*.db"):
        with closing(sqlite3.connect(path)) as db:
            rows += db.execute(sql).fetchall()
    return sorted(rows)


@pytest.fixture(scope="module")
def in_threads():
    return lines(run(*TRAIN, "4"))


def test_training_matches_numpy(in_threads):
    spec = importlib.util.spec_from_file_location("train", EXAMPLE / "train.py")
    train = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(train)
    x, y = map(np.concatenate, zip(*map(train.samples, range(4))))
    first, second = train.first_weights()
    for _ in range(train.STEPS):
        hidden = np.tanh(x @ first)
        error = hidden @ second - y
        first = first - train.RATE / len(x) * x.T @ (error @ second.T * (1 - hidden**2))
        second = second - train.RATE / len(x) * hidden.T @ error
    results = [re.search(r"loss (\S+), weights (\w+)", line).groups() for line in in_threads]
    assert results == results[:1] * 4
    assert float(results[0][0]) == pytest.approx(np.mean(error**2), abs=2e-6)


def test_the_checker_finds_nothing_in_the_example_and_changes_no_result(in_threads):
    assert lines(run("aclsim", "check", "--trace", "job.db", "--", *TRAIN, "4")) == in_threads
    assert query("SELECT kind, message FROM findings") == []


def test_processes_give_the_same_weights_and_times(in_threads):
    assert lines(launch(4, *TRAIN)) == in_threads
    counts = query("SELECT rank, op, algorithm, count(*) FROM collectives WHERE op = 'AllReduce'")
    assert counts == [(rank, "AllReduce", "mesh", 61) for rank in range(4)]


@needs_mpi
def test_mpi_gives_the_same_weights_and_times(in_threads):
    assert lines(run(*MPIRUN, "-n", "4", *TRAIN, EXAMPLE / "four_ranks.json")) == in_threads


def test_more_ranks_than_a_server_has():
    result = launch(4, *RANK, "sum", ACLSIM_SET="server_devices=2")
    assert lines(result) == [f"{rank}: sum 4" for rank in range(4)]
    assert query("SELECT DISTINCT algorithm FROM collectives") == [("hierarchical",)] * 4


def test_two_scripts_with_one_table_do_not_meet():
    script = 'for r in 3 2 1 0; do RANK_ID=$r "$@" & done; wait'
    env = {**os.environ, "RANK_TABLE_FILE": str(EXAMPLE / "four_ranks.json")}
    jobs = [
        subprocess.Popen(
            ["sh", "-c", script, "sh", *RANK, "sum", value],
            env=env,
            stdout=subprocess.PIPE,
            text=True,
        )
        for value in ("1", "100")
    ]
    for job, total in zip(jobs, (4, 400)):
        printed = job.communicate(timeout=120)[0]
        assert sorted(printed.splitlines()) == [f"{rank}: sum {total}" for rank in range(4)]


USUAL = "HcclAllReduce(count 8, int32, sum)"


@pytest.mark.parametrize(
    ("scene", "size", "words"),
    [
        ("count", 4, f"rank 0: {USUAL} rank 1: HcclAllReduce(count 9, int32, sum)"),
        ("type", 2, f"rank 0: {USUAL} rank 1: HcclAllReduce(count 8, float32, sum)"),
        ("reduction", 2, "rank 1: HcclAllReduce(count 8, int32, max)"),
        ("operation", 2, "rank 1: HcclBroadcast(count 8, int32, root 1)"),
        ("order", 3, "rank 2: HcclSend(count 8, int32, to rank 0) waits for rank 0"),
        ("transfer", 2, "rank 1: HcclRecv(count 9, int32, from rank 0)"),
    ],
)
def test_every_rank_is_told_of_a_disagreement(scene, size, words):
    result = launch(size, *RANK, scene, ACLSIM_CHECK="1")
    assert result.returncode == 1
    assert result.stdout.count(words) == size, result.stdout
    assert ("collective-mismatch",) in query("SELECT kind FROM findings")


def test_parts_that_do_not_fit():
    told = launch(2, *RANK, "parts").stdout
    assert (
        "rank 0: HcclAlltoAllV(int32) sends 8 bytes rank 1: HcclAlltoAllV(int32) expects 12" in told
    )


def test_a_killed_rank_is_named():
    result = launch(3, *RANK, "killed")
    assert result.returncode == -signal.SIGKILL
    assert result.stdout.count("rank 1 is gone") == 2, result.stdout
    assert "rank 1 was ended by a signal" in result.stderr


def test_the_next_job_clears_up_after_a_rank_that_was_killed_while_joining():
    env = {**os.environ, "RANK_TABLE_FILE": str(EXAMPLE / "four_ranks.json"), "RANK_ID": "0"}
    with subprocess.Popen([*RANK, "sum"], env=env) as lone:
        while lone.poll() is None and not list(Path(env["TMPDIR"]).glob("aclsim*/0.*")):
            time.sleep(0.05)
        lone.kill()
        os.waitid(os.P_PID, lone.pid, os.WEXITED | os.WNOWAIT)  # it stays a zombie
        assert len(list(Path(env["TMPDIR"]).glob("aclsim*/0.*"))) == 1
        assert lines(launch(2, *RANK, "sum")) == ["0: sum 2", "1: sum 2"]
        assert list(Path(env["TMPDIR"]).glob("aclsim*")) == []


def test_a_rank_that_left_is_named():
    assert "0: failed with 507010" in (told := launch(2, *RANK, "left").stdout)
    assert "rank 1 has destroyed its communicator" in told


def test_a_rank_that_never_joins_is_named():
    told = launch(3, *RANK, "absent", HCCL_CONNECT_TIMEOUT="2").stdout
    assert told.count("rank 2 did not join") == 2, told


def test_a_rank_that_never_calls_is_named():
    told = launch(2, *RANK, "silent", HCCL_EXEC_TIMEOUT="1").stdout
    assert f"HCCL_EXEC_TIMEOUT, 1 s: rank 0: {USUAL} rank 1: no call yet" in told


def test_launch_ends_the_ranks_that_outlive_a_failure():
    result = launch(2, "sh", "-c", '[ "$RANK_ID" = 0 ] && exit 7; exec sleep 100')
    assert result.returncode == 7
    assert "rank 1 was ended by a signal" in result.stderr


def test_predict_times_collectives():
    rows = "op;ranks;bytes\nAllGather;2;20000000\nallreduce;16;4096\nGossip;2;8\nAllReduce;0;8\n"
    Path("table.csv").write_text(rows)
    free = "link_gb_per_s=1,device_copy_gb_per_s=1000000,hbm_gb_per_s=1000000"
    result = run("aclsim", "predict", "--set", free, "table.csv")
    gather, reduce, unknown, empty = csv.DictReader(result.stdout.splitlines())
    assert float(gather["simulated_us"]) == pytest.approx(10_000, rel=0.01)
    assert float(reduce["simulated_us"]) > 0
    assert "'Gossip' is not" in unknown["note"]
    assert "ranks must be a whole number" in empty["note"]
