"""What else would change in the scene if a copy took a material's place."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import bpy

from ...probe.posing import is_moved
from ...probe.shader import ShaderGraph
from ...probe.snapshot.material import read_material
from ...probe.traits import DEFAULT_COLOR, depends_on_placement
from .marks import original_of

_CHOOSY = ("BOOLEAN", "NODES")

Shapes = dict[str, Counter[str | None]]
"""For each object, how many faces of each material its modifiers make, with their instances."""


def follows_animation(material: Any, obj: Any) -> bool:
    """Whether the object's animation or pose changes what the material shows. A bake stays put."""
    is_deformed = any(m.type == "ARMATURE" and _is_posed(m.object) for m in obj.modifiers) or (
        (keys := getattr(obj.data, "shape_keys", None)) and keys.animation_data
    )
    if not (is_deformed or is_moved(obj)):
        return False
    for output in ShaderGraph(read_material(material)).sources:
        if output.name == "Random" or output.node.kind in ("Bump", "Displacement"):
            continue
        if depends_on_placement(output) or (is_deformed and output.name == "Object"):
            return True
    return False


def _is_posed(armature: Any) -> bool:
    bones = armature.pose.bones if armature and armature.pose else ()
    moved = (bone.constraints or not bone.matrix_basis.is_identity for bone in bones)
    return bool(bones) and bool(armature.animation_data or any(moved))


def colors_read(material: Any, mesh: Any) -> set[str]:
    """The colour attributes of the mesh that a material reads."""
    colors = mesh.color_attributes
    names = ShaderGraph(read_material(material)).attributes
    named = {colors.default_color_name if name == DEFAULT_COLOR else name for name in names}
    return named & set(colors.keys())


def choosy_objects() -> list[Any]:
    """Those whose modifiers can tell one material from another."""
    return [obj for obj in bpy.data.objects if any(m.type in _CHOOSY for m in obj.modifiers)]


def shapes() -> Shapes:
    """A repair counts as its original."""
    found: Shapes = {obj.name_full: Counter() for obj in choosy_objects()}
    counted: dict[tuple[int, Any], Counter[str | None]] = {}
    for placed in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, top = placed.object, (placed.parent or placed.object).original.name_full
        if obj.type == "MESH" and top in found:
            if (key := (obj.data.as_pointer(), obj.original)) not in counted:
                counted[key] = _faces(obj)
            found[top] += counted[key]
    return found


def _faces(obj: Any) -> Counter[str | None]:
    worn = [slot.material and slot.material.original for slot in obj.material_slots] or [None]
    names = [one and (original_of(one) or one).name_full for one in worn]
    indices = [0] * len(obj.data.polygons)
    obj.data.polygons.foreach_get("material_index", indices)
    faces: Counter[str | None] = Counter()
    for index, count in Counter(indices).items():
        faces[names[min(index, len(names) - 1)]] += count
    return faces


def reshaping(before: Shapes, after: Shapes) -> Iterator[tuple[str, str]]:
    """Each material that an object which has changed its shape depends on, and that object."""
    uses: Mapping[Any, set[Any]] = _uses() if before != after else {}
    for obj in bpy.data.objects:
        if before.get(obj.name_full) != after.get(obj.name_full):
            reached = [obj]
            for block in reached:
                reached += uses.get(block, set()).difference(reached)
            yield from ((b.name_full, obj.name) for b in reached if b.id_type == "MATERIAL")


def _uses() -> dict[Any, set[Any]]:
    uses: dict[Any, set[Any]] = {}
    for block, users in bpy.data.user_map().items():
        for user in (user for user in users if user.id_type != "SCENE"):
            uses.setdefault(user, set()).add(block)
    return uses
