"""A panorama as a Blender world."""

from typing import Any

import bpy
import numpy as np

from ...nodes.color_spaces import in_working_space
from ...nodes.graph.build import add_node
from .render import float_image


def world_of(panorama: np.ndarray, depth: int | None = None, stand_in: float = 0.0) -> Any:
    """Rays that have bounced `depth` times see the grey `stand_in` in place of the panorama."""
    world = bpy.data.worlds.new("Panorama")
    if world.node_tree is None:
        world.use_nodes = True
    tree = world.node_tree
    tree.nodes.clear()
    color = add_node(tree, "TexEnvironment", image=float_image(in_working_space(panorama))).outputs[
        0
    ]
    if depth is not None:
        path = add_node(tree, "LightPath").outputs
        # Cycles also reads a world at depth 0 to find its bright parts, but not by a camera ray.
        inputs = {0: path["Ray Depth"], 1: depth, 2: 0.5}
        swap = add_node(tree, "Math", inputs, operation="COMPARE") if depth else None
        share = swap.outputs[0] if swap else path["Is Camera Ray"]
        color = add_node(tree, "MixRGB", {0: share, 1: color, 2: stand_in}).outputs[0]
    add_node(tree, "OutputWorld", {0: add_node(tree, "Background", {0: color}).outputs[0]})
    return world
