"""The demo's scene, built in code: five balls, three of which lose their look on export."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .outputs import staged
from .probe.portal import new_material
from .progress import Progress, silent

_RADIUS = 0.5
_IMAGE_SIZE = 256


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
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, -0.06), scale=(3.1, 0.9, 0.06))
    _dress(bpy.context.object, "Plinth", _plinth)

    _add_camera_and_sun(scene)
    scene.world = _sky()
    scene.render.engine, scene.cycles.samples = "CYCLES", 64
    scene.render.resolution_x, scene.render.resolution_y = 1200, 480
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    with staged(path.parent) as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / path.name), copy=True, compress=True)


def _node(tree: Any, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> Any:
    """Each input is given a value or an output socket."""
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[name])
        else:
            node.inputs[name].default_value = value
    return node


def _ramp(tree: Any, factor: Any, stops: Mapping[float, tuple[float, float, float]]) -> Any:
    node = _node(tree, "ValToRGB", {0: factor})
    elements = node.color_ramp.elements
    elements.remove(elements[1])
    for index, (position, color) in enumerate(stops.items()):
        element = elements.new(position) if index else elements[0]
        element.position, element.color = position, (*color, 1)
    return node.outputs["Color"]


def _car_paint(tree: Any) -> dict[str, Any]:
    """Survives: glTF has a clearcoat."""
    base = {"Base Color": (0.55, 0.015, 0.02, 1), "Metallic": 0.5, "Roughness": 0.4}
    return base | {"Coat Weight": 1, "Coat Roughness": 0.08}


def _rough_gold(tree: Any) -> dict[str, Any]:
    """Survives, with the model gap of a rough metal."""
    return {"Base Color": (0.95, 0.66, 0.26, 1), "Metallic": 1, "Roughness": 0.5}


def _marble(tree: Any) -> dict[str, Any]:
    """A procedural colour, which turns white."""
    settings = {"Scale": 1.3, "Distortion": 9, "Detail": 2, "Detail Scale": 1.6}
    place = _node(tree, "TexCoord").outputs["Object"]
    veins = _node(tree, "TexWave", {"Vector": place, **settings}, bands_direction="DIAGONAL")
    greens = {0.0: (0.004, 0.05, 0.035), 0.7: (0.02, 0.26, 0.16), 1.0: (0.45, 0.7, 0.55)}
    return {"Base Color": _ramp(tree, veins.outputs[1], greens), "Roughness": 0.2}


def _glaze(tree: Any) -> dict[str, Any]:
    """A grey image coloured by a ramp, which the exporter skips."""
    v, u = (np.mgrid[:_IMAGE_SIZE, :_IMAGE_SIZE] + 0.5) * (2 * math.pi / _IMAGE_SIZE)
    pixels = np.ones((_IMAGE_SIZE, _IMAGE_SIZE, 4), np.float32)
    pixels[..., :3] = 0.5 + 0.45 * np.sin(7 * v + 1.6 * np.sin(7 * u) * np.sin(v / 2))[..., None]
    image = bpy.data.images.new("Waves", _IMAGE_SIZE, _IMAGE_SIZE)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    waves = _node(tree, "TexImage", image=image).outputs["Color"]
    blues = {0.0: (0.01, 0.04, 0.3), 0.45: (0.04, 0.25, 0.7), 0.9: (0.8, 0.82, 0.8)}
    return {"Base Color": _ramp(tree, waves, blues), "Roughness": 0.25}


def _hammered_copper(tree: Any) -> dict[str, Any]:
    """A bump map, which glTF lacks."""
    place = _node(tree, "TexCoord").outputs["Object"]
    dents = _node(tree, "TexVoronoi", {"Vector": place, "Scale": 6}, feature="SMOOTH_F1")
    dents.inputs["Smoothness"].default_value = 0.4
    bowls = _node(tree, "Math", {0: dents.outputs["Distance"], 1: 2}, operation="POWER")
    bump = _node(tree, "Bump", {"Height": bowls.outputs[0], "Distance": 0.035})
    copper = {"Base Color": (0.93, 0.45, 0.3, 1), "Metallic": 1, "Roughness": 0.3}
    return copper | {"Normal": bump.outputs[0]}


def _plinth(tree: Any) -> dict[str, Any]:
    return {"Base Color": (0.09, 0.095, 0.11, 1), "Roughness": 0.55}


_BALLS = {
    "Green Marble": _marble,
    "Rough Gold": _rough_gold,
    "Car Paint": _car_paint,
    "Hammered Copper": _hammered_copper,
    "Blue Glaze": _glaze,
}


def _dress(obj: Any, name: str, inputs: Callable[[Any], dict[str, Any]]) -> None:
    obj.name = obj.data.name = name
    material = new_material(name)
    tree = material.node_tree
    output = tree.get_output_node("ALL")
    surface = _node(tree, "BsdfPrincipled", inputs(tree))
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
    direction = _node(tree, "SeparateXYZ", {0: _node(tree, "TexCoord").outputs["Generated"]})
    height = _node(tree, "MapRange", {0: direction.outputs["Z"], 1: -1})
    ground = {0.0: (0.1, 0.1, 0.11), 0.48: (0.32, 0.31, 0.31)}
    air = {0.51: (0.95, 0.88, 0.78), 0.65: (0.45, 0.58, 0.8), 1.0: (0.15, 0.28, 0.6)}
    background = _node(tree, "Background", {"Color": _ramp(tree, height.outputs[0], ground | air)})
    _line_up(_node(tree, "OutputWorld", {"Surface": background.outputs[0]}))
    return world
