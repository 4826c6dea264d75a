"""Everything that enabling the add-on registers, and disabling takes away again."""

import atexit
from contextlib import ExitStack

import bpy

from .export_hook import entry
from .nodes import menu
from .operators import convert

_undo: ExitStack | None = None


def register() -> None:
    global _undo
    if _undo:
        return
    with ExitStack() as undo:
        for cls in convert.classes:
            bpy.utils.register_class(cls)
            undo.callback(bpy.utils.unregister_class, cls)
        for part in (entry, menu):
            part.register()
            undo.callback(part.unregister)
        # The bpy 4.5 module crashes at exit if classes are still registered.
        atexit.register(unregister)
        undo.callback(atexit.unregister, unregister)
        _undo = undo.pop_all()


def unregister() -> None:
    global _undo
    undo, _undo = _undo, None
    if undo:
        undo.close()
