"""Each program of examples/mistakes gets the kind that its first line names; its twin is clean."""

import functools
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from checker import build, check, line_of

FOLDER = Path(__file__).parents[3] / "examples" / "mistakes"
MISTAKES = sorted(p for p in FOLDER.iterdir() if p.suffix in (".c", ".s", ".py"))
MISTAKES.remove(FOLDER / "launch.c")
WARNINGS = {"not-on-hardware", "leak", "overflow"}
PHRASES = {
    "stream_after_destroy": ["in aclrtCreateStream", "in aclrtDestroyStream"],
    "double_free": ["allocated\n    in aclrtMalloc", "and freed\n    in aclrtFree"],
    "free_too_early": ["in aclopCompileAndExecuteV2", "in aclrtMalloc"],
    "tensor_too_large": ["output 0 of Add", "ends 1 byte past"],
    "half_filled_input": ["reads byte 256 of"],
    "no_model_fits": ["the nearest is", "int32"],
    "buffers_never_freed": ["10240 bytes in 10 device buffers"],
    "sum_too_large": ["element [7] of output 0", "vadd"],
    "missing_flag": ["`vmuls", "`load", "set_flag mte2, v"],
    "cores_write_same_bytes": ["block 0", "block 1"],
    "streams_wait_for_each_other": ["stream 2 waits for an event that stream 1 records"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("mistakes")
    for chip in "Ascend910B2", "Ascend310P3":
        flags = f"--singleop={FOLDER}/../add/add.json", f"--soc_version={chip}"
        subprocess.run(["atc", *flags, f"--output={made}/out/{chip}"], check=True)
    return made


@functools.cache
def command(name, folder):
    source = FOLDER / name
    if source.suffix == ".s":
        return *command("launch.c", folder), source
    return (build(source, folder),) if source.suffix == ".c" else (sys.executable, source)


@pytest.mark.parametrize("source", MISTAKES, ids=lambda path: path.stem)
def test_mistake_and_twin(source, folder):
    heading = source.read_text().splitlines()[0]
    kind = re.search(r"([a-z-]+):", heading)[1]
    options = re.findall(r"--soc \w+", heading)
    options = options[0].split() if options else []

    wrong = check(folder, *command(source.name, folder), options=options)
    assert wrong.kinds == [kind], wrong.stderr
    _, severity, message = wrong.findings[0]
    assert (severity, wrong.returncode) == (("warning", 0) if kind in WARNINGS else ("error", 1))
    assert f"aclsim: {severity}: {kind}: {message}\n" in wrong.stderr
    place = "kernel mistake, block" if source.suffix == ".s" else line_of(source, "the mistake")
    for phrase in place, "\n  fix: ", *PHRASES.get(source.stem, []):
        assert phrase in message

    right = check(folder, *command(source.name, folder), "fixed", options=options)
    assert (right.returncode, right.findings) == (0, []), right.stderr


@pytest.mark.parametrize("option", ["--schedule=eager", "--mode=values", "--mode=timing"])
@pytest.mark.parametrize(
    "name", ["copy_before_synchronize", "streams_without_event", "refill_pinned"]
)
def test_a_race_is_found_whoever_wins(name, option, folder):
    assert check(folder, *command(f"{name}.c", folder), options=[option]).kinds == ["race"]
    assert check(folder, *command(f"{name}.c", folder), "fixed", options=[option]).kinds == []


def test_a_repeat_is_counted(folder):
    result = check(folder, *command("refill_pinned.c", folder))
    assert "race happened 2 times at " in result.stderr


def test_fatal_warnings_and_the_programs_own_status(folder):
    leaks = command("buffers_never_freed.c", folder)
    assert check(folder, *leaks, options=["--fatal-warnings"]).returncode == 1
    assert check(folder, "sh", "-c", "exit 7").returncode == 7
    both = check(folder, "sh", "-c", f"{leaks[0]} fixed; {command('double_free.c', folder)[0]}")
    assert both.returncode == 1 and "found 1 error and 0 warnings" in both.stderr


def test_the_verdict_needs_no_trace(folder):
    (program,) = command("double_free.c", folder)
    untraced = check(folder, "env", "-u", "ACLSIM_TRACE", program)
    assert untraced.returncode == 1 and "found 1 error" in untraced.stderr
    nested = check(folder, "aclsim", "run", "--", program)
    assert (nested.returncode, nested.kinds) == (1, ["bad-free"])
    assert "recorded nothing" not in nested.stderr


@pytest.mark.parametrize(
    ("text", "suppressed"),
    [
        ("bad-free", True),
        ("\ufeff# known\r\n\r\n BAD-FREE : aclrtFree*double_free.c \r\n", True),
        ("*:" + line_of(FOLDER / "double_free.c", "the mistake"), True),
        ("bad-free:double_free.c:1", False),
        ("leak\nbad-free:other.c", False),
    ],
)
def test_suppressions(text, suppressed, folder):
    (folder / "known.txt").write_bytes(text.encode())
    result = check(folder, *command("double_free.c", folder), options=["--suppressions=known.txt"])
    assert result.returncode == (0 if suppressed else 1)
    assert ("1 finding suppressed" in result.stderr) == suppressed


def test_a_bad_suppression_stops_the_run(folder):
    (folder / "known.txt").write_text("leak\nraces:x\n")
    result = check(folder, "echo", "ran", options=["--suppressions=known.txt"])
    assert (result.returncode, result.stdout) == (1, "")
    assert "known.txt:2: 'races' is not a kind" in result.stderr


def test_junit(folder):
    names = "double_free.c", "buffers_never_freed.c"
    script = folder / 'a<b>&"c".sh'
    script.write_text("#!/bin/sh\n" + "".join(f"{command(n, folder)[0]}\n" for n in names))
    script.chmod(0o755)
    result = check(folder, script, options=["--junit=report.xml"])
    suite = ElementTree.parse(folder / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "0"]
    assert {case.get("classname") for case in suite} == {str(script)}
    failure = suite.find("testcase/failure")
    assert (failure.get("type"), failure.text) == ("bad-free", result.findings[0][2])
    assert "never freed" in suite.find("testcase/system-err").text
