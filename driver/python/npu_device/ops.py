"""Operators that TensorFlow lacks."""

from __future__ import annotations

from typing import Any

from aclsim_tensorflow import tf


def gelu(x: Any) -> Any:
    """The exact GELU when eager; in a function, the fast x * sigmoid(1.702 x), as on hardware."""
    x = tf.convert_to_tensor(x)
    return tf.nn.gelu(x) if tf.executing_eagerly() else x * tf.sigmoid(1.702 * x)
