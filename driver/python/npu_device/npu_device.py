"""Opening the device, and the settings that may change afterwards."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator
from typing import Any

import acl
from aclsim_tensorflow import tf
from aclsim_tensorflow.plugin import Plugin, check

from . import _configure, _environment, _keras
from ._options import Options, global_options

SATURATE, INF_NAN = 0, 1
_MAX_LOOP_SIZE = 2**31 - 1

plugin = Plugin("NPU")
_handle: NpuDeviceHandle | None = None
_loop_size = 0


class NpuDeviceHandle:
    def __init__(self, devices: list[int], worker_id: int, workers_num: int) -> None:
        self.devices = devices  # ACL's numbers for NPU:0, NPU:1 and so on
        self.worker_id = worker_id
        self.workers_num = workers_num

    def name(self) -> str:
        return "/job:localhost/replica:0/task:0/device:NPU:0"

    def scope(self) -> Any:
        return tf.device(self.name())

    def as_default(self) -> NpuDeviceHandle:
        """TensorFlow prefers an open NPU to the CPU by itself."""
        return self

    def is_cluster_worker(self) -> bool:
        return self.workers_num > 1


def open(device_id: int | None = None) -> NpuDeviceHandle:
    """Makes that device NPU:0. Unless this is one of several workers, the others follow it."""
    global _handle
    if device_id is None:
        device_id = _handle.devices[0] if _handle else _environment.number("ASCEND_DEVICE_ID", 0)
    device_id = operator.index(device_id)
    if _handle and device_id != _handle.devices[0]:
        raise RuntimeError(
            f"device {_handle.devices[0]} is already open as NPU:0, and a process opens only one; "
            "reach the others with tf.device('/NPU:1') and so on"
        )
    if _handle:
        return _handle
    plugin.require_unstarted()
    rank, workers = _environment.worker()
    count, code = acl.rt.get_device_count()
    check(code, "count the devices")
    if not 0 <= device_id < count:
        raise ValueError(f"there is no device {device_id}: {count} are visible")
    devices = [(device_id + i) % count for i in range(count if workers == 1 else 1)]
    set_npu_loop_size(npu_loop_size())
    _configure.apply(plugin, global_options(), devices)
    plugin.configure("first-device", device_id)
    plugin.load(len(devices))
    Options.frozen = True
    _handle = NpuDeviceHandle(devices, rank, workers)
    return _handle


def opened() -> NpuDeviceHandle:
    if not _handle:
        raise RuntimeError("the NPU is not open; call npu_device.open().as_default() first")
    return _handle


def npu_loop_size() -> int:
    return _loop_size or _environment.number("NPU_LOOP_SIZE", 1, 1)


def set_npu_loop_size(loop_size: int) -> None:
    """The steps between the host's waits, in a tf.range loop or a model compiled afterwards."""
    global _loop_size
    if not 0 < operator.index(loop_size) <= _MAX_LOOP_SIZE:
        raise ValueError(f"the loop size is from 1 to {_MAX_LOOP_SIZE}, not {loop_size}")
    _loop_size = operator.index(loop_size)
    plugin.configure("loop-size", _loop_size)
    _keras.adapt(npu_loop_size)


@contextlib.contextmanager
def keep_dtype_scope() -> Iterator[None]:
    """Operators made here keep their types, whatever the precision mode."""
    with tf.compat.v1.get_default_graph()._attr_scope({"_keep_dtype": tf.compat.v1.AttrValue(i=1)}):
        yield


def set_device_sat_mode(mode: int) -> None:
    """0 saturates on overflow, and 1 gives Inf and NaN."""
    if mode not in (SATURATE, INF_NAN):
        raise ValueError(f"the mode is 0 (saturate) or 1 (Inf/NaN), not {mode!r}")
    plugin.set_overflow_mode(mode)


def is_inf_nan_enabled() -> bool:
    mode, code = acl.rt.get_device_sat_mode()
    check(code, "read the overflow mode")
    return bool(mode == INF_NAN)
