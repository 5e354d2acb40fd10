"""Loss scaling for a device that may saturate, where no gradient shows that it overflowed."""

from __future__ import annotations

import abc
import importlib
from typing import Any

import wrapt

_LINES = {"keras": "._keras3", "tf_keras": "._keras2"}


class NpuLossScaleOptimizer(abc.ABC):  # noqa: B024
    """Makes a LossScaleOptimizer of the line of Keras that `inner_optimizer` belongs to."""

    def __new__(cls, inner_optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        packages = [base.__module__.partition(".")[0] for base in type(inner_optimizer).__mro__]
        line = next((package for package in packages if package in _LINES), None)
        if not line:
            raise TypeError(f"inner_optimizer must be a Keras optimizer, not {inner_optimizer!r}")
        made = importlib.import_module(_LINES[line], __name__).class_for(inner_optimizer)
        return cls.register(made)(inner_optimizer, *args, **kwargs)


def _register(line: Any) -> None:
    """Lets saved models find their optimizer's class."""
    importlib.import_module(_LINES[line.__name__], __name__)


for _line in _LINES:
    wrapt.register_post_import_hook(_register, _line)
