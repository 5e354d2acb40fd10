"""Operators and layers under the extension's names. They are TensorFlow's and Keras's own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from aclsim_tensorflow import tf

gelu = tf.nn.gelu
LayerNormalization = tf.keras.layers.LayerNormalization
ItexLSTM = tf.keras.layers.LSTM


class AdamWithWeightDecayOptimizer(tf.keras.optimizers.AdamW):
    """Spares the variables whose names match a pattern in `exclude_from_weight_decay`."""

    def __init__(
        self,
        weight_decay_rate: float = 0.001,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        name: str = "AdamWithWeightDecayOptimizer",
        exclude_from_weight_decay: Sequence[str] = ("LayerNorm", "layer_norm", "bias"),
        **kwargs: Any,
    ) -> None:
        decay = kwargs.pop("weight_decay", weight_decay_rate)
        super().__init__(learning_rate, decay, beta_1, beta_2, epsilon, name=name, **kwargs)
        self.exclude_from_weight_decay(var_names=list(exclude_from_weight_decay))
