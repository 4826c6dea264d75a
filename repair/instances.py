"""Makes an object's instances real, so that each can have its own material and UVs."""

from collections.abc import Iterable
from typing import Any

import bpy

from . import meshes
from .originals import MADE

_GEOMETRY = ("MESH", "CURVE", "SURFACE", "FONT")


def _placed_by(obj: Any) -> Iterable[Any]:
    """Each item is valid only until the next is taken."""
    placed = bpy.context.evaluated_depsgraph_get().object_instances
    return (item for item in placed if item.is_instance and item.parent.original == obj)


def has_instances(obj: Any) -> bool:
    return obj.type == "MESH" and any(_placed_by(obj))


def can_realize(obj: Any) -> bool:
    """Whether plain, still meshes lose nothing that the exporter writes."""
    sources = {item.object.original for item in _placed_by(obj)}
    prototypes = sources - {obj}
    is_plain = all(p.type in (*_GEOMETRY, "EMPTY") and not p.animation_data for p in prototypes)
    return is_plain and bool(sources) and obj.type in ("EMPTY", "MESH")


def _prefix(parent: str) -> str:
    return parent.encode()[:54].decode(errors="ignore") + " #"  # Blender 4.5 allows 63 bytes


def is_child(name: str, parent: str) -> bool:
    """Whether `realize` gives this name to an instance of the object named `parent`."""
    return name.startswith(_prefix(parent))


def realize(obj: Any, with_modifiers: bool) -> dict[str, Any]:
    """Replaces `obj` by a stand-in with a child for each instance. Returns them all by name."""
    name, collections = obj.name_full, obj.users_collection
    is_plain = obj.instance_type != "NONE" and not with_modifiers
    made, children = {}, []
    for item in _placed_by(obj):
        prototype = item.object.original
        if item.object.type in _GEOMETRY and (is_plain or item.object.type == "MESH"):
            if prototype.type != item.object.type and is_plain:
                continue  # a curve comes once as itself and once as its mesh
            source = prototype if is_plain else item.object
            key = prototype if is_plain else item.object.data.as_pointer()
            if key not in made:
                made[key] = bpy.data.meshes.new_from_object(source)
                made[key][MADE] = True
            children.append((made[key], item.matrix_world.copy()))

    to_local = obj.matrix_world.inverted_safe()
    stand_in = meshes.without_instances(obj, with_modifiers)
    objects = {name: stand_in}
    for number, (mesh, matrix) in enumerate(children, 1):
        child = bpy.data.objects.new(f"{_prefix(name)}{number}", mesh)
        child[MADE], child.parent, child.matrix_basis = True, stand_in, to_local @ matrix
        for collection in (c for c in collections if not c.library):
            collection.objects.link(child)
        child.select_set(stand_in.select_get())
        objects[child.name_full] = child
    return objects
