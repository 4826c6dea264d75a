"""Notices the user's edits, and keeps the fingerprints of what they have not touched."""

import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.handlers import persistent

from ..exporter.settings import options_for
from . import libraries
from .fingerprint import rna

if TYPE_CHECKING:
    from .fingerprint.blocks import Fingerprint
    from .fingerprint.scene import SceneState

on_edit: list[Callable[[], None]] = []
on_load: list[Callable[[], None]] = []

_known: dict[int, "Fingerprint"] = {}


def exact_state(export_options: Mapping[str, Any]) -> "SceneState":
    """Reads everything again. Blender does not report what a script or another program changes."""
    bpy.context.view_layer.update()
    _known.clear()
    return quick_state(export_options)


def quick_state(export_options: Mapping[str, Any]) -> "SceneState":
    """Reads only what Blender has reported as changed."""
    from .fingerprint.scene import SceneState

    return SceneState(options_for(bpy.context.scene, export_options), _known)


def note_edit() -> None:
    for listener in on_edit:
        listener()


@persistent
def _on_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _is_rendering() or not depsgraph.updates:
        return
    for update in depsgraph.updates:
        block = update.id.original
        _known.pop(rna.reference(block), None)
        if block.id_type != "OBJECT" or update.is_updated_geometry:
            rna.edits[rna.reference(block)] += 1
    note_edit()


@persistent
def _on_jump(*_: object) -> None:
    """Undo and a change of frame may change anything."""
    if not _is_rendering():
        _known.clear()
        note_edit()


def _is_rendering() -> bool:
    """A render calls the handlers from a thread of its own, where little is safe."""
    return threading.current_thread() is not threading.main_thread()


@persistent
def _on_load(*_: object) -> None:
    _known.clear()
    rna.edits.clear()
    for listener in on_load:
        listener()


@persistent
def _on_link(*_: object) -> None:
    libraries.note_loaded()


_HANDLERS = (
    (bpy.app.handlers.depsgraph_update_post, _on_update),
    (bpy.app.handlers.frame_change_post, _on_jump),
    (bpy.app.handlers.undo_post, _on_jump),
    (bpy.app.handlers.redo_post, _on_jump),
    (bpy.app.handlers.load_post, _on_load),
    (bpy.app.handlers.load_post, _on_link),
    (bpy.app.handlers.blend_import_post, _on_link),
)


def register() -> None:
    for handlers, handler in _HANDLERS:
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    _on_load()
