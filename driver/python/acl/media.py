"""Of the media API, only its allocator, which gives ordinary device memory."""

from __future__ import annotations

from . import rt


def dvpp_malloc(size: int) -> tuple[int, int]:
    address, ret = rt.malloc(size, 0)
    return address, ret


dvpp_free = rt.free
