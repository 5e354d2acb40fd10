"""The installed toolkit and its small commands, used as build scripts and people use them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ASCEND_HOME_PATH"])
SOURCE = Path(__file__).parent.parent / "isa/data/v1.s"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def test_set_env_finds_a_moved_toolkit_under_set_eu(tmp_path):
    moved = tmp_path / "it's $here"
    shutil.copytree(ROOT, moved, symlinks=True)
    script = 'set -eu; . "$1"; . "$1"; echo "$DDK_PATH"; echo "$LD_LIBRARY_PATH"; command -v atc'
    result = run("bash", "-c", script, "-", moved / "set_env.sh", env={"PATH": os.defpath})
    assert result.stdout.splitlines() == [str(moved), f"{moved}/lib64", f"{moved}/bin/atc"]


@pytest.mark.parametrize("part", ["runtime", "acllib", "compiler", "atc"])
def test_every_library_name_is_the_one_runtime(part):
    assert (ROOT / part / "include/acl/acl.h").is_file()
    for name in ["ascendcl", "acl_rt", "acl_op_compiler", "acl_cblas", "acl_dvpp"]:
        assert (ROOT / part / f"lib64/stub/lib{name}.so").samefile(ROOT / "lib64/libaclsim.so")


def test_the_library_exports_only_its_api():
    lines = run("nm", "-D", "--defined-only", ROOT / "lib64/libaclsim.so").stdout.splitlines()
    names = {line.split()[-1] for line in lines}
    assert {"aclInit", "aclrtMalloc", "aclsim_emit"} <= names
    assert {n for n in names if not n.startswith(("acl", "Hccl")) or n.startswith("acl_")} <= {
        "sc_main"
    }


def test_npu_smi_names_the_chip_where_build_scripts_look():
    result = run("npu-smi", "info", env={**os.environ, "ACLSIM_SOC": "ascend310p3"})
    assert result.stdout.splitlines()[6].split()[2] == "310P3"
    assert ": 3" in run("npu-smi", "info", "-l", "--devices=3").stdout.splitlines()[0]
    assert run("npu-smi", "set").returncode == 2


def test_socs_lists_chips_and_prints_a_profile_that_loads(tmp_path):
    assert "24 cube, 48 vector" in run("aclsim", "socs").stdout
    env = {**os.environ, "ACLSIM_SET": "cube_cores=5,ub_kib=64"}
    profile = tmp_path / "mine.profile"
    profile.write_text(run("aclsim", "socs", "--set=cube_cores=7", "Ascend910B4", env=env).stdout)
    lines = run("aclsim", "socs", profile).stdout.splitlines()
    assert {"cube_cores = 7", "ub_kib = 64"} <= {line.split("#")[0].strip() for line in lines}


def test_asm_and_disasm_round_trip(tmp_path):
    source = tmp_path / "k.s"
    source.write_bytes(b"\xef\xbb\xbf" + SOURCE.read_bytes().replace(b"\n", b"\r\n"))
    assert run("aclsim", "asm", source).returncode == 0
    source.write_text(run("aclsim", "disasm", tmp_path / "k.bin").stdout)
    assert "vcast.i8.f16 dst=256, src=0, count=128, round=floor" in source.read_text()
    assert run("aclsim", "asm", source, "-o", tmp_path / "again.bin").returncode == 0
    assert (tmp_path / "again.bin").read_bytes() == (tmp_path / "k.bin").read_bytes()


def test_a_failed_assembly_leaves_the_old_binary(tmp_path):
    (tmp_path / "k.s").write_text(".kernel k\n  vadd.f16 0, 0\n")
    (tmp_path / "k.bin").write_text("old")
    result = run("aclsim", "asm", "k.s", cwd=tmp_path)
    assert result.returncode == 1
    assert "k.s:2:3: vadd needs the operand `src1`" in result.stderr
    assert (tmp_path / "k.bin").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "unknown command"),
        (["socs", "--mode", "quick"], "--mode"),
        (["socs", "--soc"], "needs a value"),
        (["disasm", "a", "b"], "unexpected argument 'b'"),
    ],
)
def test_a_bad_command_line_says_why(arguments, cause):
    result = run("aclsim", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
