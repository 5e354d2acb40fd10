"""Profiling from inside a program, and named ranges."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

from ._binding import INT, POINTER, TEXT, UINT, UINT64, Out, Param, array, bind


def _sized_text(value: Any) -> tuple[Any, ...]:
    text = TEXT.check(value)
    return ctypes.c_char_p(text), ctypes.c_size_t(len(text or b""))


def _devices(values: Any) -> tuple[Any, ...]:
    ids = array(UINT, values)
    return ids, ctypes.c_uint32(len(ids))


_SIZED_TEXT = Param(_sized_text)
_set_message = bind("aclprofSetStampTraceMessage", POINTER, _SIZED_TEXT)

init = bind("aclprofInit", _SIZED_TEXT)
finalize = bind("aclprofFinalize")
create_config = bind("aclprofCreateConfig", Param(_devices), INT, POINTER, UINT64, returns=POINTER)
destroy_config = bind("aclprofDestroyConfig", POINTER)
set_config = bind("aclprofSetConfig", INT, _SIZED_TEXT)
start = bind("aclprofStart", POINTER)
stop = bind("aclprofStop", POINTER)

create_stamp = bind("aclprofCreateStamp", returns=POINTER)
destroy_stamp = bind("aclprofDestroyStamp", POINTER, returns=None)
mark = bind("aclprofMark", POINTER)
mark_ex = bind("aclprofMarkEx", _SIZED_TEXT, POINTER)
push = bind("aclprofPush", POINTER)
pop = bind("aclprofPop")
range_start = bind("aclprofRangeStart", POINTER, Out(UINT))
range_stop = bind("aclprofRangeStop", UINT)

create_step_info = bind("aclprofCreateStepInfo", returns=POINTER)
destroy_step_info = bind("aclprofDestroyStepInfo", POINTER, returns=None)
get_step_timestamp = bind("aclprofGetStepTimestamp", POINTER, INT, POINTER)


def set_stamp_trace_message(stamp: int, message: str, length: int | None = None) -> int:
    """Names a stamp. `length` counts characters, as `len` does."""
    return int(_set_message(stamp, message[:length]))


@contextlib.contextmanager
def named_range(name: str) -> Iterator[None]:
    """aclsim's own: the body of the `with` is a range in the trace."""
    stamp = create_stamp()
    try:
        if set_stamp_trace_message(stamp, name) or push(stamp):
            raise ValueError("cannot open a range: its name is too long, or too many are open")
    finally:
        destroy_stamp(stamp)
    try:
        yield
    finally:
        pop()
