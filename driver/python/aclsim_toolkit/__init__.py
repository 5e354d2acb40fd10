"""The toolkit as pip installs it: this folder is its root, and `main` starts its programs."""

import json
import os
import signal
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def make_links() -> None:
    """A wheel cannot hold symbolic links, so the first command makes them."""
    links = json.loads((ROOT / "links.json").read_text())
    for name, target in links.items():
        link = ROOT / name
        try:
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        except FileExistsError:
            continue
        except OSError as failure:
            advice = "C programs will not link until its owner has run `aclsim env` once"
            print(f"aclsim: cannot write {ROOT} ({failure.strerror}); {advice}", file=sys.stderr)
            return


def main() -> None:
    make_links()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(ROOT / "bin/aclsim", [Path(sys.argv[0]).name, *sys.argv[1:]])
