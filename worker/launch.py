"""Starts the same Blender that the caller has: the application, or Python with the bpy module."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from .child import PACKAGE

LOG_FILE = "log"
DEBUG_VARIABLE = "GLTF_BRDF_DEBUG"
"""Set in the environment, it sends the background Blender's output to standard error."""

_QUIET_BLAS = {"OPENBLAS_THREAD_TIMEOUT": "16"}
"""Its idle threads would otherwise spin on the cores that Cycles needs."""


def blender_version() -> str:
    if bpy := sys.modules.get("bpy"):
        return ".".join(map(str, bpy.app.version))
    from importlib.metadata import version

    return version("bpy")


def launch(scratch: Path) -> subprocess.Popen[bytes]:
    script = [str(Path(__file__).with_name("boot.py")), "--", PACKAGE, str(scratch)]
    environment = _environment(scratch)
    if application := "bpy" in sys.modules and sys.modules["bpy"].app.binary_path:
        command = [application, "--background", "--factory-startup", "--disable-autoexec"]
        command += ["--python-use-system-env", "--python", *script]
        environment = {k: v for k, v in environment.items() if not k.startswith("PYTHON")}
        environment["PYTHONNOUSERSITE"] = "1"
    else:
        command = [sys.executable, "-P", *script]
    if PACKAGE.startswith("bl_ext.") or application:
        environment["PYTHONPATH"] = _wheel_folder()
    with (scratch / LOG_FILE).open("wb") as log:
        return subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=2 if os.environ.get(DEBUG_VARIABLE) else log,
            stderr=subprocess.STDOUT,
            bufsize=0,
            # Ctrl-C goes to the parent alone, which ends the worker and cleans up after it.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _environment(scratch: Path) -> dict[str, str]:
    """Keeps all that the worker writes inside `scratch`.

    That includes its profile: with factory settings on the user's own, Blender would uninstall
    the wheels of every extension.
    """
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("BLENDER_USER_")}
    names = ("TMPDIR", "TEMP", "TMP", "BLENDER_USER_RESOURCES")
    return _QUIET_BLAS | inherited | dict.fromkeys(names, str(scratch))


def _wheel_folder() -> str:
    """Where Blender installed the extension's wheels."""
    spec = importlib.util.find_spec("pygltflib")
    return str(Path(spec.origin).parents[1]) if spec and spec.origin else ""
