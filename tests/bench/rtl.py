"""The RTL vector unit against the fast model. `rtl.py measure` is the child that does the work."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import acl

ELEMENTS, RUNS = 1 << 20, 5
FLOAT16, ND, HOST_TO_DEVICE = 1, 2, 1


def measure():
    """Prints the least CPU time of one fp16 Add."""
    assert acl.init() == acl.rt.set_device(0) == 0
    stream, _ = acl.rt.create_stream()
    descs, buffers = [], []
    for seed in range(3):
        data = np.random.default_rng(seed).normal(size=ELEMENTS).astype(np.float16)
        memory, _ = acl.rt.malloc(data.nbytes, 0)
        assert (
            acl.rt.memcpy(memory, data.nbytes, data.ctypes.data, data.nbytes, HOST_TO_DEVICE) == 0
        )
        descs.append(acl.create_tensor_desc(FLOAT16, [ELEMENTS], ND))
        buffers.append(acl.create_data_buffer(memory, data.nbytes))
    assert acl.op.set_model_dir("models") == 0
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        arguments = (descs[:2], buffers[:2], descs[2:], buffers[2:], acl.op.create_attr(), stream)
        assert acl.op.execute_v2("Add", *arguments) == acl.rt.synchronize_stream(stream) == 0
        times.append(time.process_time() - start)
    print(min(times))


def seconds(unit):
    env = {"ACLSIM_VECTOR_UNIT": unit, "ACLSIM_THREADS": "1", "ACLSIM_TRACE": f"{unit}.db"}
    command = [sys.executable, "-B", SCRIPT, "measure"]
    return float(subprocess.check_output(command, env=os.environ | env))


def main():
    tensor = {"type": "float16", "format": "ND", "shape": [ELEMENTS]}
    add = {"op": "Add", "input_desc": [tensor, tensor], "output_desc": [tensor]}
    Path("add.json").write_text(json.dumps([add]))
    subprocess.check_output(["atc", "--singleop=add.json", "--output=models"])
    fast = seconds("fast")
    for unit in ["rtl", "lockstep"]:
        slow = seconds(unit)
        with closing(sqlite3.connect(f"{unit}.db")) as db:
            (cycles,) = db.execute("SELECT value FROM facts WHERE key = 'rtl_cycles'").fetchone()
        print(
            f"{f'fp16 Add, --vector-unit {unit} / fast':58} {slow / fast:7.0f}x   "
            f"{int(cycles) / RUNS / slow:,.0f} vector cycles/s, "
            f"{ELEMENTS / slow / 1e6:.1f} million lanes/s",
            flush=True,
        )


SCRIPT = Path(__file__).resolve()
if __name__ == "__main__":
    if sys.argv[1:] == ["measure"]:
        measure()
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main()
