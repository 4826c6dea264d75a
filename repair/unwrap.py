"""Lays out new UVs for the faces that have one material. The object itself is not changed."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..blendfile import staying_in_scene, values
from . import meshes
from .instances import has_instances
from .plan import Layout

_MAX_UV_MAPS = 8
_ISLAND_MARGIN = 0.01

# These repeat or invent faces, so that UVs made before them overlap or are missing.
_GENERATORS = frozenset(
    ("ARRAY", "BOOLEAN", "MIRROR", "NODES", "REMESH", "SCREW", "SKIN", "SOLIDIFY", "WIREFRAME")
)


def new_layouts(objects: Iterable[Any], material: Any, with_modifiers: bool) -> Iterator[Layout]:
    """One for each object that can take one. Objects that share a mesh share its UVs."""
    of_mesh: dict[Any, Layout] = {}
    for obj in objects:
        freeze = _needs_freezing(obj, with_modifiers)
        if not freeze and obj.data in of_mesh:
            yield replace(of_mesh[obj.data], object=obj.name_full)
        elif layout := _new_layout(obj, material, freeze, with_modifiers):
            if not freeze:
                of_mesh[obj.data] = layout
            yield layout


def _new_layout(obj: Any, material: Any, freeze: bool, with_modifiers: bool) -> Layout | None:
    if freeze and with_modifiers and has_instances(obj):
        return None  # a mesh cannot hold them
    mesh = meshes.evaluated_mesh(obj, with_modifiers) if freeze else obj.data
    faces = meshes.face_has(obj, mesh, material)
    if not faces.any() or len(mesh.uv_layers) >= _MAX_UV_MAPS:
        return None
    uvs = _smart_project(_bare_copy(mesh, faces, obj.matrix_world.to_scale()))
    return Layout(obj.name_full, uvs.tobytes(), freeze)


def _needs_freezing(obj: Any, with_modifiers: bool) -> bool:
    if obj.type != "MESH":
        return True
    if not with_modifiers or not any(
        m.show_viewport and m.type in _GENERATORS for m in obj.modifiers
    ):
        return False
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    same_faces = len(evaluated.data.polygons) == len(obj.data.polygons)
    return not same_faces or len(evaluated.data.materials) != len(obj.data.materials)


def _bare_copy(source: Any, faces: np.ndarray, scale: Any) -> Any:
    """The chosen faces, with none of the attributes that could upset Edit Mode."""
    positions = values(source.vertices, "co", 3, np.float32) * np.abs(scale)
    positions -= positions.mean(axis=0)
    sizes = values(source.polygons, "loop_total", 1, np.int32)[faces, 0]
    corners = values(source.loops, "vertex_index", 1, np.int32)[meshes.corners_of(source, faces)]
    mesh = bpy.data.meshes.new("Unwrap")
    for elements, name, array in (
        # The operator ignores faces below a fixed area, whatever the size of the mesh.
        (mesh.vertices, "co", 100 * positions / np.abs(positions).max()),
        (mesh.loops, "vertex_index", corners),
        (mesh.polygons, "loop_start", np.cumsum(sizes) - sizes),
    ):
        elements.add(len(array))
        elements.foreach_set(name, array.ravel())
    mesh.update(calc_edges=True)
    mesh.uv_layers.new()
    return mesh


def _smart_project(mesh: Any) -> np.ndarray:
    """Blender's Smart UV Project, in a scene of its own. It uses up the mesh."""
    with staying_in_scene():
        bpy.context.window.scene = scene = bpy.data.scenes.new("Unwrap")
        obj = bpy.data.objects.new("Unwrap", mesh)
        scene.collection.objects.link(obj)
        bpy.context.view_layer.objects.active = obj
        obj.select_set(True)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.smart_project(
            angle_limit=math.radians(60), island_margin=_ISLAND_MARGIN, correct_aspect=False
        )
        bpy.ops.object.mode_set(mode="OBJECT")
    uvs = values(mesh.uv_layers[0].uv, "vector", 2)
    bpy.data.batch_remove([obj, mesh, scene])
    return uvs
