"""`aclsim export`, read back by parsers of the tests' own."""

import csv
import io
import json
from collections import Counter, defaultdict

import pytest

from traces.tracing import (
    AWKWARD_NAMES,
    aclsim,
    query,
    run_python,
    write_awkward_names,
    write_job,
)

SCRIPT = """
a, b, c = (Tensor(np.ones((256, 256), np.float16)) for _ in range(3))
with acl.prof.named_range("step"):
    for op in ("MatMul", "Add", "Add"):
        ok(acl.op.compile_and_execute(op, *lists([a, b], [c]), 0, 0, 0, None, 0))
        ok(acl.rt.memcpy_async(a.address, 512, b.address, 512, 3, 0))
    c.read()
"""
HEAD = (
    "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Dim,"
)


@pytest.fixture(scope="module", params=["Ascend910B2", "Ascend910A"])
def trace(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / f"{request.param}.db"
    run_python(path, SCRIPT, "--soc", request.param, "--trace-kernels=MatMul")
    return path


def timeline(trace, suffix):
    aclsim("export", trace, "--format=perfetto", "-o", trace.with_suffix(suffix))
    return trace.with_suffix(suffix).read_bytes()


def tables(trace):
    folder = trace.with_suffix("")
    aclsim("export", trace, "--format=msprof", "-o", folder)
    return {
        path.stem: list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))
        for path in folder.iterdir()
    }


def recorded_spans(trace):
    views = {"kernel": "name FROM kernels", "copy": "kind FROM copies"}
    views |= {"api_call": "name FROM api_calls", "range": "name FROM ranges"}
    return Counter(
        (kind, *row)
        for kind, rest in views.items()
        for row in query(trace, f"SELECT start_ns, duration_ns, {rest}")
    )


def assert_spans(trace, spans):
    in_cores = [span for span in spans if span[0] in ("instruction", "stall")]
    assert [(len(in_cores),)] == query(trace, "SELECT count(*) FROM instructions") != [(0,)]
    others = Counter(span for span in spans if span[0] != "flag") - Counter(in_cores)
    assert others == recorded_spans(trace)


def assert_flows(trace, flows):
    """Each is a pair of spans: (category, start, length, name)."""
    assert all(cause[1] <= effect[1] for cause, effect in flows)
    ((waits,),) = query(trace, "SELECT count(*) FROM instructions WHERE text LIKE 'wait_flag%'")
    assert Counter((cause[3].split()[0], effect[0]) for cause, effect in flows) == {
        ("aclopCompileAndExecute", "kernel"): 3,
        ("aclrtMemcpyAsync", "copy"): 3,
        ("aclrtMemcpy", "copy"): 4,
        ("set_flag", "flag"): waits,
    }


def test_perfetto_json(trace):
    events = json.loads(timeline(trace, ".json"))["traceEvents"]
    tracks, flows = defaultdict(list), defaultdict(list)
    for event in events:
        if event["ph"] not in "Xsf":
            continue
        track, start = tracks[event["pid"], event["tid"]], round(event["ts"] * 1000)
        if event["ph"] == "X":
            track.append((event["cat"], start, round(event["dur"] * 1000), event["name"]))
        else:
            flows[event["id"]].append([span for span in track if span[1] <= start][-1])
        if "bind_id" in event:
            assert event["flow_in" if flows[event["bind_id"]] else "flow_out"]
            flows[event["bind_id"]].append(track[-1])
    assert_spans(trace, [span for track in tracks.values() for span in track])
    assert_flows(trace, flows.values())
    assert set(tracks) <= {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    for track in map(sorted, ([span[1:3] for span in track] for track in tracks.values())):
        assert all(sum(a) <= b[0] for a, b in zip(track, track[1:]))


def fields(data):
    """A protobuf message as {field number: values}."""
    found, stream = defaultdict(list), io.BytesIO(data)

    def varint():
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * varint()

    readers = {0: varint, 1: lambda: stream.read(8), 2: lambda: stream.read(varint())}
    while stream.tell() < len(data):
        key = varint()
        found[key >> 3].append(readers[key & 7]())
    return found


def test_perfetto_protobuf(trace):
    """The numbers are those of Trace, TracePacket, TrackDescriptor and TrackEvent."""
    tracks, begun, spans, memory, flows = set(), {}, [], [], defaultdict(list)
    for packet in map(fields, fields(timeline(trace, ".pftrace"))[1]):
        assert packet[10] == [1]
        if packet[60]:
            track = fields(packet[60][0])
            assert set(track[5]) <= tracks and track[1][0] not in tracks
            tracks.add(track[1][0])
            continue
        event, (ns,) = fields(packet[11][0]), packet[8]
        (kind,), (track,) = event[9], event[11]
        assert track in tracks
        if kind in (1, 3):
            assert track not in begun
            begun[track] = (event[22][0].decode(), ns, event[23][0].decode(), event[47])
        if kind in (2, 3):
            category, start, name, links = begun.pop(track)
            spans.append((category, start, ns - start, name))
            for link in links:
                flows[link].append(spans[-1])
        if kind == 4:
            memory.append((ns, *event[30]))
    assert not begun
    assert_flows(trace, flows.values())
    assert_spans(trace, spans)
    assert memory == query(trace, "SELECT time_ns, in_use_bytes FROM memory")


def test_msprof_tables(trace):
    found = tables(trace)
    headers = {name: ",".join(rows[0]) for name, rows in found.items()}
    summary = headers.pop("op_summary")
    assert headers == {
        "op_statistic": "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),"
        "Avg Time(us),Max Time(us),Ratio(%)",
        "task_time": "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),"
        "task_start(us),task_stop(us)",
        "api_statistic": "Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance",
    }
    split = "910B" in trace.name
    assert summary.startswith(HEAD + ("Mix Block Dim," if split else "HF32 Eligible,"))
    assert all(None not in row and None not in row.values() for t in found.values() for row in t)
    rows = found["op_summary"]
    assert [(row["OP Type"], float(row["Task Duration(us)"])) for row in rows] == query(
        trace, "SELECT op_type, duration_ns / 1000.0 FROM kernels"
    )
    assert [row["Task Type"] for row in rows[:2]] == [
        "AI_CORE",
        "AI_VECTOR_CORE" if split else "AI_CORE",
    ]
    assert rows[0]["Input Shapes"] == '"256,256;256,256"'
    assert 0 < float(rows[0]["aic_mac_ratio" if split else "mac_ratio"]) < 1
    assert {row["OP Type"]: row["Count"] for row in found["op_statistic"]} == {
        "MatMul": "1",
        "Add": "2",
    }
    assert sum(float(row["Ratio(%)"]) for row in found["op_statistic"]) == pytest.approx(
        100, abs=0.01
    )
    assert len(found["task_time"]) == 6
    calls = {row["API Name"]: int(row["Count"]) for row in found["api_statistic"]}
    assert calls == dict(query(trace, "SELECT name, count(*) FROM api_calls GROUP BY 1"))


def test_op_summary_goes_back_in_through_predict(trace):
    tables(trace)
    answer = aclsim("predict", "--soc", trace.stem, trace.with_suffix("") / "op_summary.csv")
    rows = list(csv.DictReader(io.StringIO(answer.stdout)))
    assert len(rows) == 3
    for row in rows:  # the two differ in what L2 holds
        assert float(row["simulated_us"]) == pytest.approx(float(row["Task Duration(us)"]), rel=0.3)


def test_all_ranks_are_exported_together(tmp_path):
    job = write_job([tmp_path / name for name in ("j.db", "j.1.db", "j.2.db", "j.3.db")])
    events = json.loads(timeline(job, ".json"))["traceEvents"]
    groups = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    waits = Counter(
        (groups[e["pid"]], e["name"], e["dur"]) for e in events if e.get("cat") == "wait"
    )
    assert waits == {(f"rank {r}, device 0", "waiting for rank 2, device 0", 300): 3 for r in "013"}
    found = tables(job)
    forward = [row for row in found["op_statistic"] if row["OP Type"] == "forward"]
    assert [(row["Rank ID"], row["Total Time(us)"]) for row in forward] == [
        (rank, "2100.000" if rank == "2" else "1200.000") for rank in "0123"
    ]
    assert sum(row["Task Type"] == "COMMUNICATION" for row in found["op_summary"]) == 12


def test_names_stay_text(tmp_path):
    trace = write_awkward_names(tmp_path / "t.db")
    events = json.loads(timeline(trace, ".json"))["traceEvents"]
    assert [e["name"] for e in events if e.get("cat") == "kernel"] == AWKWARD_NAMES
    expected = ["'" + name if name[0] == "=" else name for name in AWKWARD_NAMES]
    found = tables(trace)
    for table, column in [
        ("op_summary", "Op Name"),
        ("op_statistic", "OP Type"),
        ("task_time", "kernel_name"),
    ]:
        assert [row[column] for row in found[table]] == expected
