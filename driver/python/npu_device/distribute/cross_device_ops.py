"""TensorFlow's cross_device_ops, with all-reduces that run on HCCL.

Functions whose arguments changed after TensorFlow 1.15 take both forms.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

from tensorflow.python.distribute import cross_device_ops as _stock
from tensorflow.python.distribute import device_util, mirrored_strategy
from tensorflow.python.distribute import values as _values

from aclsim_tensorflow import tf

from ..npu_device import opened
from ._hccl import local_group, world
from ._packing import AggregateSmallTensorPacker, ConcatAndSplitPacker, Packer
from ._workers import mean_of

CrossDeviceOps = _stock.CrossDeviceOps
ReductionToOneDevice = _stock.ReductionToOneDevice
check_destinations = _stock.check_destinations
get_devices_from = _stock.get_devices_from
simple_broadcast = _stock.simple_broadcast
validate_destinations = _stock.validate_destinations
_AggregateSmallTensorPacker = AggregateSmallTensorPacker
_ConcatAndSplitPacker = ConcatAndSplitPacker

_ALGORITHMS = {
    "auto": "",
    **dict.fromkeys(["ring", "nccl", "xring"], "ring"),
    **dict.fromkeys(["hierarchical", "hierarchical_copy", "nccl/xring"], "hierarchical"),
    **dict.fromkeys(["halving-doubling", "nccl/rechd"], "halving-doubling"),
    **dict.fromkeys(["mesh", "pscpu", "psgpu", "pscpu/pscpu", "nccl/pscpu"], "mesh"),
}


class CollectiveCommunication(enum.Enum):
    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


class AllReduceSpecTuple(NamedTuple):
    """`alg` takes the remaining tensors of up to `limit` elements, or all of them for -1."""

    alg: str
    shards: int
    limit: int


class ReplicaDeviceMap:
    """One device for each replica."""

    num_logical_devices = 1

    def __init__(self, devices: Sequence[str]) -> None:
        self.all_devices = tuple(map(device_util.resolve, devices))
        self.num_replicas_in_graph = len(self.all_devices)

    def logical_to_actual_devices(self, logical_device_id: int) -> tuple[str, ...]:
        return (self.all_devices,)[logical_device_id]

    def replica_for_device(self, device: str) -> int:
        return self.all_devices.index(device_util.resolve(device))


def get_device_map_from(destinations: Any) -> tuple[ReplicaDeviceMap, int]:
    return ReplicaDeviceMap(get_devices_from(destinations)), 0


def reduce_non_distributed_value(reduce_op: Any, *args: Any, **kwargs: Any) -> Any:
    """Takes (device_map, value, destinations), or (value, destinations, num_replicas_in_graph)."""
    is_old = "device_map" in kwargs or any(isinstance(x, ReplicaDeviceMap) for x in args[:1])
    names = ("device_map",) * is_old + ("value", "destinations", "num_replicas_in_graph")
    given = dict(zip(names, args), **kwargs)
    if is_old:
        given["num_replicas_in_graph"] = given.pop("device_map").num_replicas_in_graph
    if isinstance(given["value"], (int, float)) and given["value"] == 0:
        return 0
    return _stock.reduce_non_distributed_value(_reduce_op(reduce_op), **given)


def _reduce_op(value: Any) -> Any:
    return tf.distribute.ReduceOp(value.upper() if isinstance(value, str) else value)


def _algorithm(name: str) -> str:
    if name not in _ALGORITHMS:
        raise ValueError(f"the algorithm is one of {', '.join(_ALGORITHMS)}; not {name!r}")
    return _ALGORITHMS[name]


def _ordinals(devices: Sequence[str]) -> tuple[int, ...]:
    """Empty unless all are different NPUs."""
    specs = [tf.DeviceSpec.from_string(device) for device in devices]
    found = tuple(spec.device_index or 0 for spec in specs if spec.device_type == "NPU")
    return found if len(set(found)) == len(specs) else ()


class AllReduceCrossDeviceOps(_stock.ReductionToOneDevice):
    """Dense values on NPUs are packed and all-reduced. Others are added on one device."""

    _workers = 1

    def __init__(
        self,
        all_reduce_alg: str = "nccl",
        num_packs: int = 1,
        agg_small_grads_max_bytes: int = 0,
        agg_small_grads_max_group: int = 10,
    ) -> None:
        super().__init__()
        if num_packs < 0:
            raise ValueError(f"num_packs must be 0 or more, not {num_packs}")
        self._rules = [(_algorithm(all_reduce_alg), -1)]
        self._num_packs = num_packs
        self._small = agg_small_grads_max_bytes, agg_small_grads_max_group

    @property
    def _num_between_graph_workers(self) -> int:
        return self._workers

    def _packer(self) -> Packer:
        if self._num_packs:
            return ConcatAndSplitPacker(self._num_packs)
        return AggregateSmallTensorPacker(*self._small) if min(self._small) > 0 else Packer()

    def _algorithm_for(self, tensor: Any) -> str:
        count = tensor.shape.num_elements()
        fitting = (name for name, limit in self._rules if count is not None and count <= limit)
        return next(fitting, self._rules[-1][0])

    def _reduce_dense(
        self, reduce_op: Any, ordinals: tuple[int, ...], algorithm: str, values: Sequence[Any]
    ) -> list[Any]:
        group = world(algorithm) if self._workers > 1 else local_group(ordinals, algorithm)
        packer = self._packer()
        grouped = [[(tensor, None) for tensor in replica] for replica in zip(*values)]
        done: list[list[Any]] = [[] for _ in ordinals]
        for pack in zip(*packer.pack(grouped)):
            for packs, total in zip(done, group.run("sum", [tensor for tensor, _ in pack])):
                if reduce_op == tf.distribute.ReduceOp.MEAN:
                    with tf.device(total.device):
                        total = mean_of(total, len(ordinals) * self._workers)
                packs.append((total, None))
        return [_values.Mirrored([x for x, _ in pairs]) for pairs in zip(*packer.unpack(done))]

    def reduce_implementation(
        self, reduce_op: Any, per_replica_value: Any, destinations: Any, options: Any = None
    ) -> Any:
        return self.batch_reduce_implementation(reduce_op, [(per_replica_value, destinations)])[0]

    def batch_reduce_implementation(
        self, reduce_op: Any, value_destination_pairs: Any, options: Any = None
    ) -> list[Any]:
        reduce_op, pairs = _reduce_op(reduce_op), list(value_destination_pairs)
        batches: dict[tuple[tuple[int, ...], str], dict[int, list[Any]]] = {}
        results = {}
        for at, (value, destinations) in enumerate(pairs):
            ordinals = _ordinals(get_devices_from(value))
            is_sparse = any(isinstance(part, tf.IndexedSlices) for part in value.values)
            if self._workers == 1 and (is_sparse or len(ordinals) < 2):
                results[at] = super().reduce_implementation(reduce_op, value, destinations, options)
                continue
            parts = [tf.convert_to_tensor(part) for part in value.values]
            batches.setdefault((ordinals or (0,), self._algorithm_for(parts[0])), {})[at] = parts
        for key, batch in batches.items():
            for at, total in zip(batch, self._reduce_dense(reduce_op, *key, list(batch.values()))):
                destinations = pairs[at][1]
                in_place = _ordinals(get_devices_from(destinations)) == key[0]
                results[at] = total if in_place else self.broadcast(total.values[0], destinations)
        return [results[at] for at in range(len(pairs))]


class NcclAllReduce(AllReduceCrossDeviceOps):
    """HCCL's ring."""

    def __init__(self, num_packs: int = 1) -> None:
        super().__init__("nccl", num_packs)


class HierarchicalCopyAllReduce(AllReduceCrossDeviceOps):
    """HCCL's hierarchical algorithm."""

    def __init__(self, num_packs: int = 1) -> None:
        super().__init__("hierarchical_copy", num_packs)


class MultiWorkerAllReduce(AllReduceCrossDeviceOps):
    """Picks an algorithm by each tensor's size. The devices are those that hold the values."""

    def __init__(
        self,
        worker_devices: Sequence[str],
        num_gpus_per_worker: int,
        all_reduce_spec: Any = ("pscpu/pscpu", 2, -1),
        num_packs: int = 0,
        agg_small_grads_max_bytes: int = 0,
        agg_small_grads_max_group: int = 10,
    ) -> None:
        super().__init__("auto", num_packs, agg_small_grads_max_bytes, agg_small_grads_max_group)
        self._rules = []
        for spec in all_reduce_spec if isinstance(all_reduce_spec, list) else [all_reduce_spec]:
            spec = (spec,) if isinstance(spec, str) else spec
            if not isinstance(spec, tuple) or not 0 < len(spec) <= 3:
                raise ValueError(f"a spec is a name or (alg, shards, limit), not {spec!r}")
            limit = spec[2] if len(spec) == 3 else -1
            self._rules.append((_algorithm(spec[0]), limit if limit >= 0 else 1 << 63))
        if not self._rules:
            raise ValueError("all_reduce_spec is empty")


class CollectiveAllReduce(AllReduceCrossDeviceOps):
    """Reduces over the workers of `aclsim launch` too, if it is told of more than one."""

    def __init__(
        self,
        num_workers: Any = 1,
        num_gpus_per_worker: int = 0,
        num_packs: Any = 1,
        collective_keys: Any = None,
        communication: Any = CollectiveCommunication.AUTO,
        *,
        devices: Sequence[str] | None = None,
        group_size: int | None = None,
        options: Any = None,
    ) -> None:
        if not isinstance(num_workers, int):  # the later form: (devices, group_size, options)
            devices, group_size = num_workers, group_size or num_gpus_per_worker
        if not isinstance(num_packs, int):
            options, num_packs = num_packs, 1
        if devices:
            num_workers = (group_size or len(devices)) // len(devices)
        chosen = getattr(options, "implementation", communication)
        chosen = CollectiveCommunication(getattr(chosen, "value", chosen))
        super().__init__(chosen.value.lower(), num_packs)
        if num_workers != 1 and num_workers != opened().workers_num:
            raise ValueError(f"{num_workers} workers need `aclsim launch -n {num_workers}`")
        self._workers = num_workers


def choose_the_best(devices: Sequence[str], session_config: Any = None) -> Any:
    """For NPUs, an all-reduce whose algorithm HCCL picks by the size."""
    is_ours = _ordinals([device_util.resolve(device) for device in devices])
    return AllReduceCrossDeviceOps("auto") if is_ours else ReductionToOneDevice()


select_cross_device_ops = choose_the_best


def _default_for(strategy: Any) -> Any:
    """TensorFlow's own collectives would read the device's memory from the host."""
    if any("NPU" in device or "XPU" in device for device in strategy._devices):
        return choose_the_best(strategy._devices)
    return _stock_default(strategy)


_stock_default = mirrored_strategy.MirroredExtended._make_collective_ops_with_fallbacks
mirrored_strategy.MirroredExtended._make_collective_ops_with_fallbacks = _default_for
