"""Ways to make traces, real and made up, and to read them with the commands."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).parents[2]
TUNING = ROOT / "examples/tuning"
CATEGORIES = ["compute_ns", "communication_ns", "copies_ns", "host_bound_ns", "idle_ns"]
AWKWARD_NAMES = [
    '</script><script>window.broken = 1</script><img src=x onerror="window.broken = 1">',
    "=1+2",
    'a, "b"; it\'s\\',
    "卷积层",
    "<!-- @SCRIPT@ \u2028 %s",
]


def aclsim(*words, status=0, **options):
    command = ["aclsim", *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == status, result.stderr
    return result


def report(*traces):
    return json.loads(aclsim("report", "--json", *traces).stdout)


def query(trace, sql):
    with closing(sqlite3.connect(f"file:{trace}?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


def run_python(trace, script, *flags, **options):
    """Runs a script on device 0, with `ok` and `Tensor` at hand."""
    start = "import acl, numpy as np\nfrom single_op import *\n"
    start += "ok(acl.init()); ok(acl.rt.set_device(0))\n"
    command = ["run", "--trace", trace, *flags, "--", sys.executable, "-c", start + script]
    return aclsim(*command, **options)


def run_silu(trace, *flags, source="overlapped.s"):
    """The last step of the tuning example."""
    program = [sys.executable, TUNING / "run.py", TUNING / source, "--blocks=48", "--tile=4096"]
    aclsim("run", "--trace", trace, *flags, "--", *program)
    return trace


class MadeUp:
    """A trace whose every time the test chooses. It is whole once the `with` ends."""

    def __init__(self, path, rank=0, run_id="job"):
        self.db = sqlite3.connect(path)
        self.db.executescript(
            "PRAGMA synchronous = OFF; PRAGMA application_id = 0x41434c54; PRAGMA user_version = 1;"
            f"BEGIN; {(ROOT / 'traces/schema.sql').read_text()}"
        )
        facts = {"run_id": run_id, "rank": rank, "mode": "full", "soc": "Chip", "split": 1}
        facts |= {"clock_mhz": 1000, "cube_cores": 2, "vector_cores": 4, "memory_gb_per_s": 100}
        facts |= {"cube_gflops": 8000, "vector_gflops": 500, "command": AWKWARD_NAMES[0]}
        self.db.executemany("INSERT INTO fact_rows VALUES (?, ?)", facts.items())
        self.last_task = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.db.commit()
        self.db.close()

    def add(self, table, **row):
        marks = ",".join("?" * len(row))
        sql = f"INSERT INTO {table} ({','.join(row)}) VALUES ({marks})"
        return self.db.execute(sql, list(row.values())).lastrowid

    def name(self, text):
        return self.add("names", text=text)

    def task(self, table, start, end, queued, **row):
        self.last_task += 1
        times = {"start_ns": start, "duration_ns": end - start, "queued_ns": queued}
        return self.add(table, id=self.last_task, **times, **row)

    def variant(self, name, device=0, stream=1, **counters):
        label = self.add("labels", name=name, op_type=name, layer=name)
        place = {"device": device, "stream": stream, "label_id": label, "engine": "vector"}
        return self.add("variants", **place, blocks=1, **counters)

    def kernel(self, name, start, end, queued=0, **more):
        return self.task("kernel_rows", start, end, queued, variant_id=self.variant(name, **more))

    def copy(self, start, end, queued=0):
        kind = self.name("host_to_device")
        return self.task(
            "copy_rows", start, end, queued, device=0, stream=2, kind_id=kind, bytes=64
        )

    def collective(self, sequence, start, end, device=0, group=7):
        names = {"op_id": self.name("AllReduce"), "algorithm_id": self.name("ring")}
        row = {"device": device, "stream": 3, "bytes": 4096, "group_id": group, **names}
        return self.task("collective_rows", start, end, 0, sequence=sequence, **row)

    def launches(self, count, kernels=100):
        """Each from a call of its own, 10 us apart."""
        for i in range(kernels):
            self.variant(f"layer{i}", cycles=1000 + i, vector_flops=4096 << i % 9, bytes_read=65536)
        numbers = f"WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})"
        call = self.name("aclopExecuteV2")
        self.db.execute(
            f"{numbers} INSERT INTO call_rows"
            f" SELECT i, i * 10000, 3000 + i % 7, {call}, 0, 0 FROM n"
        )
        self.db.execute(
            f"{numbers} INSERT INTO kernel_rows SELECT i, i, i * 10000 + 3500 + i % 13,"
            f" 2000 + i * 37 % 4000, 400, 1 + i % {kernels} FROM n"
        )


def write_job(paths, late=2):
    """Three steps of 1000 us on each rank.

    A rank computes for 400 us, or 700 if it is `late`, and then joins an all-reduce that ends with
    the step. For 100 us of that, a second kernel runs too.
    """
    for rank, path in enumerate(paths):
        with MadeUp(path, rank) as trace:
            for step in range(3):
                start = step * 1_000_000
                ready = start + (700_000 if rank == late else 400_000)
                trace.kernel("forward", start, ready)
                trace.kernel("update", start + 800_000, start + 900_000)
                task = trace.collective(step, ready, start + 1_000_000)
                use = {"link_id": trace.name("hccs"), "bytes": 6144, "busy_ns": 150_000 + rank}
                trace.add("link_rows", task_id=task, device=0, peer=(rank + 1) % len(paths), **use)
    return paths[0]


def write_awkward_names(path):
    with MadeUp(path) as trace:
        for i, name in enumerate(AWKWARD_NAMES):
            trace.kernel(name, i * 1000, i * 1000 + 900 - i, vector_flops=100, bytes_read=50)
            trace.add("range_rows", thread=0, name=name, start_ns=i * 1000, duration_ns=500 - i)
            trace.add("finding_rows", kind="leak", severity="warning", message=name)
            trace.add("host_op_rows", name=name, op_type=name, reason=name, count=9 - i)
    return path
