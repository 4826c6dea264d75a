"""Takes back the objects and collections that version 0.1.0 put in the place of the user's.

A stand-in goes only if its original can take over all that it has become: its place, name and
settings can be handed on, but not a changed mesh, a modifier or a keyframe. Otherwise it stays as
the user's own object, and its original stays in the file too.
"""

import zlib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...blendfile import values
from ...contents import Contents, contents, differences, is_kept
from .layers import BAKE_UV, topology
from .marks import GIVEN_NAME, MADE, ORIGINAL, original_of, remove_mark, unmark

_FROZEN = "gltf_brdf_frozen"

_ROTATIONS = ("rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
_TRANSFORM = ("location", *_ROTATIONS, "scale", *_DELTAS)
_SETTINGS = (
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse"),
    *("color", "pass_index", "hide_render", "hide_viewport"),
)


_FOLLOWING = (
    *("data", "type", "material_slots", "active_material", "active_material_index", "dimensions"),
    *("matrix_basis", "matrix_local", "matrix_world"),
)
"""What follows from an object's mesh and its transform."""

_GEOMETRY = (
    *("vertices", "edges", "loops", "polygons", "loop_triangles", "loop_triangle_polygons"),
    *("vertex_normals", "polygon_normals", "corner_normals", "materials", "attributes"),
    *("uv_layers", "uv_layer_clone", "uv_layer_stencil", "vertex_colors", "color_attributes"),
    *("texspace_location", "texspace_size", "use_auto_texspace", "auto_texspace"),
)
"""What a mesh holds for each element, which is compared as arrays, and what follows from that."""

_NOT_DATA = (".select_", ".uv_select_", ".vs.", ".es.", ".corner_", ".edge_verts")
"""The attributes that hold the selection and the topology."""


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
        remove_mark(obj, _FROZEN)


def _is_as_made(stand_in: Any, original: Any) -> bool:
    children = _made_children(stand_in)
    if _extras(stand_in) - _extras(original) or any(_extras(c) or c.children for c in children):
        return False
    if _has_own_settings(stand_in, original, handed_on=_handed_on(stand_in, original)):
        return False
    if original.library and not _is_in_place(stand_in, original):
        return False  # a linked object cannot follow
    with _evaluated(original) as depsgraph:
        if stand_in.type == "MESH" and len(stand_in.data.vertices):
            forms = (original, original.evaluated_get(depsgraph))
            if not any(_is_same_mesh(stand_in.data, form.to_mesh(), original) for form in forms):
                return False
        return not children or _are_its_instances(children, original, depsgraph)


def _handed_on(stand_in: Any, original: Any) -> list[str]:
    """The custom properties that the original takes over."""
    return [
        key
        for key, value in stand_in.items()
        if not original.library and (key not in original or not hasattr(value, "to_dict"))
    ]


def _has_own_settings(made: Any, source: Any, handed_on: Iterable[str] = ()) -> bool:
    """Whether an object or a mesh has any value that neither its source nor a new one has."""
    is_mesh = isinstance(made, bpy.types.Mesh)
    without = _GEOMETRY if is_mesh else (*_FOLLOWING, *_SETTINGS, *_TRANSFORM)

    def settings(block: Any) -> Contents:
        return contents(block, lambda other: other.original.name_full, without)

    new = bpy.data.meshes.new("New") if is_mesh else bpy.data.objects.new("New", None)
    own = differences(settings(made), settings(source), settings(new))
    bpy.data.batch_remove([new])
    return is_kept(made) or bool({key[0] for key in own} - {f"[{key}]" for key in handed_on})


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


def _is_same_mesh(mine: Any, theirs: Any, source: Any) -> bool:
    """`theirs` is a mesh of the object `source`. Each Blender fills text with other faces."""
    if theirs is None or len(mine.vertices) != len(theirs.vertices):
        return False
    worn = [{m.original for m in mesh.materials if m} for mesh in (mine, theirs)]
    is_refilled = topology(mine) != topology(theirs) or len(mine.edges) != len(theirs.edges)
    if worn[0] - worn[1] or (is_refilled and source.type == "MESH"):
        return False
    shaped = source.data if hasattr(source.data, "texspace_size") else theirs
    spaces = (np.array([*m.texspace_location, *m.texspace_size]) for m in (mine, shaped))
    if not (mine.use_auto_texspace or _is_close(*spaces)):  # 0.1.0 fixed it at its source's.
        return False
    own, made = (_outline(mesh) if is_refilled else _arrays(mesh) for mesh in (mine, theirs))
    return not _has_own_settings(mine, theirs) and all(
        _is_close(own.get(name), made.get(name)) for name in {*own, *made}
    )


def _is_close(a: np.ndarray | None, b: np.ndarray | None) -> bool:
    """Blender leaves out an attribute of its own that is zero everywhere."""
    if a is None or b is None:
        return not any(one is not None and one.any() for one in (a, b))
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=1e-5)


def _arrays(mesh: Any) -> dict[str, np.ndarray]:
    """All that it holds for its elements, but for the selection and the UVs of a bake."""
    kept = [one for one in mesh.attributes if not one.name.startswith(_NOT_DATA)]
    found = {one.name: _values_of(one) for one in kept if one.name != BAKE_UV}
    weights = [(v.index, one.group, one.weight) for v in mesh.vertices for one in v.groups]
    return found | {" weights": np.array(weights)}


def _outline(mesh: Any) -> dict[str, np.ndarray]:
    """The same, in a form that does not depend on how flat regions are cut into faces."""
    found = _arrays(mesh)
    places = found["position"][values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]]
    sizes = values(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    found[" normals"] = values(mesh.polygons, "normal", 3) * values(mesh.polygons, "area", 1)
    found[" normals"] = np.array([found[" normals"].clip(0).sum(0), found[" normals"].sum(0)])
    for one in mesh.attributes:
        if (own := found.get(one.name)) is None or not own.any():
            found.pop(one.name, None)
        elif one.domain in ("CORNER", "FACE"):
            corners = own.repeat(sizes, axis=0) if one.domain == "FACE" else own
            found[one.name] = np.sort(np.unique(np.hstack([places, corners]), axis=0), axis=0)
        else:
            found[one.name] = np.sort(own[own.any(axis=1)], axis=0)
    return found


def _values_of(attribute: Any) -> np.ndarray:
    if not len(attribute.data) or attribute.data_type == "STRING":
        return np.array([zlib.crc32(one.value) for one in attribute.data])[:, None]
    key = next(key for key in ("vector", "color", "value") if hasattr(attribute.data[0], key))
    return values(attribute.data, key, np.size(getattr(attribute.data[0], key)))


def _are_its_instances(children: list[Any], original: Any, depsgraph: Any) -> bool:
    left, to_local = set(children), original.evaluated_get(depsgraph).matrix_world.inverted_safe()
    for item in depsgraph.object_instances:
        if item.is_instance and item.parent.original == original and item.object.type == "MESH":
            place = to_local @ item.matrix_world
            there = (child for child in left if np.allclose(child.matrix_basis, place, atol=1e-4))
            source = item.object.original
            forms = (item.object.data, source.to_mesh())
            alike = [c for c in there if any(_is_same_mesh(c.data, form, source) for form in forms)]
            if not alike or _has_own_settings(alike[0], source):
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
        for key in _handed_on(stand_in, original):
            original[key] = stand_in[key]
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
        if not original or is_kept(collection):
            return False
        members = ("objects", "children")
        own, linked = (
            contents(one, without=(*members, "all_objects")) for one in (collection, original)
        )
        return not differences(own, linked) and all(
            set(getattr(collection, kind)) == set(getattr(original, kind)) for kind in members
        )

    while collection := next(filter(is_as_linked, bpy.data.collections), None):
        original = collection[ORIGINAL]
        del collection[ORIGINAL]
        collection.user_remap(original)
        bpy.data.collections.remove(collection)
