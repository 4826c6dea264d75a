"""Finds the material over which the exporter has crashed, by halving."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy

Export = Callable[[dict[str, Any]], None]
"""Exports with these settings over the user's, and raises RuntimeError if that crashes."""


def crashing_material(export: Export) -> str | None:
    """None if the materials export well by themselves."""
    suspects = [material for material in bpy.data.materials if material.users]
    if not _crashes(suspects, export):
        return None
    while len(suspects) > 1:
        half = len(suspects) // 2
        suspects = suspects[:half] if _crashes(suspects[:half], export) else suspects[half:]
    return suspects[0].name_full if suspects and _crashes(suspects, export) else None


def _crashes(materials: Sequence[Any], export: Export) -> bool:
    """Each goes on a triangle of its own, in a collection that is exported alone."""
    collection = bpy.data.collections.new("Suspects")
    bpy.context.scene.collection.children.link(collection)
    made = [collection]
    for material in materials:
        mesh = bpy.data.meshes.new("Suspect")
        mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
        mesh.uv_layers.new()
        mesh.materials.append(material)
        made += [mesh, bpy.data.objects.new("Suspect", mesh)]
        collection.objects.link(made[-1])
    unfiltered = dict.fromkeys(("use_selection", "use_active_collection"), False)
    try:
        export({**unfiltered, "collection": collection.name})
    except RuntimeError:
        return True
    finally:
        bpy.data.batch_remove(made)
    return False
