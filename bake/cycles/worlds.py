"""A panorama as a Blender world."""

from typing import Any

import bpy
import numpy as np

from ...nodes.color_spaces import in_working_space
from ...nodes.graph.build import add_node
from .render import float_image


def world_of(panorama: np.ndarray, backdrop: float | None = None) -> Any:
    """The camera sees the grey `backdrop` in place of the panorama, if there is one."""
    world = bpy.data.worlds.new("Panorama")
    if world.node_tree is None:
        world.use_nodes = True
    tree = world.node_tree
    tree.nodes.clear()
    color = add_node(tree, "TexEnvironment", image=float_image(in_working_space(panorama))).outputs[
        0
    ]
    if backdrop is not None:
        is_camera = add_node(tree, "LightPath").outputs["Is Camera Ray"]
        color = add_node(tree, "MixRGB", {0: is_camera, 1: color, 2: backdrop}).outputs[0]
    add_node(tree, "OutputWorld", {0: add_node(tree, "Background", {0: color}).outputs[0]})
    return world
