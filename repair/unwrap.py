"""Lays out new UVs for the faces that have one material. The object itself is not changed."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from . import meshes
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
    if freeze and with_modifiers and _has_instances(obj):
        return None  # a mesh cannot hold them
    mesh = meshes.evaluated_mesh(obj, with_modifiers) if freeze else obj.data
    faces = meshes.face_has(obj, mesh, material)
    if not faces.any() or len(mesh.uv_layers) >= _MAX_UV_MAPS:
        return None
    uvs = _smart_project(mesh.copy(), faces, obj.matrix_world.to_scale())
    return Layout(
        obj.name_full, uvs[meshes.corners_of(mesh, faces)].tobytes(), freeze, with_modifiers
    )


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


def _has_instances(obj: Any) -> bool:
    placed = bpy.context.evaluated_depsgraph_get().object_instances
    return obj.type == "MESH" and any(p.is_instance and p.parent.original == obj for p in placed)


def _smart_project(mesh: Any, faces: np.ndarray, scale: Any) -> np.ndarray:
    """Blender's Smart UV Project, in a scene of its own. It uses up the mesh."""
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", positions.ravel())
    positions = (positions - positions.mean(axis=0)) * np.abs(scale)
    # The operator ignores faces below a fixed area, whatever the size of the mesh.
    mesh.vertices.foreach_set("co", (100 * positions / np.abs(positions).max()).ravel())
    for name in [layer.name for layer in mesh.uv_layers]:
        mesh.uv_layers.remove(mesh.uv_layers[name])
    mesh.uv_layers.new()
    for elements in (mesh.vertices, mesh.edges, mesh.polygons):
        for flag in ("hide", "select"):
            elements.foreach_set(flag, np.zeros(len(elements), bool))
    for face in np.flatnonzero(faces):
        mesh.polygons[face].select = True

    window, home = bpy.context.window, bpy.context.scene
    window.scene = scene = bpy.data.scenes.new("Unwrap")
    scene.tool_settings.mesh_select_mode = (False, False, True)
    obj = bpy.data.objects.new("Unwrap", mesh)
    scene.collection.objects.link(obj)
    obj.shape_key_clear()
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.uv.smart_project(
        angle_limit=math.radians(60), island_margin=_ISLAND_MARGIN, correct_aspect=False
    )
    bpy.ops.object.mode_set(mode="OBJECT")
    uvs = meshes.read_uvs(mesh.uv_layers[0])
    window.scene = home
    bpy.data.batch_remove([obj, mesh, scene])
    return uvs
