"""What is a finding and what is not, for the host's accesses, streams and memory."""

import re
import signal
import sys
from pathlib import Path

import pytest

from checker import build, check, line_of

HOST = Path(__file__).with_name("host.c")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return build(HOST, tmp_path_factory.mktemp("host"))


@pytest.mark.parametrize(
    ("scene", "kind"),
    [
        ("neighbours", None),
        ("in_callbacks", None),
        ("after_a_neighbour", "race"),
        ("after_many_neighbours", "race"),
        ("wide_store", "race"),
        ("other_calls_beside", None),
        ("socket_write", "race"),
        ("system_read", "race"),
        ("stdio_write", "race"),
        ("own_handler", "race"),
        ("blocked_signals", "race"),
        ("after_the_free", "use-after-free"),
    ],
)
def test_guarded_pages(scene, kind, host):
    result = check(host.parent, host, scene)
    assert (result.stdout, result.kinds) == ("ended\n", [kind] if kind else []), result.stderr
    assert not kind or line_of(HOST, f"/* {scene}: */") in result.findings[0][2]


@pytest.mark.parametrize(
    ("scene", "kind"),
    [
        ("free_pinned", "bad-free"),
        ("free_device", "bad-free"),
        ("before_the_start", "out-of-bounds"),
    ],
)
def test_a_crash_before_a_buffer_is_explained(scene, kind, host):
    result = check(host.parent, host, scene)
    assert (result.returncode, result.kinds) == (1, [kind]), result.stderr
    assert line_of(HOST, f"/* {scene}: */") in result.findings[0][2]


def test_another_crash_stays_a_crash(host):
    result = check(host.parent, host, "plain_crash")
    assert (result.returncode, result.kinds) == (-signal.SIGSEGV, [])


@pytest.mark.parametrize("schedule", ["deferred", "eager"])
@pytest.mark.parametrize("name", ["scenes.py", "libraries.py"])
def test_scenes(name, schedule, tmp_path):
    program = HOST.with_name(name)
    lines = enumerate(program.read_text().splitlines(), 1)
    expected = [(n, m[1]) for n, line in lines if (m := re.search(r"# gets ([a-z-]+)$", line))]
    result = check(tmp_path, sys.executable, program, options=["--schedule", schedule])
    found = [
        (int(re.search(rf"{name}:(\d+) \(<module>", message)[1]), kind)
        for kind, severity, message in result.findings
        if severity == "error"
    ]
    assert (result.stdout, sorted(found)) == ("ended\n", expected), result.stderr
