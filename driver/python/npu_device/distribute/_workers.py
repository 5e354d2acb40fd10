"""Collectives between worker processes, each with one device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from aclsim_tensorflow import tf

from ..npu_device import opened
from ._hccl import world
from ._packing import ConcatAndSplitPacker, Packer

WORLD = "hccl_world_group"
_REDUCTIONS = "mean", "sum", "max", "min", "prod"


def _check(fusion: int, group: str, reduction: str = "sum") -> None:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"the reduction is one of {', '.join(_REDUCTIONS)}; not {reduction!r}")
    if fusion not in (0, 1, 2):
        raise ValueError(f"fusion is 0, 1 or 2, not {fusion!r}")
    if group != WORLD:
        raise ValueError(f"there is no group {group!r}; the only one is {WORLD!r}")


def _exchange(kind: str, values: Sequence[Any], fusion: int, root: int = 0) -> list[Any]:
    packer = ConcatAndSplitPacker() if fusion else Packer()
    (packs,) = packer.pack([[(tf.convert_to_tensor(value), None) for value in values]])
    done = [(world().run(kind, [pack], root)[0], None) for pack, _ in packs]
    return [tensor for tensor, _ in packer.unpack([done])[0]]


def mean_of(total: Any, count: int) -> Any:
    return total // count if total.dtype.is_integer else total / count


def all_reduce(
    values: Any, reduction: str = "mean", fusion: int = 1, fusion_id: int = -1, group: str = WORLD
) -> Any:
    """Reduces a tensor, or a list of them, over the workers. A None stays None."""
    _check(fusion, group, reduction)
    workers = opened().workers_num
    if workers == 1:
        return values
    items = tf.nest.flatten(values)
    kind = "sum" if reduction == "mean" else reduction
    results = _exchange(kind, [item for item in items if item is not None], fusion)
    rest = (mean_of(result, workers) if reduction == "mean" else result for result in results)
    return tf.nest.pack_sequence_as(values, [x if x is None else next(rest) for x in items])


def broadcast(
    values: Any, root_rank: int = 0, fusion: int = 2, fusion_id: int = 0, group: str = WORLD
) -> None:
    """Gives variables the values that they have on the worker `root_rank`."""
    _check(fusion, group)
    workers = opened().workers_num
    variables = [value for value in tf.nest.flatten(values) if value is not None]
    if not all(hasattr(variable, "assign") for variable in variables):
        raise TypeError("broadcast assigns in place, so it takes only variables")
    if not 0 <= root_rank < workers:
        raise ValueError(f"root_rank is {root_rank}, and there are {workers} workers")
    if workers > 1:
        for variable, value in zip(variables, _exchange("broadcast", variables, fusion, root_rank)):
            variable.assign(value)


def npu_distributed_keras_optimizer_wrapper(
    optimizer: Any,
    reduce_reduction: str = "mean",
    fusion: int = 1,
    fusion_id: int = -1,
    group: str = WORLD,
) -> Any:
    """Makes the optimizer reduce its gradients over the workers first, and returns it."""
    _check(fusion, group, reduce_reduction)
    if hasattr(optimizer, "_move_all_reduce_to"):
        return optimizer
    settings = reduce_reduction, fusion, fusion_id, group
    name = "apply" if hasattr(optimizer, "stateless_apply") else "apply_gradients"
    original = getattr(optimizer, name)

    def apply(grads: Any, *args: Any, **kwargs: Any) -> Any:
        return original(all_reduce(list(grads), *settings), *args, **kwargs)

    def apply_gradients(grads_and_vars: Any, *args: Any, **kwargs: Any) -> Any:
        grads, variables = zip(*grads_and_vars)
        return original(list(zip(all_reduce(list(grads), *settings), variables)), *args, **kwargs)

    def move_to(outer: Any) -> None:
        del vars(optimizer)[name], vars(optimizer)["_move_all_reduce_to"]
        npu_distributed_keras_optimizer_wrapper(outer, *settings)

    vars(optimizer)[name] = apply if name == "apply" else apply_gradients
    vars(optimizer)["_move_all_reduce_to"] = move_to
    return optimizer


def shard_and_rebatch_dataset(dataset: Any, global_bs: int) -> tuple[Any, int]:
    """This worker's share of the elements, and of the batch size. The caller batches."""
    device = opened()
    if global_bs % device.workers_num:
        raise ValueError(f"{device.workers_num} workers cannot share a batch of {global_bs} evenly")
    if device.workers_num > 1:
        dataset = dataset.shard(device.workers_num, device.worker_id)
    return dataset, global_bs // device.workers_num
