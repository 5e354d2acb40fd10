"""Checks that each folder includes only the folders listed before it."""

import re
import subprocess
import sys
from pathlib import Path

# The folders of one row are peers, and may include each other.
LAYERS = [
    ["isa/base"],
    ["isa"],
    ["traces"],
    ["sim"],
    ["devices"],
    ["driver/include"],
    ["driver/options"],
    ["driver/check"],
    ["driver/runtime"],
    ["driver/kernels"],
    ["driver/dump"],
    ["driver/graph"],
    ["driver/collectives"],
    ["driver/acl", "driver/aclnn", "driver/hccl"],
    ["driver/tensorflow"],
    ["driver/python"],
    ["driver/predict"],
    ["driver/cli"],
]
RANKS = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
DOOR = "devices/device.h"


def rank_of(path: str) -> int | None:
    return next((RANKS[str(p)] for p in Path(path).parents if str(p) in RANKS), None)


def problem(source: str, header: str) -> str | None:
    own, other = rank_of(source), rank_of(header)
    if own is None:
        return "its folder has no place among the layers"
    if ".." in Path(header).parts:
        return "includes are written from the project's root"
    if source.startswith("driver/") and header.startswith(("sim/", "devices/")) and header != DOOR:
        return f"the driver's only door is {DOOR}"
    if header.startswith("tests/") or (other is not None and other > own):
        return "that is a later layer"
    return None


def main() -> int:
    patterns = ["*.[ch]", "*.[ch]pp", "*.def", "*.inc", ":!tests", ":!examples"]
    files = subprocess.check_output(["git", "ls-files", *patterns], text=True).splitlines()
    problems = [
        f"{source} includes {header}: {reason}"
        for source in files
        for header in re.findall(r'^\s*#\s*include "(.+?)"', Path(source).read_text(), re.M)
        if (reason := problem(source, header))
    ]
    print("\n".join(problems), end="\n" if problems else "")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
