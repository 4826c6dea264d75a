"""How strongly Cycles lets a lamp shine."""

import math
from typing import Any

import bpy
import numpy as np

from ...nodes.color_spaces import in_rec709
from ..scene.inventory import Lamp


def read_lamp(light: Any, matrix: Any) -> Lamp:
    """`matrix` is its object's. Nodes count as far as they are one constant Emission."""
    color = np.array(light.color) * (light.temperature_color if light.use_temperature else 1)
    color *= light.energy * 2**light.exposure
    if not light.normalize:
        color *= light.area(matrix_world=np.transpose(matrix).tolist())
    output = light.node_tree and light.node_tree.get_output_node("CYCLES")
    links = output.inputs["Surface"].links if output and _uses_nodes(light) else ()
    is_plain = not links
    if links and (node := links[0].from_node).type == "EMISSION":
        tint, strength = node.inputs["Color"], node.inputs["Strength"]
        if is_plain := not (tint.is_linked or strength.is_linked):
            color *= np.multiply(tint.default_value[:3], strength.default_value)
    spread = {"SUN": 1, "AREA": math.pi}.get(light.type, 4 * math.pi)
    return Lamp(light.type, tuple(np.maximum(in_rec709(color), 0) / spread), is_plain)


def _uses_nodes(light: Any) -> bool:
    return bpy.app.version >= (5, 1) or light.use_nodes  # Since then, all lamps do.
