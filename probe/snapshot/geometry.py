"""The triangles of the scene's objects as plain data, in which to look for those of a file."""

from collections.abc import Callable, Container
from hashlib import blake2b
from itertools import product
from typing import Any

import bpy
import numpy as np

from ...blendfile import values
from ...gltf.primitive import Primitive, Subset
from ...gltf.scene import Instance
from ..cycles.posing import changing
from ..scene.owners import SceneSurface


def read_geometry(
    layer: Any, objects: Container[str], with_normals: bool = False
) -> list[SceneSurface]:
    """What these objects and their instances draw in a view layer of posed objects.

    The surfaces of one object at one place have the same `Instance.node`.
    """
    meshes, found, curves = _Meshes(with_normals), [], set()
    with changing() as change:
        _as_rendered(change)
        layer.update()
        for number, drawn in enumerate(layer.depsgraph.object_instances):
            obj = drawn.object  # text, curves and metaballs come a second time, as meshes
            if obj.type != "MESH" or obj.original.name_full not in objects:
                continue
            holder, matrix = obj.original, np.array(drawn.matrix_world, np.float64)
            instancer = drawn.parent.original if drawn.is_instance else holder
            is_own = not drawn.is_instance
            if holder.type != "MESH" and instancer == holder and holder not in curves:
                is_own = True  # a curve's own mesh comes as its first instance
                curves.add(holder)
            names = (holder.name,) if is_own else (holder.name, instancer.name)
            slots = [slot.material for slot in obj.material_slots] or [None]
            layers = list(enumerate(obj.data.uv_layers))
            uv_maps = {layer.name: index for index, layer in layers}
            uv_maps.update(("", index) for index, layer in layers if layer.active_render)
            for slot, primitive in meshes.by_slot(obj.data):
                material = slots[min(slot, len(slots) - 1)]
                found.append(
                    SceneSurface(
                        Instance(names, number, matrix, primitive).uncollapsed(np.eye(4)),
                        material and material.original.name_full,
                        holder.name_full,
                        None if instancer == holder else instancer.name_full,
                        uv_maps,
                    )
                )
    return [surface for surface in found if surface.instance.area]


def _as_rendered(change: Callable[[Any, str, Any], None]) -> None:
    """A pose is for renders, and Python can evaluate only the viewport's geometry."""
    for modifier in (modifier for obj in bpy.data.objects for modifier in obj.modifiers):
        if modifier.show_viewport != modifier.show_render:
            change(modifier, "show_viewport", modifier.show_render)
    for curve, axis in product(bpy.data.curves, "uv"):
        if resolution := getattr(curve, f"render_resolution_{axis}"):
            change(curve, f"resolution_{axis}", resolution)


class _Meshes:
    """Meshes of the same shape share their primitives, as they would after an optimiser."""

    def __init__(self, with_normals: bool) -> None:
        self._with_normals = with_normals
        self._by_address: dict[int, list[tuple[int, Primitive]]] = {}
        self._by_content: dict[bytes, list[tuple[int, Primitive]]] = {}

    def by_slot(self, mesh: Any) -> list[tuple[int, Primitive]]:
        if mesh.as_pointer() not in self._by_address:
            self._by_address[mesh.as_pointer()] = self._read(mesh)
        return self._by_address[mesh.as_pointer()]

    def _read(self, mesh: Any) -> list[tuple[int, Primitive]]:
        if not mesh.polygons:
            return []
        corners = values(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[:, 0]
        attributes = {"POSITION": values(mesh.vertices, "co", 3, np.float32)[corners]}
        if self._with_normals:
            attributes["NORMAL"] = values(mesh.corner_normals, "vector", 3, np.float32)
        for index, layer in enumerate(mesh.uv_layers):
            attributes[f"TEXCOORD_{index}"] = values(layer.uv, "vector", 2, np.float32)
        triangles = values(mesh.loop_triangles, "loops", 3, np.int32)
        faces = values(mesh.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
        slots = values(mesh.polygons, "material_index", 1, np.int32)[faces, 0]
        arrays = (*attributes.values(), triangles, slots)
        key = blake2b(b"".join(array.tobytes() for array in arrays)).digest()
        if key not in self._by_content:
            whole = Primitive({name: np.nan_to_num(rows.T) for name, rows in attributes.items()})
            whole.triangles = triangles.astype(np.intp)
            self._by_content[key] = [
                (int(slot), Subset(whole, np.flatnonzero(slots == slot)))
                for slot in np.unique(slots)
            ]
        return self._by_content[key]
