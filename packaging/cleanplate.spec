# PyInstaller's recipe; build.py runs it.
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from notices import notices

ROOT = Path(SPECPATH).parent
ICON, NOTICES = ROOT / "build" / "icon.png", ROOT / "build" / "NOTICES.txt"
OURS = "cleanplate", "rpca_core"
# Qt plug-ins that the window never uses, and that bring large libraries with them.
UNUSED_PLUGINS = "qgtk3", "qeglfs", "qvnc", "qlinuxfb", "qvkkhr", "qpdf", "virtualkeyboard"

analysis = Analysis(
    [str(ROOT / "packaging" / "launcher.py")],
    pathex=[str(ROOT / "app"), str(ROOT)],
    datas=[(str(ROOT / "assets"), "cleanplate/gui/assets"), *copy_metadata("cleanplate")],
    # These load their submodules by name, where the analysis cannot see it.
    hiddenimports=[name for top in (*OURS, "av", "imagecodecs") for name in collect_submodules(top)],
    excludes=["matplotlib", "sklearn", "tkinter", "pytest", "mypy", "PySide6.QtNetwork"],
    # numba files a kernel under its source's path. In the archive that path is relative, and the
    # kernels would be compiled again for every working directory.
    module_collection_mode=dict.fromkeys(OURS, "py"),
)
analysis.binaries = [
    entry for entry in analysis.binaries if not any(name in entry[0] for name in UNUSED_PLUGINS)
]
sources = [source for _, source, _ in analysis.pure + analysis.binaries if source]
NOTICES.write_text(notices(sources), encoding="utf-8")

archive = PYZ(analysis.pure)


def program(name, **options):
    icon = None if sys.platform == "linux" else str(ICON)
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, icon=icon, **options)


if sys.platform == "win32":  # a program either has a console or has none
    programs = [program("cleanplate"), program("cleanplate-window", console=False)]
else:
    programs = [program("cleanplate", console=sys.platform != "darwin")]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="cleanplate")

if sys.platform == "darwin":
    kinds = ["public.movie", "public.image", "public.folder"]
    footage = {"CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate", "LSItemContentTypes": kinds}
    BUNDLE(
        folder,
        [(NOTICES.name, str(NOTICES), "DATA")],
        name="Cleanplate.app",
        icon=str(ICON),
        version=version("cleanplate"),
        info_plist={"CFBundleDocumentTypes": [footage]},
    )
