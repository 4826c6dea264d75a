"""The objects of a Blender scene as the viewport has them: modified, posed and instanced."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...blendfile import values
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance


@dataclass
class Placed:
    """One object, or all the copies that one object makes."""

    name: str
    top: Any
    """The object of the scene that puts it there."""
    sources: set[Any] = field(default_factory=set)
    """The objects whose meshes it shows."""
    copies: dict[tuple[Primitive, Any], list[Instance]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By mesh and material."""


BAKED_UVS = 1
"""The set that holds the UV map to bake to. Set 0 is the one that renders, and gives tangents."""


def placed_objects(depsgraph: Any, uv: str | None, wanted: set[Any]) -> list[Placed]:
    """Those that the `wanted` objects put into the scene. `uv` names the map to bake to."""
    found: dict[tuple[Any, Any], Placed] = {}
    meshes: dict[int, dict[int, Primitive]] = {}
    for placed in depsgraph.object_instances:
        shown = placed.object
        top = (placed.parent or shown).original
        if shown.type != "MESH" or top not in wanted:  # a curve instances its own mesh
            continue
        if not placed.is_instance or top.type not in ("MESH", "EMPTY"):
            name, key = top.name_full, None
        elif top.instance_type == "COLLECTION":
            name, key = f"{top.name_full}_{shown.original.name}", shown.original
        else:
            name, key = f"{top.name_full}_instances", top
        if (pointer := shown.data.as_pointer()) not in meshes:
            meshes[pointer] = _primitives(shown.data, uv)

        entry = found.setdefault((top, key), Placed(name, top))
        entry.sources.add(shown.original)
        worn = [slot.material and slot.material.original for slot in shown.material_slots] or [None]
        for slot, primitive in meshes[pointer].items():
            instance = Instance((name,), 0, np.array(placed.matrix_world), primitive)
            if instance.areas().any():
                entry.copies[primitive, worn[min(slot, len(worn) - 1)]].append(instance)
    return sorted((one for one in found.values() if one.copies), key=lambda one: one.name)


def _primitives(mesh: Any, uv: str | None) -> dict[int, Primitive]:
    """By material slot."""
    corners = values(mesh.loop_triangles, "loops", 3, np.int32)
    vertices = values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    attributes = {
        "POSITION": values(mesh.vertices, "co", 3)[vertices],
        "NORMAL": values(mesh.corner_normals, "vector", 3),
    }
    rendering = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    for number, layer in ((0, rendering), (BAKED_UVS, _layer(mesh.uv_layers, uv))):
        if layer:
            uvs = np.nan_to_num(values(layer.uv, "vector", 2), posinf=0, neginf=0)
            attributes[f"TEXCOORD_{number}"] = np.c_[uvs[:, 0], 1 - uvs[:, 1]]
    slots = values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0].clip(0)
    return {
        slot: Primitive(
            {n: rows[corners[slots == slot].ravel()].T.copy() for n, rows in attributes.items()}
        )
        for slot in np.unique(slots).tolist()
    }


def _layer(layers: Any, uv: str | None) -> Any:
    """As in Cycles, a bake goes to the active UV map by default."""
    if uv is None:
        return layers.active or next(iter(layers), None)
    return layers.get(uv) or (layers[int(uv)] if uv.isdecimal() and int(uv) < len(layers) else None)
