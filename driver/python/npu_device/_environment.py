"""The variables that tell a worker its place."""

from __future__ import annotations

import os


def number(variable: str, default: int, least: int = 0) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ValueError(f"{variable} is {text!r}, and must be a whole number from {least} on")
    return int(text)


def worker() -> tuple[int, int]:
    """This worker's rank, and the number of workers."""
    if "RANK_SIZE" in os.environ and "CM_WORKER_SIZE" in os.environ:
        raise ValueError("set RANK_SIZE or CM_WORKER_SIZE, not both")
    size = max(number("RANK_SIZE", 1, 1), number("CM_WORKER_SIZE", 1, 1))
    if size == 1:
        return 0, 1
    if not (os.environ.get("RANK_TABLE_FILE") and os.environ.get("RANK_ID")):
        raise RuntimeError(
            f"{size} workers need RANK_TABLE_FILE and RANK_ID (CM_CHIEF_IP is not supported); "
            f"`aclsim launch -n {size} -- PROGRAM` sets them"
        )
    return number("RANK_ID", 0), size
