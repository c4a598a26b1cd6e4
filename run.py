#!/usr/bin/env python3
"""Start Cleanplate from a checkout, setting up .venv first if need be.

python run.py [ARGUMENT...]        the app; arguments go to the `cleanplate` command
python run.py test [ARGUMENT...]   the tests; arguments go to pytest
python run.py lint                 ruff, mypy and the import rules
python run.py bundle               a self-contained build in dist/
python run.py bench NAME [ARG...]  benchmarks/NAME.py, with its peers
"""

import hashlib
import os
import runpy
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):
        sys.exit("Cleanplate needs Python 3.15 or later.")
    task, rest = arguments[:1], arguments[1:]
    if task == ["test"]:
        install_qt_libraries("offscreen")
        install("test")
        return hand_over([PYTHON, "-m", "pytest", *rest], cwd=ROOT)
    if task == ["lint"]:
        install("lint")
        statuses = [subprocess.call([PROGRAMS / name, *args], cwd=ROOT) for name, *args in LINTERS]
        return int(any(statuses))
    if task == ["bundle"]:
        install_qt_libraries("xcb")
        install("bundle")
        return hand_over([PYTHON, ROOT / "packaging" / "build.py", *rest])
    if task == ["bench"] and rest:
        install("bench")
        # This peer runs on any Python, although it declares 3.12 at most.
        pip_install("--ignore-requires-python", "--no-deps", "rpca>=0.1.6")
        return hand_over([PYTHON, ROOT / "benchmarks" / f"{rest[0]}.py", *rest[1:]])
    install()
    command = [str(PYTHON), "-m", "cleanplate", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that Ctrl-C and kill reach the app itself
    return hand_over(command)


def hand_over(command: list, cwd: "Path | None" = None) -> int:
    """Wait for a program, which gets Ctrl-C from the terminal too, and needs time to clean up."""
    signal.signal(signal.SIGINT, lambda *_: None)  # it would inherit SIG_IGN
    return subprocess.call(command, cwd=cwd)


def install(extra: str = "") -> None:
    """Install the checkout into .venv, unless that was done for this pyproject.toml and place."""
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'app'}"
    # pip's script is named for its Python, so a .venv that another one made is replaced.
    pip = "pip{}.{}".format(*sys.version_info)
    if not all(shutil.which(name, path=PROGRAMS) for name in (PYTHON.name, pip)):
        create_venv()
    if stamp.exists() and stamp.read_text() == recipe:
        return
    print("Installing what Cleanplate needs into .venv. This happens once.", file=sys.stderr)
    pip_install("--editable", f".[{extra}]" if extra else ".")
    stamp.write_text(recipe)


def pip_install(*arguments: str) -> None:
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # A release with no wheel for this system would need a compiler; an older one may have one.
    if subprocess.call([*pip, "--prefer-binary", *arguments], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's reason is above.")


def create_venv() -> None:
    try:
        venv.create(VENV, with_pip=True, clear=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make a virtual environment: install python3-venv.")


def install_qt_libraries(platform: str) -> None:
    """Install Qt's system libraries if that needs no password; otherwise name the packages."""
    libraries = runpy.run_path(str(ROOT / "app" / "cleanplate" / "gui" / "system_libraries.py"))
    missing = libraries["missing_libraries"](platform)
    if not missing:
        return
    command = libraries["install_command"](missing)
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if command and (not as_root or shutil.which("sudo")):
        print("Installing Qt's system libraries:", *command[2:], file=sys.stderr)
        if command[0] == "apt-get":
            subprocess.call([*as_root, "apt-get", "update", "-qq"])
        assume_yes = "--noconfirm" if command[0] == "pacman" else "-y"
        subprocess.call([*as_root, *command, assume_yes], stdin=subprocess.DEVNULL)
    if missing := libraries["missing_libraries"](platform):
        sys.exit(libraries["advice"](missing))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:  # while installing, which the next run takes up again
        sys.exit(130)
