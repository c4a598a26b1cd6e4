"""The notices of everything that went into the bundle, from the files that were really taken."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_PREFACE = """Cleanplate's bundle holds the software below, each part under its own licence.

PyAV's wheel holds FFmpeg (https://ffmpeg.org) built with x264 and x265, which are under the GNU
General Public License: whoever passes this bundle on must meet its terms. Qt and PySide6
(https://www.qt.io) are used under the GNU Lesser General Public License, version 3; they are
separate shared libraries in the bundle, and may be replaced. The licences' texts are at
https://www.gnu.org/licenses/."""


def notices(sources: Iterable[str]) -> str:
    unclaimed = {Path(source).resolve() for source in sources if Path(source).is_absolute()}
    sections = [_PREFACE, _python(), _package(distribution("pyinstaller"))]
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = {Path(str(file.locate())).resolve() for file in package.files or []}
        if files & unclaimed and package.name.lower() not in ("cleanplate", "pyinstaller"):
            sections.append(_package(package))
        unclaimed -= files
    libraries = [path for path in unclaimed if re.match(r"lib.*\.(so|dylib)|.*\.dll", path.name)]
    return f"\n\n{'=' * 80}\n\n".join([*sections, *_system_libraries(sorted(libraries))]) + "\n"


def _python() -> str:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    texts = [_read(file) for place in places for file in place.glob("LICENSE.txt")]
    return "\n\n".join([f"Python {platform.python_version()}: PSF License", *texts[:1]])


def _package(package: Distribution) -> str:
    metadata = package.metadata
    classified = [line for line in metadata.get_all("Classifier", []) if line.startswith("License")]
    stated = metadata.get_all("License-Expression") or metadata.get_all("License") or classified
    texts = [
        _read(Path(str(file.locate())))
        for file in package.files or []
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
    ]
    heading = f"{package.name} {package.version}: {'; '.join(stated)}"
    return "\n\n".join([heading, *dict.fromkeys(texts)])


def _system_libraries(libraries: list[Path]) -> Iterator[str]:
    yield "From the system that built the bundle:\n" + "\n".join(path.name for path in libraries)
    if libraries and shutil.which("dpkg"):
        command = ["dpkg", "--search", *(f"*/{path.name}" for path in libraries)]
        owners = subprocess.run(command, capture_output=True, text=True).stdout
        for name in sorted({line.split(":")[0] for line in owners.splitlines()}):
            if (notice := Path("/usr/share/doc", name, "copyright")).exists():
                yield f"{name}\n\n{_read(notice)}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()
