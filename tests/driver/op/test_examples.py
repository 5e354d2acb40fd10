"""Runs the commands of examples/README.md, as they stand, against the staged toolkit."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
BLOCKS = dict(
    re.findall(r"## (.*?)\n.*?```sh\n(.*?)```", (EXAMPLES / "README.md").read_text(), re.S)
)
EXPECTED = {
    "Add": ["128 of 128 sums are right"] * 2,
    "Data-parallel training": ["loss 0.0618"] * 8,
    "MatMul": ["512 of 512 diagonal elements are right"],
    "A model": ["4 of 4 images are right"],
    "Overflow": [
        "saturate: 60000 + 60000 = 65504, and the overflow status is set",
        "infnan: 60000 + 60000 = inf, and the overflow status is set",
    ],
    "A custom operator": ["8192 of 8192 results are right"] * 4,
}


@pytest.mark.parametrize("title", BLOCKS)
def test_example(title, tmp_path):
    folder = tmp_path / "examples"
    shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("out"))
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    script = BLOCKS[title].replace("python3", sys.executable)
    script = script.replace("cc ", "cc -Wall -Wextra -Werror ")
    result = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for line in EXPECTED[title]:
        assert result.stdout.count(line) == EXPECTED[title].count(line), result.stdout
