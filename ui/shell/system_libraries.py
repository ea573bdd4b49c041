"""Checking for the system libraries that Qt needs on Linux. Qt aborts if one is missing, so this is done first."""

import ctypes
import os
import sys
from collections.abc import Mapping

from cogsim.errors import InputError

# Each library is listed with the package that provides it on Debian and Ubuntu, and then with that on Fedora.
ALWAYS_NEEDED = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
NEEDED_FOR_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
NEEDED_FOR_WAYLAND = {
    "libwayland-client.so.0": ("libwayland-client0", "libwayland-client"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor"),
}


def check_system(environment: Mapping[str, str] = os.environ) -> None:
    """On Linux, raise an `InputError` that says what to do if Qt's libraries are missing or there is no display."""
    if not sys.platform.startswith("linux"):
        return
    platform = qt_platform(environment)
    needed = ALWAYS_NEEDED | {"xcb": NEEDED_FOR_X11, "wayland": NEEDED_FOR_WAYLAND}.get(platform, {})
    missing = [packages for library, packages in needed.items() if not loads(library)]
    if missing:
        debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing, strict=True))
        raise InputError(
            "The window needs system libraries that are not installed.\n"
            f"  Debian or Ubuntu:  sudo apt-get install {debian}\n"
            f"  Fedora:            sudo dnf install {fedora}\n"
            "'cogsim run' works without them."
        )
    if platform == "xcb" and not environment.get("DISPLAY"):
        raise InputError("There is no display to open the window on (DISPLAY is not set). 'cogsim run' needs none.")


def qt_platform(environment: Mapping[str, str]) -> str:
    """Return the name of the platform that Qt will use with these environment variables, such as "xcb" for X11.

    Qt tries each named platform in turn, so it can fall back on X11 when Wayland's libraries are missing.
    """
    default = "wayland;xcb" if environment.get("WAYLAND_DISPLAY") else "xcb"
    named = environment.get("QT_QPA_PLATFORM") or default
    first, *others = (each.partition(":")[0] for each in named.split(";"))
    if not first.startswith("wayland"):
        return first
    falls_back = "xcb" in others and environment.get("DISPLAY") and not all(map(loads, NEEDED_FOR_WAYLAND))
    return "xcb" if falls_back else "wayland"


def loads(library: str) -> bool:
    """Return whether this shared library can be loaded."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
