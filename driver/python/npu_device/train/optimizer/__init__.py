"""Loss scaling for a device that may saturate, where no gradient shows that it overflowed."""

from __future__ import annotations

import abc
import importlib
import sys
from typing import Any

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


for _line, _module in _LINES.items():  # so that saved models find their optimizer's class
    if _line in sys.modules:
        importlib.import_module(_module, __name__)
