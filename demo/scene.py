"""Five balls and a mug on a tiled floor. All but two of them lose their look on export."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blendfile import save_blend
from ..nodes.graph.build import add_node
from ..probe.cycles.portal import new_material
from ..progress import Progress, silent
from . import materials
from .materials import ramp

_RADIUS = 0.5
_BALLS = {
    "Green Marble": materials.marble,
    "Rough Gold": materials.rough_gold,
    "Car Paint": materials.car_paint,
    "Hammered Copper": materials.hammered_copper,
    "Blue Glaze": materials.glaze,
}
_MUG_PROFILE = (
    (0.0, 0.0), (0.33, 0.0), (0.38, 0.02), (0.4, 0.07), (0.4, 0.14), (0.4, 0.7), (0.405, 0.76),
    (0.425, 0.79), (0.415, 0.815), (0.39, 0.81), (0.378, 0.76), (0.375, 0.14), (0.36, 0.06),
    (0.3, 0.04), (0.0, 0.04),
)  # fmt: skip
"""Radius and height, up the outside and down the inside."""


def build(path: Path, progress: Progress = silent) -> None:
    """Saves the scene to `path`. It replaces the open file, so it runs in the worker."""
    progress(0.0, "Building the scene")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    for place, (name, shader) in enumerate(_BALLS.items(), -(len(_BALLS) // 2)):
        bpy.ops.mesh.primitive_uv_sphere_add(
            segments=48, ring_count=24, radius=_RADIUS, location=(1.15 * place, 0, _RADIUS)
        )
        bpy.context.object.data.shade_smooth()
        _dress(bpy.context.object, name, shader)
    bpy.ops.mesh.primitive_plane_add(location=(0, -0.5, 0))
    bpy.context.object.data.transform(Matrix.Diagonal((3.2, 1.5, 1, 1)))
    _dress(bpy.context.object, "Floor Tiles", materials.floor_tiles)
    _dress(_mug(scene), "Enamel Mug", materials.chipped_enamel)

    _add_camera_and_sun(scene)
    scene.world = _sky()
    scene.render.engine, scene.cycles.samples = "CYCLES", 64
    scene.render.resolution_x, scene.render.resolution_y = 1200, 480
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    save_blend(path, compress=True)


def _mug(scene: Any) -> Any:
    """It has no UVs."""
    radius, height = np.array(_MUG_PROFILE).T
    turn = np.linspace(0, math.tau, 48, endpoint=False)[:, None]
    body = np.dstack(np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), height))
    arc, ring = np.linspace(-math.pi / 2, math.pi / 2, 17), -turn[::4]
    reach = 0.22 + 0.022 * np.cos(ring)
    handle = np.broadcast_arrays(
        0.395 + reach * np.cos(arc), 0.04 * np.sin(ring), 0.42 + reach * np.sin(arc)
    )

    shape = bmesh.new()
    for grid in (body, np.dstack(handle)):
        rows = [[shape.verts.new(place) for place in row] for row in grid]
        for row, following in zip(rows, rows[1:] + rows[:1], strict=True):
            for i in range(len(row) - 1):
                shape.faces.new((row[i], following[i], following[i + 1], row[i + 1])).smooth = True
    bmesh.ops.remove_doubles(shape, verts=shape.verts, dist=1e-5)
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    mug = bpy.data.objects.new("Mug", bpy.data.meshes.new("Mug"))
    shape.to_mesh(mug.data)
    shape.free()
    mug.location = (-0.6, -1.3, 0.001)
    scene.collection.objects.link(mug)
    return mug


def _dress(obj: Any, name: str, inputs: Callable[[Any], dict[str, Any]]) -> None:
    obj.name = obj.data.name = name
    material = new_material(name)
    tree = material.node_tree
    output = tree.get_output_node("ALL")
    surface = add_node(tree, "BsdfPrincipled", inputs(tree))
    tree.links.new(surface.outputs[0], output.inputs["Surface"])
    _line_up(output)
    obj.data.materials.append(material)


def _line_up(node: Any, right: float = 500) -> None:
    """Lays out a chain of nodes from its end."""
    node.location = right - node.width, 300
    for socket in node.inputs:
        for link in socket.links:
            _line_up(link.from_node, node.location.x - 50)


def _add_camera_and_sun(scene: Any) -> None:
    camera, sun = bpy.data.cameras.new("Camera"), bpy.data.lights.new("Sun", "SUN")
    camera.lens, sun.energy, sun.angle = 55, 2.5, math.radians(3)
    target = Vector((0, 0, 0.35))
    for data, place in ((camera, Vector((0, -10.5, 3.2))), (sun, Vector((-3, -4, 5)))):
        obj = bpy.data.objects.new(data.name, data)
        obj.location = place
        obj.rotation_euler = (place - target).to_track_quat("Z", "Y").to_euler()
        scene.collection.objects.link(obj)
    scene.camera = scene.objects[camera.name]


def _sky() -> Any:
    world = bpy.data.worlds.new("Sky")
    if world.node_tree is None:
        world.use_nodes = True
    tree = world.node_tree
    tree.nodes.clear()
    direction = add_node(tree, "SeparateXYZ", {0: add_node(tree, "TexCoord").outputs["Generated"]})
    height = add_node(tree, "MapRange", {0: direction.outputs["Z"], 1: -1})
    ground = {0.0: (0.1, 0.1, 0.11), 0.48: (0.32, 0.31, 0.31)}
    air = {0.51: (0.95, 0.88, 0.78), 0.65: (0.45, 0.58, 0.8), 1.0: (0.15, 0.28, 0.6)}
    background = add_node(
        tree, "Background", {"Color": ramp(tree, height.outputs[0], ground | air)}
    )
    _line_up(add_node(tree, "OutputWorld", {"Surface": background.outputs[0]}))
    return world
