"""Between Python objects and host addresses, and threads for callbacks."""

from __future__ import annotations

import collections
import ctypes
import math
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any

from . import _pinned
from ._binding import INT, POINTER, SIZE, sequence

_INVALID_PARAM = 100000
_FAILURE = 500001
_STOP_GRACE_S = 2.0
_TYPE_CODES = {**dict(enumerate("?bBhHiIlLqQfdgFDG")), 23: "e"}  # by NumPy's type number

# Programs take the address of a temporary, as in bytes_to_ptr(a.tobytes()), and then use it.
_recent: collections.deque[object] = collections.deque(maxlen=4)
_threads: dict[int, threading.Thread] = {}


def bytes_to_ptr(data: bytes | bytearray) -> int:
    """The address of the object's own storage."""
    if not isinstance(data, (bytes, bytearray)):
        raise TypeError(f"expected bytes, not {type(data).__name__}")
    _recent.append(data)
    if isinstance(data, bytes):
        return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0
    return ctypes.addressof((ctypes.c_char * len(data)).from_buffer(data))


def _check_array(array: Any) -> None:
    if not hasattr(array, "ctypes") or array.dtype.hasobject:
        raise TypeError(f"expected a NumPy array of numbers, not {type(array).__name__}")


def numpy_to_ptr(array: Any) -> int:
    """The address of a contiguous array's own storage."""
    _check_array(array)
    if not array.flags.c_contiguous:
        raise ValueError("the array is not contiguous; use numpy_contiguous_to_ptr")
    _recent.append(array)
    return int(array.ctypes.data)


def numpy_contiguous_to_ptr(array: Any) -> tuple[int, Any]:
    """An address, and the array that owns it: a copy if the given one is not contiguous."""
    _check_array(array)
    packed = array if array.flags.c_contiguous else array.copy(order="C")
    return numpy_to_ptr(packed), packed


def _host_memory(address: int, size: int) -> Any:
    """The range as a ctypes array. The kernel tries both ends, so a bad one raises."""
    address = POINTER.check(address)
    read_end, write_end = os.pipe()
    try:
        for byte in (address, address + size - 1) if size else ():
            os.write(write_end, (ctypes.c_char * 1).from_address(byte))
    except OSError:
        raise ValueError(
            f"{size} bytes at {address:#x} are not host memory; "
            "copy device memory to the host with acl.rt.memcpy"
        ) from None
    finally:
        os.close(read_end)
        os.close(write_end)
    return (ctypes.c_char * size).from_address(address)


def ptr_to_bytes(address: int, size: int) -> bytes:
    """A copy of host memory."""
    return bytes(_host_memory(address, SIZE.check(size)))


def ptr_to_numpy(address: int, shape: Sequence[int], type_number: int) -> Any:
    """A view of host memory. The type is NumPy's number for it, not an aclDataType."""
    import numpy

    if INT.check(type_number) not in _TYPE_CODES:
        raise ValueError(f"{type_number} is not NumPy's number for a numeric type")
    dtype = numpy.dtype(_TYPE_CODES[type_number])
    dims = [SIZE.check(dim) for dim in sequence(shape)]
    memory = _host_memory(address, math.prod(dims) * dtype.itemsize)
    memory.pin = _pinned.pin(POINTER.check(address))
    return numpy.frombuffer(memory, dtype).reshape(dims)


def start_thread(function: Callable[[Any], object], arguments: Any) -> tuple[int, int]:
    """Runs `function(arguments)` in a thread, whose id suits `acl.rt.subscribe_report`."""
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    thread = threading.Thread(target=function, args=(arguments,), daemon=True)
    thread.start()
    thread_id = thread.ident or 0
    _threads[thread_id] = thread
    return thread_id, 0


def stop_thread(thread_id: int) -> int:
    """Waits for the thread to end, and raises SystemExit in one that goes on."""
    thread = _threads.pop(SIZE.check(thread_id), None)
    if thread is None:
        return _INVALID_PARAM
    thread.join(_STOP_GRACE_S)
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread_id), ctypes.py_object(SystemExit)
        )
        thread.join(_STOP_GRACE_S)
    return _FAILURE if thread.is_alive() else 0
