"""Changes to TensorFlow and Keras that any of our devices needs."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from tensorflow.python.eager import context
from tensorflow.python.eager.polymorphic_function import polymorphic_function

from . import say_once

before_start: list[Callable[[], None]] = []
_NOISE = (
    b"pluggable_device_factory.cc",
    b"Overriding allow_growth",
    b"All log messages before absl::InitializeLog()",
)


def has_started() -> bool:
    return bool(context.context()._initialized)


@contextlib.contextmanager
def _without_noise() -> Iterator[None]:
    """TensorFlow logs lines about each device's NUMA node and bus, which it has not."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            held = stack.enter_context(tempfile.TemporaryFile())
            stderr = stack.enter_context(open(os.dup(2), "wb"))

            def release() -> None:
                os.dup2(stderr.fileno(), 2)
                held.seek(0)
                stderr.writelines(x for x in held if not any(part in x for part in _NOISE))

            os.dup2(held.fileno(), 2)
            stack.callback(release)
        yield


def _start() -> None:
    for action in before_start:
        action()
    before_start.clear()
    vars(context.context()).pop("ensure_initialized", None)
    with _without_noise():
        context.ensure_initialized()


def _without_xla(function: Any) -> Any:
    asked = vars(function).get("_jit_compile")
    if asked:
        say_once("jit_compile is ignored: the device's own compiler takes every tf.function")
    return None if asked else asked


def install() -> None:
    context.context().ensure_initialized = _start
    polymorphic_function.Function._jit_compile = property(
        _without_xla, lambda function, value: vars(function).update(_jit_compile=value)
    )
    if keras := sys.modules.get("keras"):
        keras.Model._resolve_auto_jit_compile = lambda _: False
