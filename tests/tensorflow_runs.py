"""Runs TensorFlow in fresh processes without importing it again, and reads their traces live."""

import atexit
import collections
import contextlib
import ctypes
import functools
import itertools
import os
import pickle
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest

from acl._binding import library
from aclsim_tensorflow import hooks, plugin

SOURCE = Path(__file__).resolve().parents[1]
sys.path.append(str(SOURCE / "examples/tensorflow"))
MARK = b"end of a recording"
PATIENCE_S = 900
marks = itertools.count(1)


def in_child(function, *args, **environment):
    """Calls the function in a fork that records a trace, and gives its result.

    Under the checker there must be no finding, not even at exit.
    """
    assert not plugin.loaded and not hooks.has_started(), "a test started TensorFlow before this"
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer")
        if not (child := os.fork()):
            try:
                signal.alarm(PATIENCE_S)
                atexit._clear()
                os.chdir(folder)
                os.environ.update(ACLSIM_TRACE=f"{folder}/trace.db", **environment)
                answer.write_bytes(pickle.dumps((function(*args), None)))
            except BaseException:
                answer.write_bytes(pickle.dumps((None, traceback.format_exc())))
            finally:
                atexit._run_exitfuncs()
                sys.stdout.flush()
                ctypes.CDLL(None).exit(0)
        assert os.waitpid(child, 0)[1] == 0
        result, failure = pickle.loads(answer.read_bytes())
        if failure:
            pytest.fail(failure, pytrace=False)
        if "ACLSIM_CHECK" in environment:
            assert not query("SELECT message FROM findings", path=f"{folder}/trace.db")
    return result


def forked(test):
    @functools.wraps(test)
    def run(**arguments):
        in_child(lambda: test(**arguments))

    return run


def query(sql, *values, path=None):
    with contextlib.closing(
        sqlite3.connect(path or os.environ["ACLSIM_TRACE"], timeout=60)
    ) as trace:
        trace.row_factory = sqlite3.Row
        return [dict(row) for row in trace.execute(sql, values)]


def settle():
    """Waits until the trace holds all so far. Gives its last call, and its host operators."""
    for each in plugin.loaded.values():
        each.finish()
    library.aclsim_record_host_operator(MARK, MARK, MARK)
    number, counts = next(marks), collections.Counter()
    while counts.pop(MARK.decode(), 0) < number:
        time.sleep(0.05)
        rows = query("SELECT op_type, sum(count) AS runs FROM host_ops GROUP BY op_type")
        counts = collections.Counter({row["op_type"]: row["runs"] for row in rows})
    return query("SELECT coalesce(max(id), 0) AS id FROM api_calls")[0]["id"], counts


class Recording:
    """What the body of a `with` left in the trace."""

    def __enter__(self):
        self._first, self._earlier = settle()
        return self

    def __exit__(self, *failure):
        self.host_ops = settle()[1] - self._earlier
        for view in "kernels", "collectives", "copies":
            setattr(self, view, query(f"SELECT * FROM {view} WHERE api_call_id > ?", self._first))
        calls = query("SELECT name FROM api_calls WHERE id > ? ORDER BY id", self._first)
        self.calls = [call["name"] for call in calls]

    def launches_between_waits(self):
        kinds = {"aclsim_program_launch": "l", "aclrtSynchronizeStream": " "}
        return [len(run) for run in "".join(kinds.get(name, "") for name in self.calls).split()]

    def kernel(self, name):
        """Casts and copies that the compiler adds bear the node's name too, and do less."""
        named = [kernel for kernel in self.kernels if name in kernel["name"].split(",")]
        return max(named, key=lambda kernel: kernel["flops"])
