"""Trains a two-layer network data-parallel: each rank has its own samples, and all share weights.

    train.py 4                         a thread for each of four devices
    aclsim launch -n 4 -- train.py     a process for each
    mpirun -n 4 train.py TABLE.json    the same under MPI, on any hosts

Gradients are summed on a stream of their own, so the last layer's sum overlaps the rest of the
backward pass.
"""

from __future__ import annotations

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

import acl

BATCH, INPUTS, HIDDEN, STEPS, RATE = 64, 16, 32, 30, 0.1
ACL_FLOAT, FORMAT_ND, HOST_TO_DEVICE, DEVICE_TO_HOST = 0, 2, 1, 2
HCCL_FP32, HCCL_SUM = 4, 0


def check(result: Any) -> Any:
    *values, ret = result if isinstance(result, tuple) else (result,)
    if ret != 0:
        raise RuntimeError(f"error {ret}: {acl.get_recent_err_msg()}")
    return values[0] if values else None


class Matrix:
    """On the current device, until `cleanup` closes."""

    def __init__(self, values: Any, cleanup: ExitStack) -> None:
        values = np.ascontiguousarray(values, np.float32)
        self.shape, self.count, size = values.shape, values.size, values.nbytes
        self.data = check(acl.rt.malloc(size, 0))
        self.desc = acl.create_tensor_desc(ACL_FLOAT, self.shape, FORMAT_ND)
        self.buffer = acl.create_data_buffer(self.data, size)
        check(acl.rt.memcpy(self.data, size, values.ctypes.data, size, HOST_TO_DEVICE))
        cleanup.callback(acl.rt.free, self.data)
        cleanup.callback(acl.destroy_tensor_desc, self.desc)
        cleanup.callback(acl.destroy_data_buffer, self.buffer)

    def read(self) -> Any:
        out = np.empty(self.shape, np.float32)
        check(acl.rt.memcpy(out.ctypes.data, out.nbytes, self.data, out.nbytes, DEVICE_TO_HOST))
        return out


def run(stream: int, op: str, inputs: list[Matrix], output: Matrix, **attrs: float) -> None:
    attr = acl.op.create_attr()
    for name, value in attrs.items():
        setter = acl.op.set_attr_bool if isinstance(value, bool) else acl.op.set_attr_float
        check(setter(attr, name, value))
    tensors = [m.desc for m in inputs], [m.buffer for m in inputs], [output.desc], [output.buffer]
    check(acl.op.compile_and_execute(op, *tensors, attr, 0, 0, None, stream))
    acl.op.destroy_attr(attr)


def samples(rank: int) -> tuple[Any, Any]:
    x = np.random.default_rng(rank + 1).normal(size=(BATCH, INPUTS))
    return x, np.sin(x[:, :1]) + 0.5 * x[:, 1:2]


def first_weights() -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    return random.normal(0, 0.2, (INPUTS, HIDDEN)), random.normal(0, 0.2, (HIDDEN, 1))


def train(comm: int, cleanup: ExitStack) -> None:
    rank, size = check(acl.hccl.get_rank_id(comm)), check(acl.hccl.get_rank_size(comm))
    compute, network = (check(acl.rt.create_stream()) for _ in range(2))
    start, end, ready = (check(acl.rt.create_event()) for _ in range(3))
    for stream in compute, network:
        cleanup.callback(acl.rt.destroy_stream, stream)
    for event in start, end, ready:
        cleanup.callback(acl.rt.destroy_event, event)
    cleanup.callback(acl.hccl.comm_destroy, comm)
    x, y = (Matrix(values, cleanup) for values in samples(rank))
    weights = [Matrix(w if rank == 0 else 0 * w, cleanup) for w in first_weights()]
    gradients = [Matrix(np.zeros(w.shape), cleanup) for w in weights]
    hidden, back, slope = (Matrix(np.zeros((BATCH, HIDDEN)), cleanup) for _ in range(3))
    error, loss = (Matrix(np.zeros((rows, 1)), cleanup) for rows in (BATCH, 1))

    def hand_over(source: int, target: int) -> None:
        check(acl.rt.record_event(ready, source))
        check(acl.rt.stream_wait_event(target, ready))

    def add_up(m: Matrix) -> None:
        hand_over(compute, network)
        check(acl.hccl.all_reduce(m.data, m.data, m.count, HCCL_FP32, HCCL_SUM, comm, network))

    check(acl.rt.record_event(start, compute))
    for w in weights:
        check(acl.hccl.broadcast(w.data, w.count, HCCL_FP32, 0, comm, compute))
    for _ in range(STEPS):
        run(compute, "MatMul", [x, weights[0]], back)
        run(compute, "Tanh", [back], hidden)
        run(compute, "MatMul", [hidden, weights[1]], error)
        run(compute, "Sub", [error, y], error)
        run(compute, "MatMul", [hidden, error], gradients[1], transpose_x1=True)
        add_up(gradients[1])
        run(compute, "MatMul", [error, weights[1]], back, transpose_x2=True)
        run(compute, "Mul", [hidden, hidden], slope)
        run(compute, "Mul", [slope, back], slope)
        run(compute, "Sub", [back, slope], back)
        run(compute, "MatMul", [x, back], gradients[0], transpose_x1=True)
        add_up(gradients[0])
        hand_over(network, compute)
        for w, gradient in zip(weights, gradients):
            run(compute, "Axpy", [w, gradient], w, alpha=-RATE / (BATCH * size))
    run(compute, "MatMul", [error, error], loss, transpose_x1=True)
    check(acl.hccl.all_reduce(loss.data, loss.data, 1, HCCL_FP32, HCCL_SUM, comm, compute))
    check(acl.rt.record_event(end, compute))
    check(acl.rt.synchronize_stream(compute))

    trained = [w.read() for w in weights]
    digest = hashlib.sha256(b"".join(w.tobytes() for w in trained)).hexdigest()[:16]
    took_ms = check(acl.rt.event_elapsed_time(start, end))
    sys.stdout.write(
        f"rank {rank}: loss {loss.read().item() / (BATCH * size):.6f}, weights {digest}, "
        f"{took_ms:.6f} simulated ms\n"
    )


def use_device(device: int, cleanup: ExitStack) -> None:
    check(acl.rt.set_device(device))
    cleanup.callback(acl.rt.reset_device, device)


def train_in_threads(size: int) -> None:
    root = check(acl.hccl.get_root_info())

    def rank_main(rank: int) -> None:
        with ExitStack() as cleanup:
            use_device(rank, cleanup)
            train(check(acl.hccl.comm_init_root_info(size, root, rank)), cleanup)

    with ThreadPoolExecutor(size) as pool:
        list(pool.map(rank_main, range(size)))


def main(arguments: list[str]) -> None:
    check(acl.init())
    rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ.get("RANK_ID")
    if rank is None:
        train_in_threads(int(arguments[0]) if arguments else 4)
    else:
        table = arguments[0] if arguments else os.environ["RANK_TABLE_FILE"]
        with ExitStack() as cleanup:
            use_device(int(os.environ.get("ASCEND_DEVICE_ID", int(rank) % 8)), cleanup)
            train(check(acl.hccl.comm_init_cluster_info(table, int(rank))), cleanup)
    check(acl.finalize())


if __name__ == "__main__":
    main(sys.argv[1:])
