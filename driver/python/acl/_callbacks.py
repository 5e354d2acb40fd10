"""Python functions that the runtime calls."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

from ._binding import INT, POINTER, Out, bind

Callback = Callable[[Any], object]

_C_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_size_t)
_tickets = itertools.count(1)
_queued: dict[int, tuple[Callback, Any]] = {}
_captured: set[int] = set()  # tickets that are never dropped: a replay may bring one at any time
_exception_handlers: list[Any] = []  # never dropped: another thread may be inside an old one


def _run_ticket(ticket: int) -> None:
    function, argument = _queued[ticket] if ticket in _captured else _queued.pop(ticket)
    function(argument)


_run = _C_CALLBACK(_run_ticket)


def _address(c_function: Any) -> int | None:
    return ctypes.cast(c_function, ctypes.c_void_p).value


def _check_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")


def _queue(function: Callback, argument: Any, launch: Callable[[int], int]) -> int:
    _check_callable(function)
    ticket = next(_tickets)
    _queued[ticket] = (function, argument)
    ret = None
    try:
        ret = launch(ticket)
    finally:
        if ret != 0:
            _queued.pop(ticket, None)
    return ret


_launch_callback = bind("aclrtLaunchCallback", POINTER, POINTER, INT, POINTER)
_launch_host_func = bind("aclrtLaunchHostFunc", POINTER, POINTER, POINTER)
capture_info = bind("aclmdlRICaptureGetInfo", POINTER, Out(INT), Out(POINTER))
_set_exception_callback = bind("aclrtSetExceptionInfoCallback", POINTER)


def launch_callback(function: Callback, arguments: Any, block_type: int, stream: int) -> int:
    """Has the stream's subscriber call `function(arguments)` inside `process_report`."""
    return _queue(
        function,
        arguments,
        lambda ticket: _launch_callback(_address(_run), ticket, block_type, stream),
    )


def launch_host_func(stream: int, function: Callback, arguments: Any) -> int:
    """Has a thread of the runtime call `function(arguments)`, while the stream waits."""

    def launch(ticket: int) -> int:
        if capture_info(stream)[0]:
            _captured.add(ticket)
        return int(_launch_host_func(stream, _address(_run), ticket))

    return _queue(function, arguments, launch)


def set_exception_info_callback(function: Callback | None) -> int:
    """Has each device fault call `function(exception_info)`; None ends that."""
    if function is None:
        return int(_set_exception_callback(0))
    _check_callable(function)
    _exception_handlers.append(_C_CALLBACK(function))
    return int(_set_exception_callback(_address(_exception_handlers[-1])))
