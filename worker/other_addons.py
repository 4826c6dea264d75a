"""Finds the user's add-ons that take part in a glTF export. A background Blender runs none.

They are only read: running them outside the user's profile would lose their preferences, and
running them inside it could change that profile.
"""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from .child import PACKAGE
from .launch import blender_version

_HOOK = re.compile(r"glTF2ExportUserExtensions?|glTF2_(pre|post)_export_callback")


def warn_of_missing_addons() -> None:
    names = {module.rpartition(".")[2] for module in (*_loaded(), *_enabled_in_profile())}
    if names := names - {PACKAGE.rpartition(".")[2], "io_scene_gltf2"}:
        warnings.warn(
            f"the export lacks what these add-ons would add to it: {', '.join(sorted(names))}. "
            "To keep that, export from Blender in Fix mode, or fix to a .blend and export that",
            stacklevel=3,
        )


def _loaded() -> Iterator[str]:
    """Those of the Blender that this runs in, if any."""
    bpy = sys.modules.get("bpy")
    for addon in bpy.context.preferences.addons if bpy else ():
        if any(map(_HOOK.fullmatch, dir(sys.modules.get(addon.module)))):
            yield addon.module


def _enabled_in_profile() -> Iterator[str]:
    """The saved preferences are not compressed, and hold each enabled module's name as text."""
    profile = _profile()
    config, scripts, extensions = (
        Path(os.environ.get(f"BLENDER_USER_{name.upper()}") or profile / name)
        for name in ("config", "scripts", "extensions")
    )
    preferences = _read(config / "userpref.blend")
    installed = {path.stem: path for path in scripts.glob("addons/*")}
    installed |= {f"bl_ext.{path.parent.name}.{path.name}": path for path in extensions.glob("*/*")}
    for module, path in installed.items():
        if os.fsencode(module) + b"\0" in preferences:
            sources = (_read(file).decode("latin-1") for file in (path, *path.glob("**/*.py")))
            if any(map(_HOOK.search, sources)):
                yield module


def _profile() -> Path:
    """The user's folder for this version of Blender, or else for the newest that has one."""
    if chosen := os.environ.get("BLENDER_USER_RESOURCES"):
        return Path(chosen)
    if sys.platform == "win32":
        root = Path(os.environ.get("APPDATA", ""), "Blender Foundation", "Blender")
    elif sys.platform == "darwin":
        root = Path("~/Library/Application Support/Blender").expanduser()
    else:
        root = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "blender").expanduser()
    own = root / ".".join(blender_version().split(".")[:2])
    used = sorted(file.parents[1] for file in root.glob("*/config/userpref.blend"))
    return used[-1] if used and own not in used else own


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:  # It is a folder, is not there, or is not ours to read.
        return b""
