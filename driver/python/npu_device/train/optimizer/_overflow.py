"""Whether a step's gradients can be trusted, and what follows for the step and the scale."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from aclsim_tensorflow import tf

from ...distribute import all_reduce
from ...npu_device import is_inf_nan_enabled, npu_loop_size, opened, plugin


def all_finite(grads: Sequence[Any]) -> Any:
    """Runs in each replica, and gives all replicas and workers the same answer."""
    opened()
    parts = [g.values if isinstance(g, tf.IndexedSlices) else g for g in grads if g is not None]
    parts = [tf.convert_to_tensor(part) for part in parts]
    if is_inf_nan_enabled():
        failed = ~tf.reduce_all([tf.reduce_all(tf.math.is_finite(part)) for part in parts])
    else:
        failed = tf.reduce_max(tf.reshape(plugin.run("Overflow", "after", parts, {}), [-1]))
    failures = tf.cast(failed, tf.float32)
    if tf.distribute.has_strategy():
        failures = tf.distribute.get_replica_context().all_reduce("SUM", failures)
    return tf.equal(all_reduce(failures, "sum"), 0)


def new_flag() -> Any:
    """A variable that any replica may set, and that no checkpoint holds."""
    first = tf.VariableAggregation.ONLY_FIRST_REPLICA
    with tf.init_scope():
        return tf.Variable(True, trainable=False, aggregation=first)


def update_scale(finite: Any, scale: Any, counter: Any, growth_steps: int, floor: float) -> Any:
    """Assigns the variables `scale` and `counter`, with no branch."""
    old, count = tf.convert_to_tensor(scale), tf.convert_to_tensor(counter) + 1
    grows = count >= growth_steps
    grown = old + tf.where(grows & (old < tf.float32.max / 2), old, 0.0)
    return [
        scale.assign(tf.where(finite, grown, tf.maximum(old / 2, floor))),
        counter.assign(count * tf.cast(finite & ~grows, count.dtype)),
    ]


def avoids_branches() -> bool:
    """The host waits at a branch, so in a longer loop a bad step is taken and then undone."""
    return npu_loop_size() > 1 and tf.inside_function() and not tf.distribute.has_strategy()


@contextlib.contextmanager
def undone_unless(finite: Any, variables: Sequence[Any]) -> Iterator[None]:
    before = [tf.convert_to_tensor(variable) for variable in variables]
    yield
    after = [tf.convert_to_tensor(variable) for variable in variables]
    for variable, old, new in zip(variables, before, after):
        variable.assign(tf.where(finite, new, old))
    plugin.run("Overflow", "after", after, {})  # what a bad step caused must not count again
