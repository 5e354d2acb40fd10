"""Rewrites the list of functions in docs/compatibility.md, from the headers and the tables."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "driver/include"
PAGE = ROOT / "docs/compatibility.md"
MARK = "<!-- `make compatibility` writes all that follows. -->\n"

# A header that is not named here fails the test of the exported functions.
AREAS = {
    "Basics": ["acl/acl.h", "acl/acl_base.h"],
    "Runtime": ["acl/acl_rt.h"],
    "Single operators": ["acl/acl_op.h", "acl/acl_op_compiler.h", "acl/ops/acl_cblas.h"],
    "Models": ["acl/acl_mdl.h", "acl/unsupported/mdl.def"],
    "Profiling": ["acl/acl_prof.h"],
    "aclnn objects": ["aclnn/acl_meta.h", "aclnn/aclnn_base.h"],
    "HCCL": ["hccl/hccl_comm.h", "hccl/hccl.h"],
    "Media": ["acl/ops/acl_dvpp.h", "acl/unsupported/dvpp.def"],
}
DECLARED = re.compile(r"^(?!typedef|static)\w[\w ]*[ *]((?:acl(?!sim)|Hccl)\w+)\(", re.MULTILINE)
REFUSED = re.compile(r"^ACLSIM_UNSUPPORTED_CALL\([^,]+,\s*(\w+),", re.MULTILINE)


@dataclass
class Area:
    title: str
    working: list[str] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    notes: list[tuple[list[str], str]] = field(default_factory=list)


def read_rows(path: str) -> list[list[str]]:
    text = re.sub(r"\n +", " ", (ROOT / path).read_text())
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def read_headers(title: str, headers: list[str]) -> Area:
    text = "".join((INCLUDE / header).read_text() for header in headers)
    return Area(title, DECLARED.findall(text), REFUSED.findall(text))


def add_difference(areas: list[Area], patterns: list[str], text: str) -> None:
    """Notes it in the first area that has functions for all the patterns."""
    for area in areas:
        matches = [[name for name in area.working if fnmatchcase(name, p)] for p in patterns]
        if all(matches):
            area.notes.append((patterns, text))
            for name in (name for names in matches for name in names if text.startswith("Fails")):
                area.working.remove(name)
                area.failing.append(name)
            return
    raise ValueError(f"differences.txt: no header declares {' and '.join(patterns)}")


def read_operators() -> Area:
    area = Area("aclnn operators")
    for name, _, parameters, _, _, difference in read_rows("driver/aclnn/operators.txt"):
        (area.absent if parameters == "-" else area.working).append(f"aclnn{name}")
        if difference:
            area.notes.append(([f"aclnn{name}"], difference))
    return area


def quote(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def describe(area: Area) -> list[str]:
    lists = {"Work": area.working, "Link, and fail": area.failing, "Absent": area.absent}
    blocks = [f"### {area.title}"]
    for label, names in lists.items():
        if names:
            blocks.append(textwrap.fill(f"**{label}:** {quote(sorted(names))}.", 120))
    if area.notes:
        rows = [f"| {quote(names)} | {text} |" for names, text in area.notes]
        blocks.append("\n".join(["| Function | Difference |", "|---|---|", *rows]))
    return blocks


def make_page() -> str:
    areas = [read_headers(title, headers) for title, headers in AREAS.items()]
    for patterns, text in read_rows("driver/toolkit/differences.txt"):
        add_difference(areas, patterns.split(), text)
    areas.insert(list(AREAS).index("aclnn objects") + 1, read_operators())
    blocks = [block for area in areas for block in describe(area)]
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    draft = PAGE.with_suffix(".tmp")
    draft.write_text(make_page())
    draft.replace(PAGE)
