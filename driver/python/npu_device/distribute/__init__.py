"""Training on several devices: one for each worker process, or all under one MirroredStrategy."""

from . import cross_device_ops
from ._workers import (
    all_reduce,
    broadcast,
    npu_distributed_keras_optimizer_wrapper,
    shard_and_rebatch_dataset,
)

__all__ = [
    "all_reduce",
    "broadcast",
    "cross_device_ops",
    "npu_distributed_keras_optimizer_wrapper",
    "shard_and_rebatch_dataset",
]
