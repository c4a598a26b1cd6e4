"""The system libraries that Qt's Linux wheels need, and how to install those that are missing.

Without them Qt aborts the process, so they are checked first. `run.py` reads this file before
anything is installed: it may use the standard library only.
"""

import ctypes
import shutil
import sys

# The package that holds each library, for each of these installers.
_INSTALLERS = (("apt-get", "install"), ("dnf", "install"), ("pacman", "-S"))
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype", "freetype2"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libzstd.so.1": ("libzstd1", "libzstd", "zstd"),
}
_BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
        "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
        "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
        "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
        "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
        "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
        "libxcb-render-util.so.0": (
            "libxcb-render-util0",
            "xcb-util-renderutil",
            "xcb-util-renderutil",
        ),
        "libxcb-render.so.0": ("libxcb-render0", "libxcb", "libxcb"),
        "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
        "libxcb-shm.so.0": ("libxcb-shm0", "libxcb", "libxcb"),
        "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
        "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
        "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
        "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
        "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    },
    "wayland": {
        "libwayland-client.so.0": ("libwayland-client0", "libwayland-client", "wayland"),
        "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
    },
}
_PACKAGES = _ALWAYS | _BY_PLATFORM["xcb"] | _BY_PLATFORM["wayland"]


def missing_libraries(platform: str) -> list[str]:
    """Those that cannot be loaded, of the libraries that this Qt platform plug-in needs."""
    if sys.platform != "linux":
        return []
    return [name for name in _ALWAYS | _BY_PLATFORM.get(platform, {}) if not _loads(name)]


def install_command(libraries: list[str]) -> list[str] | None:
    """The command, to be run as root, that installs them; None on an unknown distribution."""
    for column, installer in enumerate(_INSTALLERS):
        if shutil.which(installer[0]):
            return [*installer, *sorted({_PACKAGES[name][column] for name in libraries})]
    return None


def advice(libraries: list[str]) -> str:
    problem = "The window needs system libraries that are not installed."
    if command := install_command(libraries):
        return f"{problem} Install them with:\n\n    sudo {' '.join(command)}\n"
    return f"{problem} Install the packages that hold {', '.join(libraries)}."


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
