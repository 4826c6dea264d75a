"""Makes objects able to carry a repair: local, of plain geometry, and with a UV map for it."""

from typing import Any

import bpy
import numpy as np

from ..blendfile import values
from ..errors import BrdfError
from .originals import FROZEN, MADE, ORIGINAL, OWN_NAME, original_of
from .plan import BAKE_UV


def made_local(obj: Any) -> Any:
    """An object whose slots and mesh are saved with this file. A linked one gets a stand-in."""
    if not obj.library and not (obj.data and obj.data.library):
        return obj
    copy = obj.copy()
    copy.data = obj.data.copy()
    copy.data[MADE] = True
    return _replace(obj, copy)


def evaluated_mesh(obj: Any, with_modifiers: bool) -> Any:
    """A new mesh of the geometry that the exporter writes for an object, before any skinning."""
    if not with_modifiers:
        return bpy.data.meshes.new_from_object(obj)
    rigs = [m for m in obj.modifiers if m.type == "ARMATURE" and m.show_viewport]
    for modifier in rigs:
        modifier.show_viewport = False
    depsgraph = bpy.context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(
        obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )
    for modifier in rigs:
        modifier.show_viewport = True
    return mesh


def frozen(obj: Any, with_modifiers: bool) -> Any:
    """A stand-in whose own mesh is the object's evaluated geometry, and so can be unwrapped."""
    mesh = evaluated_mesh(obj, with_modifiers)
    mesh[MADE] = True
    mesh.use_auto_texspace = False  # Generated coordinates stay what they were
    mesh.texspace_location, mesh.texspace_size = obj.data.texspace_location, obj.data.texspace_size
    if obj.type == "MESH":
        copy = obj.copy()
        for modifier in [m for m in copy.modifiers if m.type != "ARMATURE"]:
            copy.modifiers.remove(modifier)
        copy.data = mesh
    else:
        copy = _mesh_object_like(obj, mesh)
    copy[FROZEN] = True
    return _replace(obj, copy)


def without_instances(obj: Any, with_modifiers: bool) -> Any:
    """A stand-in that has only the object's own geometry, if any."""
    copy = frozen(obj, with_modifiers) if obj.type == "MESH" else _replace(obj, obj.copy())
    if copy.type == "MESH" and not copy.show_instancer_for_render and copy.instance_type != "NONE":
        copy.data.clear_geometry()
    copy.instance_type, copy.instance_collection = "NONE", None
    return copy


def is_frozen(obj: Any) -> bool:
    return FROZEN in obj


_OBJECT_SETTINGS = (
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "rotation_mode"),
    *("matrix_basis", "color", "pass_index", "hide_render", "hide_viewport"),
)


def _mesh_object_like(obj: Any, mesh: Any) -> Any:
    """An object cannot change its type, so a curve's stand-in is put together by hand."""
    copy = bpy.data.objects.new(obj.name, mesh)
    for name in _OBJECT_SETTINGS:
        setattr(copy, name, getattr(obj, name))
    for key, value in obj.items():
        copy[key] = value
    for constraint in obj.constraints:
        copy.constraints.copy(constraint)
    if obj.animation_data and obj.animation_data.action:
        animation = copy.animation_data_create()
        animation.action = obj.animation_data.action
        animation.action_slot = obj.animation_data.action_slot
    return copy


def _replace(block: Any, copy: Any) -> Any:
    """Puts `copy` wherever this file uses `block`. A library's collection gets a stand-in too."""
    is_object = isinstance(block, bpy.types.Object)
    for collection in [c for c in bpy.data.collections if c.library]:
        members = (collection.objects if is_object else collection.children).values()
        if block in members and collection not in map(original_of, bpy.data.collections):
            _replace(collection, collection.copy())
    # Modifiers and constraints that need a curve must not be handed a mesh.
    kept = _curve_users(block) if is_object and block.type != copy.type else []
    block.user_remap(copy)
    for user, name in kept:
        setattr(user, name, block)

    name = block.name
    if earlier := original_of(block):  # a local copy that is now frozen too
        bpy.data.batch_remove([block])
        block = earlier
    elif not block.library:
        block[OWN_NAME], block.name = name, f"{name[:40]} (original)"
    copy[ORIGINAL], copy.name = block, name
    return copy


def _curve_users(curve: Any) -> list[tuple[Any, str]]:
    holders = [
        *bpy.data.curves,
        *(h for o in bpy.data.objects for h in (*o.modifiers, *o.constraints)),
    ]
    names = ("object", "curve", "target", "bevel_object", "taper_object", "follow_curve")
    return [
        (holder, name)
        for holder in holders
        for name in names
        if getattr(holder, name, None) == curve
    ]


def face_has(obj: Any, mesh: Any, material: Any) -> np.ndarray:
    """Which faces of `mesh` have the material, or a repair of it, when it is the object's."""
    worn = [slot.material for slot in obj.material_slots] if mesh == obj.data else mesh.materials
    slots = np.array([m is not None and material in (m, original_of(m)) for m in worn] or [False])
    indices = values(mesh.polygons, "material_index", 1, np.int32)[:, 0]
    return slots[indices.clip(0, len(slots) - 1)]


def corners_of(mesh: Any, faces: np.ndarray) -> np.ndarray:
    return faces.repeat(values(mesh.polygons, "loop_total", 1, np.int32)[:, 0])


def write_layout(obj: Any, material: Any, data: bytes) -> None:
    """Puts UVs for the material's faces into the bake's UV map. The other maps keep their roles."""
    mesh, given = obj.data, np.frombuffer(data, np.float32).reshape(-1, 2)
    corners = corners_of(mesh, face_has(obj, mesh, material))
    if corners.sum() != len(given):
        raise BrdfError(f'"{obj.name}" changed while it was being fixed')
    layer = mesh.uv_layers.get(BAKE_UV) or mesh.uv_layers.new(name=BAKE_UV, do_init=False)
    if layer is None:
        raise BrdfError(f'"{obj.name}" has no room for another UV map')
    uvs = values(layer.uv, "vector", 2)
    uvs[corners] = given
    layer.uv.foreach_set("vector", uvs.ravel())
    mesh.update()
