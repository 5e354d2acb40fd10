"""Every operation against NumPy. One thread queues for all the ranks, and then waits for each."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import acl
from acl import hccl, rt
from npu import BF16, from_bf16, to_bf16

CODES = ["i1", "i2", "i4", "f2", "f4", "i8", "u8", "u1", "u2", "u4", "f8", BF16]
TYPES = {np.dtype(code): number for number, code in enumerate(CODES)}
REDUCIBLE = [np.dtype(code) for code in ["i1", "i2", "i4", "i8", "f2", "f4", BF16]]
SUM, PROD, MAX, MIN = range(4)
FUNCTIONS = {SUM: np.add, PROD: np.multiply, MAX: np.maximum, MIN: np.minimum}
F16, F32, I32 = np.dtype("f2"), np.dtype("f4"), np.dtype("i4")
SIZES = [1, 2, 3, 4, 8]
GUARD = b"\xa5" * 64
RANDOM = np.random.default_rng(8)


def ok(result):
    *values, ret = result if isinstance(result, tuple) else (result,)
    assert ret == 0, acl.get_recent_err_msg()
    return values[0] if values else None


class Job:
    def __init__(self, comms):
        self.comms, self.size, self.streams = comms, len(comms), []
        for rank in range(self.size):
            ok(rt.set_device(rank))
            self.streams.append(ok(rt.create_stream()))

    def upload(self, array):
        data = GUARD + array.tobytes() + GUARD
        address = ok(rt.malloc(len(data), 0))
        ok(rt.memcpy(address, len(data), acl.util.bytes_to_ptr(data), len(data), 1))
        return address + len(GUARD)

    def download(self, address, like):
        raw = np.empty(like.nbytes + 2 * len(GUARD), np.uint8)
        ok(rt.memcpy(raw.ctypes.data, raw.size, address - len(GUARD), raw.size, 2))
        ok(rt.free(address - len(GUARD)))
        assert raw[: len(GUARD)].tobytes() == raw[-len(GUARD) :].tobytes() == GUARD
        return raw[len(GUARD) : -len(GUARD)].view(like.dtype)

    def check(self, inputs, expected, call, in_place=False):
        """`call(rank, send, receive, comm, stream)`. An expected None is a NULL receive buffer."""
        buffers = []
        for rank, (data, result) in enumerate(zip(inputs, expected)):
            ok(rt.set_device(rank))
            send = receive = self.upload(data)
            if not in_place:
                receive = 0 if result is None else self.upload(np.zeros_like(result))
            ok(call(rank, send, receive, self.comms[rank], self.streams[rank]))
            buffers.append((send, receive))
        for rank, (send, receive) in enumerate(buffers):
            ok(rt.set_device(rank))
            ok(rt.synchronize_stream(self.streams[rank]))
            if receive:
                got = self.download(receive, expected[rank])
                np.testing.assert_array_equal(numbers(got), numbers(expected[rank]))
            if not in_place:
                assert self.download(send, inputs[rank]).tobytes() == inputs[rank].tobytes()

    def close(self):
        for rank, (comm, stream) in enumerate(zip(self.comms, self.streams)):
            ok(rt.set_device(rank))
            ok(hccl.comm_destroy(comm))
            ok(rt.destroy_stream(stream))


def job_of(size, **config):
    return contextlib.closing(Job(ok(hccl.comm_init_all(range(size), config))))


def numbers(array):
    return from_bf16(array) if array.dtype == BF16 else array


def typed(values, dtype):
    return to_bf16(values) if dtype == BF16 else values.astype(dtype)


def noise(dtype, *shape):
    return typed(RANDOM.integers(0, 127, shape), dtype)


def operands(dtype, op, size, count):
    """So small that every order of combining gives the exact result."""
    values = RANDOM.integers(-15, 16, (size, count))
    if op == PROD:
        values = RANDOM.choice([-2, -1, 1, 2], (size, count))
        values[6:] = np.sign(values[6:])
    return typed(values, dtype), typed(FUNCTIONS[op].reduce(values), dtype)


def check_reductions(job, dtype, op, count):
    size, code, root = job.size, TYPES[dtype], job.size // 2
    x, total = operands(dtype, op, size, count)
    for in_place in (False, True):
        job.check(
            x,
            [total] * size,
            lambda _, s, r, *on: hccl.all_reduce(s, r, count, code, op, *on),
            in_place,
        )
    at_root = [total if rank == root else None for rank in range(size)]
    job.check(x, at_root, lambda _, s, r, *on: hccl.reduce(s, r, count, code, op, root, *on))
    x, total = operands(dtype, op, size, size * count)
    shares = np.split(total, size)
    job.check(x, shares, lambda _, s, r, *on: hccl.reduce_scatter(s, r, count, code, op, *on))
    counts = [count * rank // size for rank in range(size)]
    starts = [count * rank for rank in reversed(range(size))]
    job.check(
        x,
        [total[start : start + n] for start, n in zip(starts, counts)],
        lambda rank, s, r, *on: hccl.reduce_scatter_v(
            s, counts, starts, r, counts[rank], code, op, *on
        ),
    )


def check_movements(job, dtype, count):
    size, code, root = job.size, TYPES[dtype], job.size - 1
    x = noise(dtype, size, count)
    job.check(
        x, [x[root]] * size, lambda _, s, r, *on: hccl.broadcast(s, count, code, root, *on), True
    )
    job.check(x, [x.ravel()] * size, lambda _, s, r, *on: hccl.all_gather(s, r, count, code, *on))
    counts = [count * rank // size for rank in range(size)]
    starts = np.cumsum([0, *counts[:-1]])
    job.check(
        x,
        [np.concatenate([row[:n] for row, n in zip(x, counts)])] * size,
        lambda rank, s, r, *on: hccl.all_gather_v(s, counts[rank], r, counts, starts, code, *on),
    )
    x = noise(dtype, size, size, count)
    job.check(x, x[root], lambda _, s, r, *on: hccl.scatter(s, r, count, code, root, *on))
    job.check(
        x,
        [x[:, rank].ravel() for rank in range(size)],
        lambda _, s, r, *on: hccl.all_to_all(s, count, code, r, count, code, *on),
    )

    matrix = RANDOM.integers(0, count + 1, (size, size))
    parts = [[x[i, j, : matrix[i, j]] for j in range(size)] for i in range(size)]
    received = [np.concatenate([row[j] for row in parts]) for j in range(size)]
    spread, packed = np.arange(size) * count, np.cumsum(matrix, 0) - matrix
    job.check(
        x,
        received,
        lambda i, s, r, *on: hccl.all_to_all_v(
            s, matrix[i], spread, code, r, matrix[:, i], packed[:, i], code, *on
        ),
    )
    job.check(
        [np.concatenate(row) for row in parts],
        received,
        lambda _, s, r, *on: hccl.all_to_all_vc(s, matrix.ravel(), code, r, code, *on),
    )


def check_transfers(job, dtype, count):
    size, code = job.size, TYPES[dtype]
    x = noise(dtype, size, count)

    def batch(rank, send, receive, *on):
        items = [
            (0, send, count, code, (rank + 1) % size),
            (1, receive, count, code, (rank - 1) % size),
        ]
        return hccl.batch_send_recv(items, *on)

    def relay(rank, send, receive, *on):
        if rank > 0:
            ok(hccl.recv(receive, count, code, rank - 1, *on))
        if rank < size - 1:
            ok(hccl.send(receive or send, count, code, rank + 1, *on))
        return hccl.barrier(*on)

    job.check(x, np.roll(x, 1, 0), batch)
    job.check(x, [None] + [x[0]] * (size - 1), relay)


@pytest.mark.parametrize("size", SIZES)
def test_every_reduction_of_every_type(size):
    with job_of(size) as job:
        for dtype in REDUCIBLE:
            for op in FUNCTIONS:
                if op != PROD or dtype not in (np.dtype("i2"), BF16):
                    check_reductions(job, dtype, op, 37)


@pytest.mark.parametrize("size", SIZES)
def test_every_movement_of_every_type(size):
    with job_of(size) as job:
        for dtype in TYPES:
            check_movements(job, dtype, 13)
            check_transfers(job, dtype, 13)


@pytest.mark.parametrize("size", [*SIZES, 7])
@pytest.mark.parametrize("algorithm", ["ring", "halving-doubling"])
def test_algorithms(algorithm, size):
    with job_of(size, hcclAlgo=algorithm) as job:
        for count in (0, 1, 101):
            check_reductions(job, F16, SUM, count)
            check_movements(job, np.dtype("i1"), count)


@pytest.mark.parametrize("algorithm", ["mesh", "ring", "halving-doubling"])
def test_data_larger_than_the_buffer_goes_in_rounds(algorithm):
    with job_of(3, hcclAlgo=algorithm, hcclBufferSize=1) as job:
        check_reductions(job, F32, SUM, 270_001)
        check_movements(job, I32, 270_001)


@pytest.mark.parametrize(
    ("servers", "algorithm"),
    [([4, 4], ""), ([2, 2, 2], "level0:ring;level1:ring"), ([3, 2], ""), ([1, 1, 1], "")],
)
def test_several_servers(servers, algorithm, tmp_path):
    ranks = iter(range(sum(servers)))
    listed = [
        {
            "server_id": f"10.0.0.{s}",
            "device": [{"device_id": d, "rank_id": str(next(ranks))} for d in range(n)],
        }
        for s, n in enumerate(servers)
    ]
    table = tmp_path / "table.json"
    text = json.dumps({"status": "completed", "version": "1.0", "server_list": listed}, indent=1)
    table.write_text(text.replace("\n", "\r\n"), encoding="utf-8-sig")

    def join(rank):
        ok(rt.set_device(rank))
        return ok(hccl.comm_init_cluster_info_config(table, rank, {"hcclAlgo": algorithm}))

    with ThreadPoolExecutor(sum(servers)) as pool:
        comms = list(pool.map(join, range(sum(servers))))
    with contextlib.closing(Job(comms)) as job:
        for count in (3, 101):
            check_reductions(job, I32, SUM, count)
            check_movements(job, F16, count)


def test_a_mesh_adds_in_order_of_rank():
    x = RANDOM.normal(size=(4, 100_001)).astype(F32)
    total = ((x[0] + x[1]) + x[2]) + x[3]
    with job_of(4) as job:
        job.check(
            x, [total] * 4, lambda _, s, r, *on: hccl.all_reduce(s, r, x[0].size, 4, SUM, *on)
        )


@pytest.mark.parametrize(("mode", "result"), [(0, 65504), (1, np.inf)])
def test_sums_follow_the_overflow_mode(mode, result):
    for rank in range(2):
        ok(rt.set_device(rank))
        ok(rt.set_device_sat_mode(mode))
    with job_of(2) as job:
        expected = [np.array([result, -result, 3], F16)] * 2
        x = np.array([[60000, -60000, 1], [60000, -60000, 2]], F16)
        job.check(x, expected, lambda _, s, r, *on: hccl.all_reduce(s, r, 3, 3, SUM, *on))


def test_a_list_of_the_wrong_length_is_refused():
    with job_of(2) as job, pytest.raises(ValueError, match="argument 4: expected 2 numbers"):
        hccl.all_gather_v(0, 0, 0, [0], [0, 0], 4, job.comms[0], job.streams[0])


def server(name="a", devices=((0, 0),)):
    return {"server_id": name, "device": [{"device_id": d, "rank_id": r} for d, r in devices]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"status": "initializing"}, "status must be"),
        ({"version": "2.0"}, "version must be"),
        ({"server_count": "2"}, "server_count is 2, and server_list has 1"),
        ({"server_list": {}}, "server_list must be a list"),
        ({"server_list": [server(), server()]}, "server_list[1]: server_id is also"),
        ({"server_list": [server(devices=[])]}, "server_list[0]: device must be a list"),
        ({"server_list": [server(devices=[("x", 0)])]}, "device[0]: device_id must be"),
        ({"server_list": [server(devices=[(0, 0.5)])]}, "rank_id must be"),
        ({"server_list": [server(devices=[(0, 0), (1, 2)])]}, "device[1]: rank_id must be"),
        ({"server_list": [server(devices=[(0, 0), (1, "0")])]}, "rank_id 0 is given twice"),
        ({"server_list": [server(devices=[(0, 0), (0, 1)])]}, "device_id 0 is given twice"),
        ({"server_list": [server("a", [(0, 0), (1, 2)]), server("b", [(0, 1)])]}, "must follow"),
    ],
)
def test_a_faulty_rank_table_is_refused(change, words, tmp_path):
    table = tmp_path / "table.json"
    table.write_text(json.dumps({"status": "completed", "server_list": [server()], **change}))
    ok(rt.set_device(0))
    assert hccl.comm_init_cluster_info(table, 0)[1] == 1
    assert words in acl.get_recent_err_msg()
