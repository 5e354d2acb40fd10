"""Lets Keras's `compile` know of the loop size and of workers."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import wrapt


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
        if inner and hasattr(inner, "_move_all_reduce_to"):
            inner._move_all_reduce_to(model.optimizer)

    trainer.compile = compile


def _loop_in_python(trainer: Any) -> None:
    """Keras 3's own loop of steps passes each step's logs through the host, which would wait."""
    original = trainer._make_function

    def make_function(model: Any, step: Any) -> Any:
        function = original(model, step)

        def run(batches: Any) -> Any:
            if model.steps_per_execution > 1:
                batches = itertools.chain([next(batches)], batches)
            return function(batches)

        return run

    trainer._make_function = make_function


@functools.cache
def adapt(loop_size: Callable[[], int]) -> None:
    """Covers both lines of Keras, whenever they are imported."""

    def cover(line: Any) -> None:
        # Keras does not restore the optimizer of a model whose class overrides `compile`.
        _adapt(next(base for base in line.Model.__mro__ if "compile" in vars(base)), loop_size)
        if hasattr(line.Model, "_make_function"):
            _loop_in_python(line.Model)

    for name in "keras", "tf_keras":
        wrapt.register_post_import_hook(cover, name)
