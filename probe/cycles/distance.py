"""Stands in for the distance from the camera, which the probe's own rays do not have."""

import math
from typing import Any

import bpy

from ...nodes.graph.build import add_node
from ..query import MEAN_VIEW_COSINE

_MIDDLING = 3.0
_DECADES = 5.5  # over the views' cosines, from 0.26 to 1, this spans 2 cm to 200 m


class Distance:
    """A node group that gives each direction of view a distance of its own, or one to all."""

    def __init__(self) -> None:
        self.tree = tree = bpy.data.node_groups.new("Probe distance", "ShaderNodeTree")
        tree.interface.new_socket("Distance", in_out="OUTPUT", socket_type="NodeSocketFloat")

        def math_node(operation: str, *inputs: Any) -> Any:
            return add_node(tree, "Math", dict(enumerate(inputs)), operation=operation)

        geometry = add_node(tree, "NewGeometry").outputs
        sides = {0: geometry["Incoming"], 1: geometry["Normal"]}
        cosine = add_node(tree, "VectorMath", sides, operation="DOT_PRODUCT").outputs["Value"]
        steepness = math_node("SUBTRACT", cosine, MEAN_VIEW_COSINE).outputs[0]
        exponent = math_node("MULTIPLY_ADD", steepness, 0, math.log10(_MIDDLING))
        self._decades = exponent.inputs[1]
        distance = math_node("POWER", 10, exponent.outputs[0]).outputs[0]
        add_node(tree, "NodeGroupOutput", {0: distance})

    def vary(self, varies: bool) -> None:
        self._decades.default_value = _DECADES * varies
