"""NpuLossScaleOptimizer for tf-keras, which has a class for each of its two kinds of optimizer."""

from __future__ import annotations

from typing import Any

import tf_keras
from tf_keras.src.mixed_precision import loss_scale_optimizer as stock

from aclsim_tensorflow import tf

from ._overflow import all_finite, new_flag


def _watch_overflow(optimizer: Any) -> None:
    """Replaces the rule by which a dynamic scale judges a step."""
    state, flag = optimizer._loss_scale, new_flag()
    vars(optimizer)["_flag"] = flag

    def update(grads: Any) -> tuple[Any, Any]:
        if tf.distribute.in_cross_replica_context():
            strategy = tf.distribute.get_strategy()
            answers = strategy.extended.call_for_each_replica(all_finite, args=(grads,))
            finite = strategy.experimental_local_results(answers)[0]
        else:
            finite = all_finite(grads)
        scale, count = state(), state.counter + 1
        grows = count >= state.growth_steps
        grown = tf.where(grows & (scale < tf.float32.max / 2), scale, 0.0) + scale
        updates = (
            state.current_loss_scale.assign(tf.where(finite, grown, tf.maximum(scale / 2, 1.0))),
            state.counter.assign(count * tf.cast(finite & ~grows, count.dtype)),
            flag.assign(finite),
        )
        return tf.group(updates), finite

    if optimizer.dynamic:
        state.update = update


def _subclass(base: type, name: str) -> type:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        base.__init__(self, *args, **kwargs)  # type: ignore[misc]
        _watch_overflow(self)

    flag = property(lambda self: tf.convert_to_tensor(self._flag))
    members = {"__init__": __init__, "__module__": __name__, "last_step_finite": flag}
    made = stock.LossScaleOptimizerMetaclass(name, (base,), members)
    registered: type = tf_keras.saving.register_keras_serializable("npu_device")(made)
    return registered


NpuLossScaleOptimizer = _subclass(stock.LossScaleOptimizerV3, "NpuLossScaleOptimizer")
LegacyNpuLossScaleOptimizer = _subclass(stock.LossScaleOptimizer, "LegacyNpuLossScaleOptimizer")


def class_for(inner_optimizer: Any) -> type:
    is_legacy = isinstance(inner_optimizer, tf_keras.optimizers.legacy.Optimizer)
    return LegacyNpuLossScaleOptimizer if is_legacy else NpuLossScaleOptimizer
