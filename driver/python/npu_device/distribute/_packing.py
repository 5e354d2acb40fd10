"""Joins tensors so that fewer collectives carry them, and takes the results apart again.

A packer works on one list of (gradient, variable) pairs for each device. Only tensors of one type
and of known shape share a pack.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from aclsim_tensorflow import tf

Pairs = Sequence[tuple[Any, Any]]


def _beside(tensor: Any) -> Any:
    return tf.device(tensor.device or None)


class Packer:
    """Leaves every tensor as it is."""

    def _groups(self, tensors: Sequence[Any]) -> list[list[int]]:
        """The positions of the tensors that are joined."""
        return []

    def _sizes(self, elements: int) -> list[int]:
        """How a joined tensor is cut into packs."""
        return [elements]

    def pack(self, grouped_grads_and_vars: Sequence[Pairs]) -> list[Pairs]:
        self._given = grouped_grads_and_vars
        tensors = [tensor for tensor, _ in grouped_grads_and_vars[0]]
        self._joined = self._groups(tensors)
        self._alone = sorted(set(range(len(tensors))).difference(*self._joined))
        self._lengths = [[tensors[i].shape.num_elements() for i in g] for g in self._joined]
        return [self._pack_one(pairs) for pairs in grouped_grads_and_vars]

    def _pack_one(self, pairs: Pairs) -> Pairs:
        packs = [pairs[i] for i in self._alone]
        for group, lengths in zip(self._joined, self._lengths):
            with _beside(pairs[group[0]][0]):
                whole = tf.concat([tf.reshape(pairs[i][0], [-1]) for i in group], 0)
                sizes = self._sizes(sum(lengths))
                packs += [(x, None) for x in (tf.split(whole, sizes) if sizes[1:] else [whole])]
        return packs

    def unpack(self, summed_device_grad_packs: Sequence[Pairs]) -> list[Pairs]:
        return [self._unpack_one(*each) for each in zip(summed_device_grad_packs, self._given)]

    def _unpack_one(self, packs: Pairs, given: Pairs) -> Pairs:
        rest = (tensor for tensor, _ in packs)
        results = {i: next(rest) for i in self._alone}
        for group, lengths in zip(self._joined, self._lengths):
            pieces = [next(rest) for _ in self._sizes(sum(lengths))]
            with _beside(pieces[0]):
                for i, part in zip(group, tf.split(tf.concat(pieces, 0), lengths)):
                    results[i] = tf.reshape(part, given[i][0].shape)
        return [(results[i], variable) for i, (_, variable) in enumerate(given)]


def _by_type(tensors: Sequence[Any], max_bytes: float = float("inf")) -> list[list[int]]:
    groups: dict[Any, list[int]] = {}
    for i, tensor in enumerate(tensors):
        count = tensor.shape.num_elements()
        if count and count * tensor.dtype.size <= max_bytes:
            groups.setdefault(tensor.dtype, []).append(i)
    return list(groups.values())


class ConcatAndSplitPacker(Packer):
    """Joins all tensors of a type, and cuts them into `num_packs` even packs."""

    def __init__(self, num_packs: int = 1) -> None:
        if num_packs <= 0:
            raise ValueError("num_packs must be greater than zero.")
        self.num_packs = num_packs

    def _groups(self, tensors: Sequence[Any]) -> list[list[int]]:
        return _by_type(tensors)

    def _sizes(self, elements: int) -> list[int]:
        count = min(self.num_packs, elements)
        return [elements // count + (i < elements % count) for i in range(count)]


class AggregateSmallTensorPacker(Packer):
    """Joins tensors of up to so many bytes, so many at a time."""

    def __init__(
        self, agg_small_grads_max_bytes: int = 1 << 20, agg_small_grads_max_group: int = 16
    ) -> None:
        if agg_small_grads_max_bytes <= 0 or agg_small_grads_max_group <= 0:
            raise ValueError(
                "agg_small_grads_max_bytes and agg_small_grads_max_group must be greater than zero."
            )
        self.agg_small_grads_max_bytes = agg_small_grads_max_bytes
        self.agg_small_grads_max_group = agg_small_grads_max_group

    def _groups(self, tensors: Sequence[Any]) -> list[list[int]]:
        most = self.agg_small_grads_max_group
        small = _by_type(tensors, self.agg_small_grads_max_bytes)
        return [group[at : at + most] for group in small for at in range(0, len(group), most)]
