"""Whether a step's gradients can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from aclsim_tensorflow import tf

from ...distribute import all_reduce
from ...npu_device import is_inf_nan_enabled, opened, plugin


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
