"""Lets Keras's `compile` know of the loop size and of workers."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

_adapted: set[type] = set()


def _adapt(trainer: Any, loop_size: Callable[[], int]) -> None:
    original = trainer.compile
    signature = inspect.signature(original)

    @functools.wraps(original)
    def compile(model: Any, *args: Any, **kwargs: Any) -> None:
        given = signature.bind(model, *args, **kwargs).arguments
        if "steps_per_execution" not in given and not given.get("run_eagerly"):
            kwargs["steps_per_execution"] = loop_size()
        original(model, *args, **kwargs)
        # A loss scaler must see the workers' sum, or only some of them would skip a step.
        inner = getattr(model.optimizer, "inner_optimizer", None)
        if hasattr(inner, "_move_all_reduce_to"):
            inner._move_all_reduce_to(model.optimizer)

    trainer.compile = compile


def adapt(loop_size: Callable[[], int]) -> None:
    """Covers the lines of Keras that have been imported."""
    for line in "keras", "tf_keras":
        trainer = getattr(sys.modules.get(line), "Model", None)
        if trainer and trainer not in _adapted:
            _adapted.add(trainer)
            _adapt(trainer, loop_size)
