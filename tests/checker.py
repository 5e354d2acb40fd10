"""Builds programs against the staged toolkit, and runs them under `aclsim check`."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path


def build(source, folder):
    root, program = os.environ["ASCEND_HOME_PATH"], Path(folder) / source.stem
    flags = [
        "-g",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pthread",
        f"-I{root}/include",
        f"-L{root}/lib64",
    ]
    plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(["cc", source, *flags, "-lascendcl", "-o", program], check=True, env=plain)
    return program


def check(folder, *command, options=()):
    """The finished process; its `findings` are the trace's rows (kind, severity, message)."""
    trace = Path(folder) / "check.db"
    trace.unlink(missing_ok=True)
    command = ["aclsim", "check", "--trace", trace, *options, "--", *command]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    result.findings = []
    if trace.exists():
        with closing(sqlite3.connect(trace)) as db:
            result.findings = db.execute("SELECT kind, severity, message FROM findings").fetchall()
    result.kinds = [kind for kind, _, _ in result.findings]
    return result


def line_of(source, mark):
    """ "NAME:LINE" of the one line that holds the mark."""
    (number,) = (i for i, line in enumerate(source.read_text().splitlines(), 1) if mark in line)
    return f"{source.name}:{number} "
