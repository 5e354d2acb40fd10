"""Lets pip build the toolkit with Autotools, and install it inside the package aclsim_toolkit."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ADVICE = (
    "aclsim did not build. `./bootstrap install` installs the compilers and libraries it needs."
)
BUILT = shutil.ignore_patterns(".git", "build", "build-sanitizers", "config.status", "*.o", "*.a")


def build_toolkit(scratch: Path) -> Path:
    source, build = scratch / "source", scratch / "build"
    shutil.copytree(Path(__file__).parent, source, symlinks=True, ignore=BUILT)
    build.mkdir()
    flags = [f"{name}={os.environ.get(name, '-O2')}" for name in ("CFLAGS", "CXXFLAGS")]
    try:
        if not (source / "configure").exists():
            subprocess.run(["autoreconf", "-i"], cwd=source, check=True)
        subprocess.run(["../source/configure", *flags], cwd=build, check=True)
        subprocess.run(["make", f"-j{os.cpu_count()}", "stage"], cwd=build, check=True)
    except (OSError, subprocess.CalledProcessError) as failure:
        raise SystemExit(f"{failure}\n{ADVICE}") from None
    return build / "stage/lib/aclsim"


class BuildToolkit(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "aclsim_toolkit")
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        with tempfile.TemporaryDirectory() as scratch:
            toolkit = build_toolkit(Path(scratch))
            paths = [path for path in sorted(toolkit.rglob("*")) if path.is_symlink()]
            links = {str(path.relative_to(toolkit)): os.readlink(path) for path in paths}
            for path in paths:
                path.unlink()
            shutil.copytree(toolkit, package, dirs_exist_ok=True)
        (package / "links.json").write_text(json.dumps(links))
        Path(self.build_lib, "aclsim.pth").write_text("aclsim_toolkit/python/site-packages\n")


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=NativeDistribution, cmdclass={"build_py": BuildToolkit})
