"""Takes back the objects and collections that version 0.1.0 put in the place of the user's.

A stand-in goes only if its original can take over all that it has become: its place, name and
settings can be handed on, but not a changed mesh, a modifier or a keyframe. Otherwise it stays as
the user's own object, and its original stays in the file too.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...blendfile import values
from .layers import BAKE_UV, topology
from .marks import GIVEN_NAME, MADE, ORIGINAL, original_of, unmark

_FROZEN = "gltf_brdf_frozen"

_ROTATIONS = ("rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
_TRANSFORM = ("location", *_ROTATIONS, "scale", *_DELTAS)
_SETTINGS = (
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse"),
    *("color", "pass_index", "hide_render", "hide_viewport"),
)


def put_back(objects: Iterable[Any]) -> None:
    """Takes back the stand-ins among these objects and their parents that wear no repair."""
    found = {obj.parent if MADE in obj and obj.parent else obj for obj in objects}
    for stand_in in sorted((obj for obj in found if _stood_in_for(obj)), key=_is_renamed):
        original, family = _stood_in_for(stand_in), [stand_in, *_made_children(stand_in)]
        if not original or any(map(original_of, _materials(family))):
            continue
        twins = [o for o in bpy.data.objects if o != stand_in and _stood_in_for(o) == original]
        if twins and _is_renamed(stand_in):
            _leave(stand_in)  # the user's duplicate
            continue
        for twin in twins:
            _leave(twin)
        if _is_as_made(stand_in, original):
            _swap(stand_in, original)
        else:
            original.use_fake_user = True
            _leave(stand_in)
    _put_back_collections()


def any_stand_in(objects: Iterable[Any]) -> bool:
    return any(_stood_in_for(obj) or MADE in obj for obj in objects)


def _stood_in_for(block: Any) -> Any:
    return None if block.library else block.get(ORIGINAL)


def _is_renamed(stand_in: Any) -> bool:
    original = stand_in[ORIGINAL]
    return stand_in.name != original.get(GIVEN_NAME, original.name)


def _made_children(stand_in: Any) -> list[Any]:
    return [child for child in stand_in.children if MADE in child]


def _materials(objects: Iterable[Any]) -> list[Any]:
    return [slot.material for obj in objects for slot in obj.material_slots if slot.material]


def _leave(stand_in: Any) -> None:
    for obj in (stand_in, *_made_children(stand_in)):
        unmark(obj)
        obj.pop(_FROZEN, None)


def _is_as_made(stand_in: Any, original: Any) -> bool:
    children = _made_children(stand_in)
    if _extras(stand_in) - _extras(original) or any(_extras(c) or c.children for c in children):
        return False
    if original.library and not _is_in_place(stand_in, original):
        return False  # a linked object cannot follow
    with _evaluated(original) as depsgraph:
        if stand_in.type == "MESH" and len(stand_in.data.vertices):
            forms = (original, original.evaluated_get(depsgraph))
            if not any(_is_same_mesh(stand_in.data, form.to_mesh()) for form in forms):
                return False
        return not children or _are_its_instances(children, original, depsgraph)


def _extras(obj: Any) -> set[Hashable]:
    """What a user may have given an object."""
    animation, keys = obj.animation_data, getattr(obj.data, "shape_keys", None)
    named = [
        *obj.modifiers,
        *obj.constraints,
        *obj.vertex_groups,
        *(keys.key_blocks if keys else ()),
    ]
    found: set[Hashable] = {slot.material for slot in obj.material_slots if slot.link == "OBJECT"}
    if animation:
        named += animation.nla_tracks
        found |= {animation.action, *(driver.data_path for driver in animation.drivers)}
    return (found | {(item.bl_rna.identifier, item.name) for item in named}) - {None}


def _is_same_mesh(mine: Any, theirs: Any) -> bool:
    """Each Blender fills text with other faces, which are then compared by area alone."""
    if theirs is None or len(mine.vertices) != len(theirs.vertices):
        return False
    uv_maps = set(mine.uv_layers.keys()) - {BAKE_UV}
    worn = [{m.original for m in mesh.materials if m} for mesh in (mine, theirs)]
    if worn[0] - worn[1] or uv_maps - set(theirs.uv_layers.keys()):
        return False
    if set(mine.color_attributes.keys()) - set(theirs.color_attributes.keys()):
        return False

    def facts(mesh: Any) -> Iterator[np.ndarray]:
        yield values(mesh.vertices, "co", 3)
        yield values(mesh.polygons, "area", 1).sum(keepdims=True)
        if topology(mine) == topology(theirs):
            yield values(mesh.polygons, "material_index", 1, np.int32)
            yield values(mesh.polygons, "use_smooth", 1, bool)
            yield from (values(mesh.uv_layers[name].uv, "vector", 2) for name in uv_maps)

    return all(
        np.allclose(np.sort(a, axis=0), np.sort(b, axis=0), rtol=1e-4, atol=1e-5)
        for a, b in zip(facts(mine), facts(theirs), strict=True)
    )


def _are_its_instances(children: list[Any], original: Any, depsgraph: Any) -> bool:
    left, to_local = set(children), original.evaluated_get(depsgraph).matrix_world.inverted_safe()
    for item in depsgraph.object_instances:
        if item.is_instance and item.parent.original == original and item.object.type == "MESH":
            place = to_local @ item.matrix_world
            there = (child for child in left if np.allclose(child.matrix_basis, place, atol=1e-4))
            forms = (item.object.data, item.object.original.to_mesh())
            alike = [c for c in there if any(_is_same_mesh(c.data, form) for form in forms)]
            if not alike:
                return False
            left.remove(alike[0])
    return not left


@contextmanager
def _evaluated(obj: Any) -> Iterator[Any]:
    """The dependency graph, with an object that is in no scene."""
    objects, is_absent = bpy.context.scene.collection.objects, not obj.users_scene
    if is_absent:
        objects.link(obj)
    try:
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        obj.to_mesh_clear()
        if is_absent:
            objects.unlink(obj)


def _is_in_place(stand_in: Any, original: Any) -> bool:
    return np.allclose(stand_in.matrix_basis, original.matrix_basis, atol=1e-5)


def _swap(stand_in: Any, original: Any) -> None:
    name, children = stand_in.name, _made_children(stand_in)
    meshes = {obj.data for obj in (stand_in, *children) if obj.data and MADE in obj.data}
    layers = (layer for scene in stand_in.users_scene for layer in scene.view_layers)
    states = [
        (layer, stand_in.hide_get(view_layer=layer), stand_in.select_get(view_layer=layer))
        for layer in layers
        if layer.objects.get(name) == stand_in
    ]
    _leave(stand_in)
    if not original.library:
        # Channels are copied as they stand: a matrix would forget whole turns and a scale's sign.
        for setting in (*_SETTINGS, *(() if _is_in_place(stand_in, original) else _TRANSFORM)):
            setattr(original, setting, getattr(stand_in, setting))
        for key, value in stand_in.items():
            if key not in original or not hasattr(value, "to_dict"):
                original[key] = value
    stand_in.user_remap(original)
    bpy.data.batch_remove([stand_in, *children])
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])
    if not original.library:
        original.name = name
        original.pop(GIVEN_NAME, None)
    for layer, is_hidden, is_selected in states:
        layer.update()
        original.hide_set(is_hidden, view_layer=layer)
        original.select_set(is_selected, view_layer=layer)


def _put_back_collections() -> None:
    """A local copy of a linked collection goes once it holds just what that does."""

    def is_as_linked(collection: Any) -> bool:
        original = _stood_in_for(collection)
        return bool(original) and all(
            set(getattr(collection, kind)) == set(getattr(original, kind))
            for kind in ("objects", "children")
        )

    while collection := next(filter(is_as_linked, bpy.data.collections), None):
        original = collection[ORIGINAL]
        del collection[ORIGINAL]
        collection.user_remap(original)
        bpy.data.collections.remove(collection)
