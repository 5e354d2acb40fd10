"""Replays from Python, under the checker and in the trace; and the queries."""

import json
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import acl
from checker import check

REPLAYS = Path(__file__).with_name("replays.py")


@pytest.mark.parametrize("schedule", ["deferred", "eager"])
def test_replays(schedule, tmp_path):
    lines = enumerate(REPLAYS.read_text().splitlines(), 1)
    expected = [(n, m[1]) for n, line in lines if (m := re.search(r"# gets ([a-z-]+)$", line))]
    result = check(tmp_path, sys.executable, REPLAYS, options=["--schedule", schedule])
    found = [
        (int(re.search(r"replays.py:(\d+) \(<module>", message)[1]), kind)
        for kind, severity, message in result.findings
        if severity == "error"
    ]
    assert (result.stdout, found) == ("ended\n", expected), result.stderr

    with closing(sqlite3.connect(tmp_path / "check.db")) as db:
        rows = db.execute(
            """SELECT op_type, engine, count(DISTINCT api_call_id), count(*)
               FROM kernels JOIN api_calls ON api_calls.id = api_call_id
               WHERE api_calls.name = 'aclmdlRIExecuteAsync' GROUP BY op_type ORDER BY op_type"""
        ).fetchall()
    assert rows == [("Abs", "vector", 3, 3), ("Neg", "ai_cpu", 3, 3)]
    events = json.loads((tmp_path / "model.json").read_text())
    assert [(event["tid"], event["args"]["Task Type"]) for event in events] == [
        (0, "record"),
        (1, "wait"),
        (0, "kernel"),
        (1, "CPU task"),
        (1, "record"),
        (0, "wait"),
        (0, "host function"),
    ]


def test_queries():
    assert acl.rt.set_device(1) == 0
    assert acl.get_cann_attribute_list() == ([0, 1, 2], 3, 0)
    assert acl.get_cann_attribute(1) == (1, 0)
    assert acl.get_device_capability(1, 0) == (24, 0)
    assert acl.sys_get_version_str("runtime") == ("1.17.0", 0)
    assert acl.sys_get_version_num("runtime") == (11700000, 0)
    assert acl.rt.get_device_capability(1, 1) == (0, 0)
    assert acl.rt.check_arch_compatibility(acl.get_soc_name()) == (1, 0)
    assert acl.rt.get_error_verbose(1)[0]["errorType"] == 0
    attributes, ret = acl.rt.pointer_get_attributes(acl.rt.malloc(8, 0)[0])
    assert (attributes, ret) == ({"location": {"id": 1, "type": 1}, "pageSize": 2 << 20}, 0)
    assert acl.rt.reset_device(1) == 0


def test_a_collective_is_refused_and_the_communicator_goes_on():
    assert acl.rt.set_device(0) == 0
    info, _ = acl.hccl.get_root_info()
    comm, _ = acl.hccl.comm_init_root_info(1, info, 0)
    stream, memory = acl.rt.create_stream()[0], acl.rt.malloc(64, 0)[0]
    assert acl.mdl.ri_capture_begin(stream, 0) == 0
    assert acl.hccl.all_reduce(memory, memory, 4, 4, 0, comm, stream) == 5  # HCCL_E_NOT_SUPPORT
    assert acl.mdl.ri_capture_end(stream)[1] == 0
    assert acl.hccl.all_reduce(memory, memory, 4, 4, 0, comm, stream) == 0
    assert acl.rt.synchronize_stream(stream) == 0
    assert acl.hccl.comm_destroy(comm) == acl.rt.reset_device(0) == 0
