"""The export operator that is calling a hook. Hooks are told neither of it nor its arguments."""

import inspect
from types import FrameType
from typing import Any

import bpy

from ..errors import BrdfError

_NOT_ABOUT_THE_CONTENT = (
    *("check_existing", "filepath", "filter_glob", "gltf_export_id", "ui_tab"),
    "will_save_settings",
)


def operator() -> Any:
    return _frame().f_locals["self"]


def arguments() -> dict[str, Any]:
    # gltfpack writes a second file, and its path is a preference, which a worker lacks.
    return operator().as_keywords(ignore=_NOT_ABOUT_THE_CONTENT) | {"export_use_gltfpack": False}


def is_a_script() -> bool:
    """Whether a script is waiting for the export, and not the user of a window."""
    return bpy.app.background or _frame().f_back is not None


def cancel(reason: str) -> None:
    """From `post_export_hook`: makes the export end as one that wrote nothing.

    Raising would print a traceback, and the hook has no return value. But the set that the
    operator is about to return can still be changed.
    """
    operator().report({"ERROR"}, reason)
    outcome = _frame().f_locals.get("res", set())
    outcome.clear()
    outcome.add("CANCELLED")


def _frame() -> FrameType:
    frame = inspect.currentframe()
    while frame:
        if isinstance(frame.f_locals.get("self"), bpy.types.Operator):
            return frame
        frame = frame.f_back
    raise BrdfError("validation must be called by the glTF exporter")
