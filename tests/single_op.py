"""Describing operators for `atc`, and running their models in this process."""

import json
import subprocess

import numpy as np

import acl
import npu

ND = 2


def tensor(dtype, shape, **more):
    return {"type": dtype, "format": "ND", "shape": shape, **more}


def entry(op, inputs, outputs, **more):
    return {"op": op, "input_desc": inputs, "output_desc": outputs, **more}


def attr(name, kind, value):
    return {"name": name, "type": kind, "value": value}


def add(dtype="int32", shape=(8, 16), **more):
    operand = tensor(dtype, list(shape), **more)
    return entry("Add", [operand, operand], [operand])


def atc(folder, content, *flags):
    """Compiles entries, or the bytes of a JSON file, into `folder / "models"`."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (folder / "ops.json").write_bytes(data)
    command = ["atc", f"--singleop={folder}/ops.json", f"--output={folder}/models", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def load(folder, *entries):
    result = atc(folder, entries)
    assert result.returncode == 0, result.stdout
    ok(acl.op.set_model_dir(folder / "models"))


def ok(result):
    *values, code = result if isinstance(result, tuple) else (result,)
    assert code == 0, acl.get_recent_err_msg()
    return values[0] if values else None


def refused(result, code, *phrases):
    message = acl.get_recent_err_msg()
    assert (result[-1] if isinstance(result, tuple) else result) == code, message
    assert all(phrase in message for phrase in phrases), message


def on_device():
    """The body of a fixture that gives each test a fresh runtime."""
    ok(acl.init())
    ok(acl.rt.set_device(0))
    yield
    ok(acl.finalize())


class Tensor:
    """An array in device memory, which lasts until acl.finalize."""

    def __init__(self, values, dtype=None, shape=None, layout=ND):
        self.array = np.array(values, dtype, order="C")
        dims, size = self.array.shape if shape is None else shape, self.array.nbytes
        self.desc = acl.create_tensor_desc(npu.type_id(self.array.dtype), dims, layout)
        self.address = ok(acl.rt.malloc(max(size, 1), 0))
        self.buffer = acl.create_data_buffer(self.address, size)
        ok(acl.rt.memcpy(self.address, size, self.array.ctypes.data, size, 1))

    def read(self):
        result = np.empty_like(self.array)
        ok(acl.rt.synchronize_stream(0))
        ok(acl.rt.memcpy(result.ctypes.data, result.nbytes, self.address, result.nbytes, 2))
        return result

    def dims(self):
        rank = acl.get_tensor_desc_num_dims(self.desc)
        return [ok(acl.get_tensor_desc_dim_v2(self.desc, i)) for i in range(rank)]


def lists(*groups):
    """For each group of tensors, its descriptors and its buffers."""
    return [[getattr(t, part) for t in group] for group in groups for part in ("desc", "buffer")]


def execute(op, inputs, outputs, attrs=0):
    return acl.op.execute_v2(op, *lists(inputs, outputs), attrs, 0)
