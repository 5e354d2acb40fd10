"""Pinned host memory, which stays allocated while NumPy arrays view it.

Programs often free a block and then read the array that `ptr_to_numpy` gave them. The checker
must see that, so under it the block is freed at once.
"""

from __future__ import annotations

import os
import weakref

from ._binding import POINTER, SIZE, Out, bind


class Pin:
    """Held by each view of one block."""


_malloc_host = bind("aclrtMallocHost", Out(POINTER), SIZE)
_free_host = bind("aclrtFreeHost", POINTER)
_CHECKED = os.environ.get("ACLSIM_CHECK") == "1"
_sizes: dict[int, int] = {}
_pins: weakref.WeakValueDictionary[int, Pin] = weakref.WeakValueDictionary()


def malloc_host(size: int) -> tuple[int, int]:
    address, ret = _malloc_host(size)
    if ret == 0:
        _sizes[address] = SIZE.check(size)
    return address, ret


def free_host(address: int) -> int:
    address = POINTER.check(address)
    _sizes.pop(address, None)
    viewed = _pins.pop(address, None)
    if viewed is None or _CHECKED:
        return int(_free_host(address))
    weakref.finalize(viewed, _free_host, address).atexit = False
    return 0


def pin(address: int) -> Pin | None:
    """Keeps the block that holds the address, if it is one of ours."""
    for start, size in list(_sizes.items()):
        if start <= address < start + size:
            return _pins.setdefault(start, Pin())
    return None
