"""Brings the repairs that earlier versions stored up to date, when their file is opened."""

import bpy

from .marks import ORIGINAL, remove_mark


@bpy.app.handlers.persistent
def migrate(*_: object) -> None:
    """Moves each pointer to an original from its repair to that repair's node tree."""
    for material in bpy.data.materials:
        if material.node_tree:
            if original := material.get(ORIGINAL):
                material.node_tree[ORIGINAL] = original
            remove_mark(material, ORIGINAL)


def register() -> None:
    bpy.app.handlers.load_post.append(migrate)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(migrate)
