"""As scenes.py, for models, two-phase operators and collectives."""

import ctypes
from pathlib import Path

import acl

rt, mdl = acl.rt, acl.mdl
MODEL = str(Path(__file__).parents[1] / "model/v1/dense.om")
SIZES = [288, 80, 8, 240]  # x, bias, the choice of gear; y
FLOAT, ND, INT8 = 0, 2, 0  # the last is HCCL's


def zeros(size):
    memory = rt.malloc(size, 0)[0]
    rt.memset(memory, size, 0, size)
    return memory


def datasets(model, memory, sizes=SIZES):
    inputs, outputs = mdl.create_dataset(), mdl.create_dataset()
    for side, address, size in zip([inputs] * 3 + [outputs], memory, sizes, strict=True):
        mdl.add_dataset_buffer(side, acl.create_data_buffer(address, size))
    assert mdl.set_dynamic_batch_size(model, inputs, 2, 4) == 0
    return model, inputs, outputs


rt.set_device(0)
a, b = (rt.create_stream()[0] for _ in range(2))

# Two streams may run one model, into outputs of their own.
model = mdl.load_from_file(MODEL)[0]
x, bias, gear, y = map(zeros, SIZES)
first, second = (datasets(model, [x, bias, gear, out]) for out in (y, zeros(240)))
assert mdl.execute_async(*first, a) == mdl.execute_async(*second, b) == 0
mdl.execute(*first)  # gets race
rt.synchronize_device()

mdl.execute(*datasets(model, [x, bias, gear, zeros(239)]))  # gets out-of-bounds
mdl.execute(*datasets(model, [x, bias, gear, y], [287, *SIZES[1:]]))  # gets out-of-bounds
mdl.execute(*datasets(model, [x, rt.malloc(80, 0)[0], gear, y]))  # gets uninitialized-read
mdl.execute(*datasets(model, [rt.malloc_host(288)[0], bias, gear, y]))  # gets wrong-memory
mdl.unload(model)
mdl.execute(*first)  # gets stale-handle
mdl.unload(model)  # gets stale-handle

# Memory that the program gives a model.
work, weights, _ = mdl.query_size(MODEL)
short, whole = (zeros(work - 1), work), (zeros(weights), weights)
mdl.load_from_file_with_mem(MODEL, *short, *whole)  # gets out-of-bounds
model = mdl.load_from_file_with_mem(MODEL, zeros(work), work, *whole)[0]
assert mdl.execute(*datasets(model, [x, bias, gear, y])) == 0

# Two-phase operators.
nn, pointer, int64 = ctypes.CDLL("libopapi.so"), ctypes.c_void_p, ctypes.c_int64
nn.aclCreateTensor.restype = nn.aclCreateIntArray.restype = pointer


def tensor(count):
    dims, one = (int64 * 1)(count), int64(1)
    form = dims, one, FLOAT, (int64 * 1)(1), int64(0), ND, dims, one
    return pointer(nn.aclCreateTensor(*form, pointer(zeros(4 * count))))


def total(missing_bytes):
    size, executor = ctypes.c_uint64(), pointer()
    axes = pointer(nn.aclCreateIntArray((int64 * 1)(0), int64(1)))
    results = tensor(1), ctypes.byref(size), ctypes.byref(executor)
    assert nn.aclnnReduceSumGetWorkspaceSize(tensor(1 << 18), axes, True, FLOAT, *results) == 0
    return pointer(zeros(size.value - missing_bytes)), size, executor, pointer(a)


call = total(0)
assert nn.aclnnReduceSum(*call) == 0
nn.aclnnReduceSum(*call)  # gets stale-handle
rt.free(call[0].value)  # gets use-after-free
assert nn.aclnnReduceSum(*total(1)) == 0  # gets out-of-bounds
rt.synchronize_device()

# Collectives.
comms = acl.hccl.comm_init_all([0, 1])[0]
assert acl.hccl.send(zeros(100), 100, INT8, 1, comms[0], a) == 0
rt.set_device(1)
assert acl.hccl.recv(zeros(99), 100, INT8, 0, comms[1], 0) == 0  # gets out-of-bounds
acl.hccl.recv(x, 100, INT8, 0, comms[1], 0)  # gets wrong-memory
assert rt.synchronize_device() == 0
print("ended")
