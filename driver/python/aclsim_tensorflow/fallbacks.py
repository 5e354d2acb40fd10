"""Lists in the trace the eager operators that ran on the host. The graph pass does functions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tensorflow.python.eager import context
from tensorflow.python.framework import op_callbacks

from acl._binding import library


def watch(host_reason: Callable[[bytes, bool], bytes | None]) -> None:
    reason_for = functools.cache(host_reason)

    def note(op: Any, inputs: Any, attrs: Any, outputs: Any, graph: Any = None, **_: Any) -> None:
        if graph is not None or not outputs or "CPU" not in getattr(outputs[0], "device", ""):
            return
        if "CPU" in context.context().device_name:
            return
        types = [getattr(each, "dtype", None) for each in (*inputs, *outputs)]
        floats = any(getattr(t, k, False) for t in types for k in ("is_floating", "is_complex"))
        name = op.encode() if isinstance(op, str) else op
        if reason := reason_for(name, floats):
            library.aclsim_record_host_operator(name, name, reason)

    op_callbacks.add_op_callback(note)
