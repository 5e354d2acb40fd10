"""HCCL's communicators, and their operations on TensorFlow's tensors."""

from __future__ import annotations

import atexit
import functools
import os
from collections.abc import Sequence
from typing import Any

import acl
from aclsim_tensorflow import tf
from aclsim_tensorflow.plugin import check

from ..npu_device import opened, plugin


class Group:
    """The ranks of one communicator that this process holds."""

    def __init__(self, ordinals: Sequence[int], comms: Sequence[int]) -> None:
        self._ordinals, self._comms = list(ordinals), comms
        for comm in comms:
            atexit.register(acl.hccl.comm_destroy, comm)

    def run(self, kind: str, tensors: Sequence[Any], root: int = 0) -> list[Any]:
        """One tensor for each rank. collective.h explains the order."""
        parts: list[Any] = []
        for ordinal, comm, tensor in zip(self._ordinals, self._comms, tensors):
            members = self._ordinals if ordinal == self._ordinals[-1] else []
            attrs = {"comm": comm, "kind": kind, "root": root, "members": members}
            with tf.device(f"/NPU:{ordinal}"), tf.control_dependencies(parts[-1:]):
                # TensorFlow keeps int32 tensors on the host.
                wide = tf.cast(tensor, tf.int64) if tensor.dtype == tf.int32 else tensor
                parts.append(plugin.run("Collective", "x", wide, attrs))
        results = []
        for ordinal, part, tensor in zip(self._ordinals, parts, tensors):
            with tf.device(f"/NPU:{ordinal}"), tf.control_dependencies(parts[-1:]):
                results.append(tf.cast(tf.identity(part), tensor.dtype))
                results[-1].set_shape(tensor.shape)
        return results


def _open_devices(ordinals: Sequence[int]) -> list[int]:
    for ordinal in ordinals:
        with tf.init_scope(), tf.device(f"/NPU:{ordinal}"):
            tf.identity(0.0)
    return [opened().devices[ordinal] for ordinal in ordinals]


@functools.cache
def local_group(ordinals: tuple[int, ...], algorithm: str) -> Group:
    config = {"hcclAlgo": algorithm} if algorithm else None
    comms, code = acl.hccl.comm_init_all(_open_devices(ordinals), config)
    check(code, "connect the devices")
    return Group(ordinals, comms)


@functools.cache
def world(algorithm: str = "") -> Group:
    """Blocks until every worker has called it."""
    (device,) = _open_devices([0])
    check(acl.rt.set_device(device), "open the device")
    atexit.register(acl.rt.reset_device, device)
    comm, code = acl.hccl.comm_init_cluster_info_config(
        os.environ["RANK_TABLE_FILE"], opened().worker_id, {"hcclAlgo": algorithm}
    )
    check(code, "connect the workers")
    return Group([0], [comm])
