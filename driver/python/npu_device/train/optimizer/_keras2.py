"""NpuLossScaleOptimizer for tf-keras, which has a class for each of its two kinds of optimizer."""

from __future__ import annotations

import functools
from typing import Any

import tf_keras
from tf_keras.src.mixed_precision import loss_scale_optimizer as stock

from aclsim_tensorflow import tf

from ._overflow import all_finite, avoids_branches, new_flag, undone_unless, update_scale


def _judge(optimizer: Any, grads: Any) -> tuple[Any, Any]:
    """Stands in for a dynamic scale's `update`: gives its operators, and whether to go on."""
    if tf.distribute.has_strategy() and tf.distribute.in_cross_replica_context():
        strategy = tf.distribute.get_strategy()
        answers = strategy.extended.call_for_each_replica(all_finite, args=(grads,))
        finite = strategy.experimental_local_results(answers)[0]
    else:
        finite = all_finite(grads)
    state = optimizer._loss_scale
    updates = update_scale(finite, state.current_loss_scale, state.counter, state.growth_steps, 1.0)
    return tf.group(updates, optimizer._flag.assign(finite)), finite


def _subclass(base: Any, name: str) -> type:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        base.__init__(self, *args, **kwargs)
        vars(self)["_flag"] = new_flag()
        if self.dynamic:
            self._loss_scale.update = functools.partial(_judge, self)

    def apply_gradients(self: Any, grads_and_vars: Any, *args: Any, **kwargs: Any) -> Any:
        if not (self.dynamic and avoids_branches() and base is stock.LossScaleOptimizerV3):
            return base.apply_gradients(self, grads_and_vars, *args, **kwargs)
        inner, (grads, variables) = self.inner_optimizer, zip(*grads_and_vars)
        with tf.init_scope():
            inner.build(variables)
        state = [each for each in inner.variables if each is not inner.iterations]
        with undone_unless(_judge(self, grads)[1], [*variables, *state]):
            return inner.apply_gradients(zip(grads, variables), *args, **kwargs)

    flag = property(lambda self: tf.convert_to_tensor(self._flag))
    members = {"__init__": __init__, "__module__": __name__, "last_step_finite": flag}
    members["apply_gradients"] = apply_gradients
    made = stock.LossScaleOptimizerMetaclass(name, (base,), members)
    registered: type = tf_keras.saving.register_keras_serializable("npu_device")(made)
    return registered


NpuLossScaleOptimizer = _subclass(stock.LossScaleOptimizerV3, "NpuLossScaleOptimizer")
LegacyNpuLossScaleOptimizer = _subclass(stock.LossScaleOptimizer, "LegacyNpuLossScaleOptimizer")


def class_for(inner_optimizer: Any) -> type:
    is_legacy = isinstance(inner_optimizer, tf_keras.optimizers.legacy.Optimizer)
    return LegacyNpuLossScaleOptimizer if is_legacy else NpuLossScaleOptimizer
