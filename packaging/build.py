"""Build the self-contained bundle in dist/. `python run.py bundle` sets up for this and runs it."""

import shutil
import sys
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK, DIST = ROOT / "build", ROOT / "dist"


def main() -> None:
    WORK.mkdir(exist_ok=True)
    icon = QImageReader(str(ROOT / "assets" / "icon.svg"))
    icon.setScaledSize(QSize(1024, 1024))
    if not icon.read().save(str(WORK / "icon.png")):
        sys.exit(f"The icon could not be drawn: {icon.errorString()}")
    folders = "--workpath", str(WORK), "--distpath", str(DIST)
    PyInstaller.__main__.run([str(HERE / "cleanplate.spec"), "--noconfirm", *folders])
    bundle = DIST / "cleanplate"
    shutil.copy(WORK / "NOTICES.txt", bundle)
    if sys.platform == "linux":
        shutil.copy(ROOT / "assets" / "icon.svg", bundle / "cleanplate.svg")
        for name in "cleanplate.desktop", "add-to-menu.sh":
            shutil.copy(HERE / name, bundle)
    print(f"The bundle is in {bundle}")


if __name__ == "__main__":
    main()
