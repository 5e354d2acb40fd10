"""What npu_device and intel_extension_for_tensorflow share. Nothing here is public."""

from __future__ import annotations

import functools
import sys

OLDEST = (2, 19)
ADVICE = (
    "aclsim needs the `tensorflow` package, version 2.19: `tensorflow-cpu` and versions 2.20 and "
    "2.21 lack the interface to variables. Run `pip install 'tensorflow==2.19.*'`."
)

try:
    import tensorflow as tf
except ModuleNotFoundError as error:
    raise ImportError(f"{error}. {ADVICE}") from error
if tuple(map(int, tf.__version__.split(".")[:2])) < OLDEST:
    raise ImportError(f"TensorFlow {tf.__version__} is too old. {ADVICE}")


@functools.cache
def say_once(text: str) -> None:
    print(f"aclsim: {text}", file=sys.stderr)
