"""Saying what a Linux machine lacks for a window, where Qt itself would only abort."""

import ctypes
import os
import sys

from spectt.errors import SpecTTError

_INSTEAD = "`spectt classify` and the other commands work without a window."

#: Libraries that Qt needs and does not bring, with their Debian and Fedora packages.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def check_display() -> None:
    """Raise `SpecTTError` if there is no display, or a system library is missing."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM")
    x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    if x11 and not os.environ.get("DISPLAY"):
        raise SpecTTError(f"There is no display for the window; over SSH, use ssh -X. {_INSTEAD}")
    needed = _ALWAYS | _X11 if x11 else _ALWAYS
    if missing := [packages for library, packages in needed.items() if not _loads(library)]:
        debian, fedora = (" ".join(names) for names in zip(*missing, strict=True))
        raise SpecTTError(
            f"The window needs system libraries that are missing. Run `sudo apt install {debian}` "
            f"(Debian, Ubuntu) or `sudo dnf install {fedora}` (Fedora, RHEL). {_INSTEAD}"
        )
