"""Set Umbo up in .venv, from the lock file, and run it. Needs only Python 3.11 or newer.

python run.py demo          any umbo command
python run.py test          the tests; further arguments go to pytest
python run.py setup train   install extras, and run nothing
"""

from __future__ import annotations

import hashlib
import os
import signal
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS_OF = {"test": ["test"], "train": ["train"]}


def pip_install(project: str) -> bool:
    def succeeds(*options: str) -> bool:
        command = [str(PYTHON), "-m", "pip", "install", "--quiet", *options, "--editable", project]
        return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0

    locked = ("--constraint", "requirements.lock")
    if sys.platform != "darwin":
        return succeeds(*locked)
    # Some locked versions have no wheel for an Intel Mac or an older macOS, and pip would try to compile them.
    if succeeds(*locked, "--only-binary", ":all:"):
        return True
    print("The locked versions did not install. Trying the newest that are built for this Mac.", file=sys.stderr)
    return succeeds("--prefer-binary")


def install(extras: list[str]) -> None:
    """Does nothing when these extras were already installed from the same files."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.lock").read_bytes() + bytes(ROOT)
    stamps = [HOME / f"installed-{name}-{hashlib.sha256(recipe).hexdigest()[:12]}" for name in ("base", *extras)]
    if all(stamp.exists() for stamp in stamps):
        return
    print("Installing into .venv. This happens once.", file=sys.stderr)
    if not (HOME / "installed-pip").exists():
        if not find_spec("ensurepip"):
            sys.exit("This Python cannot make a virtual environment. On Debian or Ubuntu: apt install python3-venv")
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
        (HOME / "installed-pip").touch()
    project = f".[{','.join(extras)}]" if extras else "."
    if not pip_install(project):
        sys.exit("The installation failed. pip's message is above.")
    for stamp in stamps:
        stamp.touch()


def hand_over(module: str, *arguments: str) -> int:
    """Ctrl-C and other signals are the command's to handle, since it may be in the middle of saving."""
    command = [str(PYTHON), "-m", module, *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec, and tells both processes
    return subprocess.call(command)


def main(command: str = "--help", *rest: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("Umbo needs Python 3.11 or newer.")
    install(list(rest) if command == "setup" else EXTRAS_OF.get(command, []))
    if command == "setup":
        return 0
    if command == "test":
        os.chdir(ROOT)
        return hand_over("pytest", *rest)
    return hand_over("umbo", command, *rest)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
