"""One rank of a job of test_jobs.py: `rank.py SCENE [VALUE]`. It prints what became of it."""

import array
import os
import signal
import sys
import time

import acl
from acl import hccl, rt

INT32, FP32, SUM, MAX = 2, 4, 0, 2
scene, value = sys.argv[1], int([*sys.argv, 1][2])
rank = int(os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["RANK_ID"])


def say(text):
    os.write(1, f"{rank}: {' '.join(text.split())}\n".encode())


def ok(result):
    *values, ret = result if isinstance(result, tuple) else (result,)
    if ret:
        say(f"failed with {ret}: {acl.get_recent_err_msg()}")
        sys.exit(1)
    return values[0] if values else None


if scene == "absent" and rank == 2:
    sys.exit(0)
ok(rt.set_device(int(os.environ.get("ASCEND_DEVICE_ID", rank))))
comm = ok(hccl.comm_init_cluster_info(os.environ["RANK_TABLE_FILE"], rank))
on = comm, ok(rt.create_stream())
data, host = ok(rt.malloc(64, 0)), array.array("i", [value] * 16)
ok(rt.memcpy(data, 64, host.buffer_info()[0], 64, 1))
ok(hccl.barrier(*on))
ok(rt.synchronize_stream(on[1]))

odd = rank == 1
if odd and scene == "killed":
    os.kill(os.getpid(), signal.SIGKILL)
elif odd and scene == "silent":
    time.sleep(3)
elif odd and scene == "left":
    ok(hccl.comm_destroy(comm))
    sys.exit(0)
elif odd and scene == "operation":
    ok(hccl.broadcast(data, 8, INT32, 1, *on))
elif scene == "order":
    ok(hccl.send(data, 8, INT32, (rank + 1) % 3, *on))
    ok(hccl.recv(data, 8, INT32, (rank - 1) % 3, *on))
elif scene == "transfer":
    ok((hccl.recv if odd else hccl.send)(data, 8 + odd, INT32, 1 - rank, *on))
elif scene == "parts":
    ok(hccl.all_to_all_v(data, [2, 2], [0, 2], INT32, data + 32, [2 + odd, 2], [0, 4], INT32, *on))
else:
    count = 8 + (odd and scene == "count")
    kind = FP32 if odd and scene == "type" else INT32
    ok(hccl.all_reduce(data, data, count, kind, MAX if odd and scene == "reduction" else SUM, *on))
ok(rt.synchronize_stream(on[1]))
ok(rt.memcpy(host.buffer_info()[0], 64, data, 64, 2))
say(f"sum {host[0]}")
ok(hccl.comm_destroy(comm))
