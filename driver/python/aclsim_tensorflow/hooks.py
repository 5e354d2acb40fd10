"""Changes to TensorFlow and Keras that any of our devices needs."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import wrapt
from tensorflow.python.distribute import mirrored_strategy
from tensorflow.python.eager import context
from tensorflow.python.eager.polymorphic_function import polymorphic_function
from tensorflow.python.framework import ops
from tensorflow.python.ops import gen_array_ops

from . import say_once, tf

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


def _reading_first(function: Any, _: Any, args: Any, kwargs: Any) -> Any:
    """Keras 3 ignores a failure to read a step's logs, which is where a device's fault shows."""
    logs = args[0] if args else kwargs["logs"]
    items = (logs or {}).items()
    return function({k: v.numpy() if isinstance(v, ops.EagerTensor) else v for k, v in items})


def _adapt_keras(keras: Any) -> None:
    keras.Model._resolve_auto_jit_compile = lambda _: False
    for name in "utils.python_utils", "backend.tensorflow.trainer":
        module = sys.modules.get(f"keras.src.{name}")
        if hasattr(module, "pythonify_logs"):
            wrapt.wrap_function_wrapper(module, "pythonify_logs", _reading_first)


def _on_the_host(function: Any, _: Any, args: Any, kwargs: Any) -> Any:
    with tf.device("/CPU:0"):
        return function(*args, **kwargs)


def _ours_first(function: Any, _: Any, args: Any, kwargs: Any) -> Any:
    ours = tf.config.list_logical_devices("NPU") or tf.config.list_logical_devices("XPU")
    return function(*args, **kwargs) if args or kwargs or not ours else ours


def install() -> None:
    context.context().ensure_initialized = _start
    polymorphic_function.Function._jit_compile = property(
        _without_xla, lambda function, value: vars(function).update(_jit_compile=value)
    )
    wrapt.register_post_import_hook(_adapt_keras, "keras")
    # A strategy that is given no devices would take the CPU.
    wrapt.wrap_function_wrapper(mirrored_strategy, "all_local_devices", _ours_first)
    # Only the host can advance a generator's state. Its numbers are still drawn on the device.
    wrapt.wrap_function_wrapper(tf.random.Generator, "_create_variable", _on_the_host)
    # The host fills this result in place, after TensorFlow has copied it to the device.
    gen_array_ops.parallel_concat = lambda values, shape, name=None: tf.concat(values, 0, name)
