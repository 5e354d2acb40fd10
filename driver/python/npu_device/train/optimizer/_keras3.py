"""NpuLossScaleOptimizer for Keras 3, with the methods that older training loops call."""

from __future__ import annotations

from typing import Any

import keras

from aclsim_tensorflow import tf

from ...npu_device import is_inf_nan_enabled
from ._overflow import all_finite, avoids_branches, new_flag, undone_unless, update_scale


def _times(grads: Any, factor: Any) -> list[Any]:
    def one(grad: Any) -> Any:
        if isinstance(grad, tf.IndexedSlices):
            return tf.IndexedSlices(one(grad.values), grad.indices, grad.dense_shape)
        return grad * tf.cast(factor, grad.dtype)

    return [grad if grad is None else one(grad) for grad in grads]


class NpuLossScaleOptimizer(keras.optimizers.LossScaleOptimizer):
    def __init__(
        self,
        inner_optimizer: Any,
        dynamic: bool = True,
        initial_scale: float | None = None,
        dynamic_growth_steps: int | None = None,
        **kwargs: Any,
    ) -> None:
        if not dynamic and (initial_scale is None or dynamic_growth_steps is not None):
            raise ValueError("a fixed scale needs initial_scale, and no dynamic_growth_steps")
        scale, steps = float(initial_scale or 2**15), dynamic_growth_steps or 2000
        super().__init__(inner_optimizer, scale, steps, **kwargs)
        self.dynamic = dynamic
        self._is_unscaled = False
        self._flag = new_flag()

    @property
    def loss_scale(self) -> Any:
        return tf.convert_to_tensor(self.dynamic_scale if self.built else self.initial_scale)

    @property
    def last_step_finite(self) -> Any:
        return tf.convert_to_tensor(self._flag)

    def get_scaled_loss(self, loss: Any) -> Any:
        return _times([loss], self.loss_scale)[0]

    def get_unscaled_gradients(self, grads: Any) -> list[Any]:
        """The next `apply` then expects unscaled gradients."""
        self._is_unscaled = True
        return _times(grads, 1 / self.loss_scale)

    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        if self._is_unscaled:
            grads = _times(grads, self.loss_scale)
        if self.dynamic and avoids_branches():
            self._apply_and_undo(grads, trainable_variables or self._trainable_variables)
        elif self.dynamic:
            super().apply(grads, trainable_variables)
        else:
            self.inner_optimizer.apply(_times(grads, 1 / self.loss_scale), trainable_variables)
        self._is_unscaled = False

    def _apply_and_undo(self, grads: Any, variables: Any) -> None:
        if not self.built:
            self.build(variables)
        inner, saturates = self.inner_optimizer, not is_inf_nan_enabled()
        state = [each for each in inner.variables if not (saturates and each is inner._iterations)]
        finite = self.check_finite(grads)
        with undone_unless(finite, [*variables, *state]):
            inner.apply(_times(grads, 1 / self.loss_scale), variables)
        steps = self.dynamic_growth_steps
        update_scale(finite, self.dynamic_scale, self.step_counter, steps, float(saturates))

    def check_finite(self, grads: Any) -> Any:
        finite = all_finite(grads)
        self._flag.assign(finite)
        return finite

    def _stateful_handle_non_finite_grads(self) -> None:
        super()._stateful_handle_non_finite_grads()
        if not is_inf_nan_enabled():
            self.dynamic_scale.assign(tf.maximum(self.loss_scale, 1.0))
            self.inner_optimizer._iterations.assign_add(1)

    def get_config(self) -> dict[str, Any]:
        steps = self.dynamic_growth_steps if self.dynamic else None
        return {**super().get_config(), "dynamic": self.dynamic, "dynamic_growth_steps": steps}


keras.saving.register_keras_serializable("npu_device")(NpuLossScaleOptimizer)


def class_for(inner_optimizer: Any) -> type:
    return NpuLossScaleOptimizer
