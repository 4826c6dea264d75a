"""Everything that enabling the add-on registers, and disabling takes away again."""

import atexit
from contextlib import ExitStack

import bpy

from .export_hook import panel
from .nodes import menu
from .operators import bake, convert, export, findings, job, look, verify
from .repair.into_scene import migration
from .session import background, foreground, live, settings, watch
from .ui import bake_overlay, heat_map, panels, previews
from .worker import entry

_WITH_CLASSES = (settings, job, verify, findings, export, bake, look, convert, panels)
_WITH_REGISTER = (settings, watch, live, heat_map, bake_overlay, entry, panel, menu, migration)

_undo: ExitStack | None = None


def register() -> None:
    global _undo
    if _undo:
        return
    with ExitStack() as undo:
        for module in _WITH_CLASSES:
            for cls in module.classes:
                bpy.utils.register_class(cls)
                undo.callback(bpy.utils.unregister_class, cls)
        for module in _WITH_REGISTER:
            module.register()
            undo.callback(module.unregister)
        undo.callback(previews.unregister)
        undo.callback(look.stop_serving)
        undo.callback(background.dismiss)
        undo.callback(foreground.stop)
        command = bpy.utils.register_cli_command("gltf_brdf", _run_command)
        undo.callback(bpy.utils.unregister_cli_command, command)
        # The bpy 4.5 module crashes at exit if classes are still registered.
        atexit.register(unregister)
        undo.callback(atexit.unregister, unregister)
        _undo = undo.pop_all()


def unregister() -> None:
    global _undo
    undo, _undo = _undo, None
    if undo:
        undo.close()


def _run_command(argv: list[str]) -> int:
    from .cli import main

    return main(argv, prog="blender -c gltf_brdf")
