"""The demo's materials. Each takes a node tree, and gives the inputs of its Principled BSDF."""

import math
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..nodes.color_spaces import set_encoding
from ..nodes.graph.build import add_node

_IMAGE_SIZE = 256
_V, _U = (np.mgrid[:_IMAGE_SIZE, :_IMAGE_SIZE] + 0.5) / _IMAGE_SIZE


def _image(name: str, values: np.ndarray, is_data: bool = False) -> Any:
    pixels = np.ones((_IMAGE_SIZE, _IMAGE_SIZE, 4), np.float32)
    pixels[..., :3] = np.atleast_3d(values)
    image = bpy.data.images.new(name, _IMAGE_SIZE, _IMAGE_SIZE)
    set_encoding(image, "data" if is_data else "srgb")
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image


def ramp(tree: Any, factor: Any, stops: Mapping[float, tuple[float, float, float]]) -> Any:
    node = add_node(tree, "ValToRGB", {0: factor})
    elements = node.color_ramp.elements
    elements.remove(elements[1])
    for index, (position, color) in enumerate(stops.items()):
        element = elements.new(position) if index else elements[0]
        element.position, element.color = position, (*color, 1)
    return node.outputs["Color"]


def car_paint(tree: Any) -> dict[str, Any]:
    """Survives: glTF has a clearcoat."""
    base = {"Base Color": (0.55, 0.015, 0.02, 1), "Metallic": 0.5, "Roughness": 0.4}
    return base | {"Coat Weight": 1, "Coat Roughness": 0.08}


def rough_gold(tree: Any) -> dict[str, Any]:
    """Survives, with the model gap of a rough metal."""
    return {"Base Color": (0.95, 0.66, 0.26, 1), "Metallic": 1, "Roughness": 0.5}


def marble(tree: Any) -> dict[str, Any]:
    """A procedural colour, which turns white."""
    settings = {"Scale": 1.3, "Distortion": 9, "Detail": 2, "Detail Scale": 1.6}
    place = add_node(tree, "TexCoord").outputs["Object"]
    veins = add_node(tree, "TexWave", {"Vector": place, **settings}, bands_direction="DIAGONAL")
    greens = {0.0: (0.004, 0.05, 0.035), 0.7: (0.02, 0.26, 0.16), 1.0: (0.45, 0.7, 0.55)}
    return {"Base Color": ramp(tree, veins.outputs[1], greens), "Roughness": 0.2}


def glaze(tree: Any) -> dict[str, Any]:
    """A grey image coloured by a ramp, which the exporter skips."""
    u, v = math.tau * _U, math.tau * _V
    image = _image("Waves", 0.5 + 0.45 * np.sin(7 * v + 1.6 * np.sin(7 * u) * np.sin(v / 2)))
    waves = add_node(tree, "TexImage", image=image).outputs["Color"]
    blues = {0.0: (0.01, 0.04, 0.3), 0.45: (0.04, 0.25, 0.7), 0.9: (0.8, 0.82, 0.8)}
    return {"Base Color": ramp(tree, waves, blues), "Roughness": 0.25}


def hammered_copper(tree: Any) -> dict[str, Any]:
    """A bump map, which glTF lacks."""
    place = add_node(tree, "TexCoord").outputs["Object"]
    dents = add_node(tree, "TexVoronoi", {"Vector": place, "Scale": 6}, feature="SMOOTH_F1")
    dents.inputs["Smoothness"].default_value = 0.4
    bowls = add_node(tree, "Math", {0: dents.outputs["Distance"], 1: 2}, operation="POWER")
    bump = add_node(tree, "Bump", {"Height": bowls.outputs[0], "Distance": 0.035})
    copper = {"Base Color": (0.93, 0.45, 0.3, 1), "Metallic": 1, "Roughness": 0.3}
    return copper | {"Normal": bump.outputs[0]}


def floor_tiles(tree: Any) -> dict[str, Any]:
    """Images that are laid out in the world, with a bump and under broad stains. Fix keeps them."""
    joints = [np.minimum(2 * t % 1, 1 - 2 * t % 1) for t in (_U, _V)]
    slab = np.sin((25 * np.minimum(*joints) - 0.3).clip(0, 1) * math.pi / 2)[..., None]
    is_dark = ((np.floor(2 * _U) + np.floor(2 * _V)) % 2)[..., None]
    glaze = np.where(is_dark, (0.62, 0.36, 0.26), (0.84, 0.79, 0.7))
    place = add_node(tree, "NewGeometry").outputs["Position"]
    turned = add_node(tree, "Mapping", {0: place, "Rotation": (0, 0, math.pi / 4)}).outputs[0]
    color, height = (
        add_node(tree, "TexImage", {"Vector": turned}, image=image).outputs["Color"]
        for image in (_image("Tiles", 0.3 + slab * (glaze - 0.3)), _image("Joints", slab, True))
    )
    blotches = add_node(tree, "TexNoise", {"Vector": place, "Scale": 0.6, "Detail": 0})
    stains = ramp(tree, blotches.outputs[0], {0.2: (0.5, 0.47, 0.42), 0.8: (1, 1, 1)})
    product = {0: 1, 6: color, 7: stains}
    stained = add_node(tree, "Mix", product, data_type="RGBA", blend_type="MULTIPLY").outputs[2]
    bump = add_node(tree, "Bump", {"Height": height, "Distance": 0.006}).outputs[0]
    return {"Base Color": stained, "Roughness": 0.5, "Normal": bump}


def chipped_enamel(tree: Any) -> dict[str, Any]:
    """Cream with a blue rim, worn through to the steel by a procedural mask."""
    place = add_node(tree, "TexCoord").outputs["Object"]
    height = add_node(tree, "SeparateXYZ", {0: place}).outputs["Z"]
    enamel = ramp(tree, height, {0.73: (0.8, 0.74, 0.58), 0.75: (0.02, 0.06, 0.3)})
    spots = add_node(tree, "TexNoise", {"Vector": place, "Scale": 5, "Detail": 2}).outputs[0]
    chips = add_node(tree, "MapRange", {0: spots, 1: 0.62, 2: 0.66}).outputs[0]
    color = add_node(tree, "Mix", {0: chips, 6: enamel, 7: 0.2}, data_type="RGBA").outputs[2]
    roughness = add_node(tree, "MapRange", {0: chips, 3: 0.25, 4: 0.55}).outputs[0]
    return {"Base Color": color, "Metallic": chips, "Roughness": roughness}
