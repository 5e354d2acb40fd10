"""The compatibility page is current, and lists just what the library exports."""

import os
import re
import runpy
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/compatibility.md").read_text()


def test_the_page_is_current():
    generator = runpy.run_path(str(ROOT / "driver/toolkit/compatibility.py"))
    assert generator["make_page"]() == PAGE, "run: make compatibility"


def test_it_lists_the_exported_functions():
    library = Path(os.environ["ASCEND_HOME_PATH"], "lib64/libascendcl.so")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = set(re.findall(r" T ((?:acl(?!sim)|Hccl)\w+)", symbols))
    exported -= {f"{name}GetWorkspaceSize" for name in exported}
    lists = re.findall(r"^\*\*(?:Work|Link, and fail):\*\*([^.]*)", PAGE, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", "".join(lists))) == sorted(exported)
