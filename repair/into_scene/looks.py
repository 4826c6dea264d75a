"""What the scene would lose of a material's look if a repaired copy took its place."""

from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

import bpy

from ...probe.cycles.posing import is_moved
from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import DEFAULT_COLOR, depends_on_placement
from ...probe.snapshot.material import read_material
from ...probe.snapshot.scene import has_hair
from .marks import is_animated
from .slots import worn_by


class Looks:
    """A bake is of one object's exported faces, as the camera sees them now. Materials do more."""

    def __init__(self) -> None:
        self._shader = cache(lambda material: ShaderGraph(read_material(material)))

    def loss(self, material: Any, obj: Any, fields: Collection[str]) -> str | None:
        """Completes "It is repaired at export, because". `fields` are those that are written."""
        shader = self._shader(material)
        if is_animated(material) or _follows_animation(shader, obj):
            return "a repaired copy would lose its animation"
        if any(node.kind == "LightPath" for node in shader.material.nodes):
            return "a repaired copy would lose what its Light Path node does"
        if "normal" in fields and shader.moves_vertices:
            return "Blender would show its displacement twice, beside the normal map"
        instanced, merged = self._drawn_elsewhere
        if obj in instanced and shader.depends_on_position:
            return f'the instances of "{obj.name}" would lose their own looks'
        if (material in merged or has_hair(obj)) and not _goes_by_uvs(shader):
            return "a bake would not fit the hair or the Geometry Nodes meshes that have it too"
        return None

    @cached_property
    def _drawn_elsewhere(self) -> tuple[set[Any], set[Any]]:
        """The objects that are instanced, and the materials that modifiers bring from others."""
        instanced, merged = set(), set()
        for placed in bpy.context.evaluated_depsgraph_get().object_instances:
            holder = placed.object.original
            if placed.is_instance and holder != placed.parent.original:
                instanced.add(holder)
            elif any(modifier.type == "NODES" for modifier in holder.modifiers):
                merged |= {*worn_by(placed.object)} - {*worn_by(holder)}
        return instanced, merged


def _goes_by_uvs(shader: ShaderGraph) -> bool:
    """Whether it takes no other coordinates."""
    patterns = (node for node in shader.nodes if node.kind != "TexImage")
    return not (
        shader.depends_on_position
        or any(output.node.kind == "TexCoord" and output.name != "UV" for output in shader.sources)
        or any(socket.has_default_coordinates for node in patterns for socket in node.inputs)
    )


def _follows_animation(shader: ShaderGraph, obj: Any) -> bool:
    is_deformed = any(m.type == "ARMATURE" and _is_posed(m.object) for m in obj.modifiers) or (
        (keys := getattr(obj.data, "shape_keys", None)) and keys.animation_data
    )
    if not (is_deformed or is_moved(obj)):
        return False
    for output in shader.sources:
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
