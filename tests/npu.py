"""Runs any operator on NumPy arrays, through the public API, on a chosen profile.

    chip = npu.chip("Ascend310", overflow="saturate", set="ub_kib=16")  # any ACLSIM_* option
    z = chip.run("Add", x, y)
    z = chip.run("ReduceSum", x, npu.const([1]), keep_dims=True)        # keywords are attributes
    z = chip.run("Cast", x, out=npu.BF16, dst_type=npu.type_id(npu.BF16))
    values, indices = chip.run("TopK", x, npu.const(3), out=[None, None])

`out` gives each output as None (inferred), a type, or (type, shape). An input of None is absent.
A failure raises `Refused`. A write beside an output, or an error from the checker, fails an
assertion. A process has one profile, so each chip lives in a worker, which later calls reuse.
"""

import atexit
import functools
import os
import pickle
import subprocess
import sys
import tempfile

import numpy as np

BF16 = np.dtype([("bf16", "<u2")])  # NumPy has no such type: see to_bf16 and from_bf16
COUPLED, SPLIT = "Ascend310", "Ascend910B2"

_CODES = {0: "f4", 1: "f2", 2: "i1", 3: "i4", 4: "u1", 6: "i2", 7: "u2", 8: "u4", 9: "i8"}
_CODES |= {10: "u8", 11: "f8", 12: "?", 27: BF16}
_TYPES = {number: np.dtype(code) for number, code in _CODES.items()}
_ND, _UNDEFINED = 2, -1
_GUARD, _FILL = 512, 0xA5


def type_id(dtype):
    """The aclDataType of a NumPy type."""
    return next(number for number, known in _TYPES.items() if known == np.dtype(dtype))


def to_bf16(values):
    """Rounds to nearest, ties to even."""
    floats = np.asarray(values, np.float32)
    bits = floats.view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + (bits >> np.uint64(16)) % 2).astype(np.uint64) >> np.uint64(16)
    return np.where(np.isnan(floats), 0x7FC0, rounded).astype(np.uint16).view(BF16)


def from_bf16(values):
    return np.asarray(values["bf16"].astype(np.uint32) << np.uint32(16)).view(np.float32)


def const(values, dtype=None):
    """An input that is given with aclSetTensorConst."""
    return {"const": np.asarray(values, dtype)}


class Refused(Exception):
    """`code` is the aclError, and the text is that of aclGetRecentErrMsg."""

    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code


class Chip:
    def __init__(self, soc, **options):
        env = {f"ACLSIM_{key.upper()}": str(value) for key, value in options.items()}
        self.elapsed_us = None  # simulated time of the last operator
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self._worker = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "ACLSIM_CHECK": "1", "ACLSIM_SOC": str(soc), **env},
        )
        atexit.register(self.close)

    def run(self, op_type, /, *inputs, out=None, **attrs):
        several = isinstance(out, list)
        pickle.dump((op_type, inputs, out if several else [out], attrs), self._worker.stdin)
        self._worker.stdin.flush()
        try:
            code, result, self.elapsed_us = pickle.load(self._worker.stdout)
        except EOFError:
            chip.cache_clear()
            raise AssertionError(f"{op_type}: the worker died\n{self._take_log()}") from None
        log = self._take_log()
        if code:
            raise Refused(code, result)
        assert "aclsim: error:" not in log, log
        return result if several else result[0]

    def _take_log(self):
        self._log.seek(0)
        text = self._log.read()
        self._log.truncate(0)
        return text

    def close(self):
        """Ends the worker, which completes its trace."""
        if not self._worker.stdin.closed:
            self._worker.communicate()
            self._log.close()


@functools.cache
def chip(soc=SPLIT, **options):
    return Chip(soc, **options)


class _Call:
    """One operator in the worker, with what it must free."""

    def __init__(self, acl):
        self.acl = acl
        self.undo = []

    def check(self, result):
        *values, code = result if isinstance(result, tuple) else (result,)
        if code:
            raise Refused(code, self.acl.get_recent_err_msg())
        return values[0] if values else None

    def owned(self, handle, release):
        self.check(0 if handle else 100000)
        self.undo.append(lambda: release(handle))
        return handle

    def desc(self, number, shape, layout=_ND):
        desc = self.acl.create_tensor_desc(number, shape, layout)
        return self.owned(desc, self.acl.destroy_tensor_desc)

    def buffer(self, address, size):
        return self.owned(self.acl.create_data_buffer(address, size), self.acl.destroy_data_buffer)

    def upload(self, data):
        rt, size = self.acl.rt, len(data)
        address = self.owned(self.check(rt.malloc(max(size, 1), 0)), rt.free)
        self.check(rt.memcpy(address, size, self.acl.util.bytes_to_ptr(data), size, 1))
        return address

    def input(self, value):
        if value is None:
            return self.desc(_UNDEFINED, [], _UNDEFINED), self.buffer(0, 0)
        array = np.asarray(value["const"] if isinstance(value, dict) else value)
        desc, data = self.desc(type_id(array.dtype), array.shape), array.tobytes()
        if isinstance(value, dict):
            self.check(self.acl.set_tensor_const(desc, self.acl.util.bytes_to_ptr(data), len(data)))
        return desc, self.buffer(self.upload(data), len(data))

    def attrs(self, values):
        op = self.acl.op
        attr = self.owned(op.create_attr(), op.destroy_attr)
        for name, value in values.items():
            if isinstance(value, str):
                self.check(op.set_attr_string(attr, name, value))
                continue
            items = np.ravel(value)
            is_float = items.size and items.dtype.kind == "f"
            setter = op.set_attr_list_float if is_float else op.set_attr_list_int
            self.check(setter(attr, name, items.tolist()))
        return attr

    def output_desc(self, spec):
        dtype, shape = spec if isinstance(spec, tuple) else (spec, [-2])
        return self.desc(_UNDEFINED if dtype is None else type_id(dtype), shape)

    def download(self, desc, address, size):
        acl, raw = self.acl, np.empty(size + 2 * _GUARD, np.uint8)
        self.check(acl.rt.memcpy(raw.ctypes.data, raw.size, address, raw.size, 2))
        has_data = os.environ.get("ACLSIM_MODE") != "timing"
        if has_data and ((raw[:_GUARD] != _FILL).any() or (raw[-_GUARD:] != _FILL).any()):
            raise AssertionError("the operator wrote outside its output")
        rank = acl.get_tensor_desc_num_dims(desc)
        shape = [acl.get_tensor_desc_dim(desc, i) for i in range(rank)]
        return raw[_GUARD:-_GUARD].view(_TYPES[acl.get_tensor_desc_type(desc)]).reshape(shape)

    def run(self, op_type, inputs, outputs, attrs):
        acl, rt = self.acl, self.acl.rt
        pairs = [self.input(value) for value in inputs]
        in_descs, in_buffers = [desc for desc, _ in pairs], [buffer for _, buffer in pairs]
        descs, attr = [self.output_desc(spec) for spec in outputs], self.attrs(attrs)
        if not all(isinstance(spec, tuple) for spec in outputs):
            self.check(acl.op.infer_shape(op_type, in_descs, in_buffers, len(descs), descs, attr))
        sizes = [acl.get_tensor_desc_size(desc) for desc in descs]
        blocks = [self.upload(bytes([_FILL]) * (size + 2 * _GUARD)) for size in sizes]
        buffers = [self.buffer(block + _GUARD, size) for block, size in zip(blocks, sizes)]
        start, end = (self.owned(self.check(rt.create_event()), rt.destroy_event) for _ in range(2))
        self.check(rt.record_event(start, 0))
        call = (op_type, in_descs, in_buffers, descs, buffers, attr)
        self.check(acl.op.compile_and_execute(*call, 0, 0, None, 0))
        self.check(rt.record_event(end, 0))
        self.check(rt.synchronize_stream(0))
        results = [self.download(*output) for output in zip(descs, blocks, sizes)]
        return results, rt.event_elapsed_time(start, end)[0] * 1000


def _serve():
    import acl

    _Call(acl).check(acl.rt.set_device(0))
    while sys.stdin.buffer.peek(1):
        call = _Call(acl)
        try:
            reply = (0, *call.run(*pickle.load(sys.stdin.buffer)))
        except Refused as refusal:
            reply = (refusal.code, str(refusal).partition(": ")[2], None)
        for release in reversed(call.undo):
            release()
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
