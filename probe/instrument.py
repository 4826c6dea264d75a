"""Rewires a material so that a render returns the values of its sockets. This is not undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..nodes.graph.build import add_node
from ..nodes.graph.links import live_link, own_tree, unlink
from .shader import TEST_NORMAL, ShaderGraph, Tap, TestNormal
from .tree import Input, Node

OBJECT_NUMBER = "gltf_brdf_probe"
"""The custom property by which a hit names its object."""

WITNESS_AOVS = {"probe_who": "COLOR", "probe_where": "COLOR", "probe_uv": "VALUE"}
"""(material, object, instancer); (two barycentric weights, ray length); and UV · `UV_KEY`. The
material's number is negative on a back face."""

UV_KEY = (1.0, 0.618, 0.0)

_MAX_SAMPLES = 128  # of the Ambient Occlusion and Bevel nodes, which are noisy


def witness_group() -> Any:
    """A black, opaque shader that reports what was hit, and where."""
    tree = bpy.data.node_groups.new("Probe witness", "ShaderNodeTree")
    tree.interface.new_socket("Material", in_out="INPUT", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")

    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        new = tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(new, name, value)
        for socket, value in zip(new.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return new.outputs

    geometry = node("ShaderNodeNewGeometry")
    side = node("ShaderNodeMath", geometry["Backfacing"], -2, 1, operation="MULTIPLY_ADD")
    material = node("ShaderNodeMath", node("NodeGroupInput")[0], side[0], operation="MULTIPLY")
    numbers = [
        node("ShaderNodeAttribute", attribute_type=kind, attribute_name=OBJECT_NUMBER)[2]
        for kind in ("OBJECT", "INSTANCER")
    ]
    u, v, _ = node("ShaderNodeSeparateXYZ", geometry["Parametric"])
    length = node("ShaderNodeLightPath")["Ray Length"]
    uv = node("ShaderNodeUVMap")[0]
    key = node("ShaderNodeVectorMath", uv, UV_KEY, operation="DOT_PRODUCT")["Value"]
    node("ShaderNodeOutputAOV", (0, 0, 0, 1), key, aov_name="probe_uv")
    for name, parts in (("probe_who", (material[0], *numbers)), ("probe_where", (u, v, length))):
        node("ShaderNodeOutputAOV", node("ShaderNodeCombineXYZ", *parts)[0], aov_name=name)
    node("NodeGroupOutput", node("ShaderNodeHoldout")[0])
    return tree


class Instrumented:
    """A material with the witness in place of its surface, and AOVs on its sockets.

    With its own shaders gone, no transparency, emission or volume can disturb the render.
    """

    def __init__(self, material: Any, shader: ShaderGraph, number: int, witness: Any) -> None:
        self.number = number
        self._aovs: dict[Tap, tuple[str, str]] = {}
        self._copied: set[Any] = set()
        if material.displacement_method != "BUMP":
            material.displacement_method = "BUMP"  # the exported surface is not displaced
        if material.node_tree is None or not shader.material.use_nodes:
            material.use_nodes = True
        self._root = root = material.node_tree
        for feeder in shader.sources:
            if feeder.node.kind in ("AmbientOcclusion", "Bevel"):
                self._own(feeder.node).samples = _MAX_SAMPLES
        for tap in shader.taps:
            self.aov(tap)

        if shader.output:
            output = self._own(shader.output)
        else:
            output = root.get_output_node("CYCLES") or root.nodes.new("ShaderNodeOutputMaterial")
        tree = output.id_data
        group = tree.nodes.new("ShaderNodeGroup")
        group.node_tree = witness
        group.inputs[0].default_value = number
        tree.links.new(group.outputs[0], output.inputs["Surface"])
        unlink(output.inputs["Volume"])

    def aov(self, tap: Tap) -> tuple[str, str]:
        """The name and type of the AOV that holds a tap. All materials share the names."""
        if tap not in self._aovs:
            is_scalar = isinstance(tap, Input) and tap.type in ("VALUE", "INT", "BOOLEAN")
            kind = "VALUE" if is_scalar else "COLOR"
            name = f"probe_{kind}_{sum(kind == other for _, other in self._aovs.values())}"
            value = self._output_for(tap)
            aov = value.id_data.nodes.new("ShaderNodeOutputAOV")
            aov.aov_name = name
            value.id_data.links.new(value, aov.inputs[kind.title()])
            self._aovs[tap] = name, kind
        return self._aovs[tap]

    @contextmanager
    def shifted(self, lookup: Node, matrix: np.ndarray) -> Iterator[None]:
        """Adds `matrix` times the direction of view to the coordinates of an image node."""
        socket = self._own(lookup).inputs["Vector"]
        tree, link = socket.id_data, live_link(socket)
        made = [add_node(tree, "NewGeometry"), add_node(tree, "TexCoord")]
        own = link.from_socket if link else None

        def vector_math(operation: str, *inputs: Any) -> Any:
            made.append(add_node(tree, "VectorMath", dict(enumerate(inputs)), operation=operation))
            return made[-1].outputs

        total = own or made[1].outputs["UV"]
        for axis, row in zip(np.eye(3), matrix, strict=True):
            step = vector_math("DOT_PRODUCT", made[0].outputs["Incoming"], row)["Value"]
            total = vector_math("MULTIPLY_ADD", axis, step, total)[0]
        tree.links.new(total, socket)
        try:
            yield
        finally:
            for node in made:
                tree.nodes.remove(node)
            if own:
                tree.links.new(own, socket)

    def _output_for(self, tap: Tap) -> Any:
        nodes = self._root.nodes
        if isinstance(tap, TestNormal):
            node = nodes.new("ShaderNodeNormalMap")
            node.uv_map = tap.uv_map
            node.inputs["Color"].default_value = [0.5 + 0.5 * x for x in (*TEST_NORMAL, 1)]
            return node.outputs[0]
        if isinstance(tap, str):
            return nodes.new("ShaderNodeNewGeometry").outputs[tap]
        if tap.has_default_coordinates:
            name = "UV" if tap.node.kind == "TexImage" else "Generated"
            return nodes.new("ShaderNodeTexCoord").outputs[name]
        return live_link(self._own(tap.node).inputs[tap.index]).from_socket

    def _own(self, node: Node) -> Any:
        """Blender's node, in groups of its own: an AOV in a shared one would fire for all users."""
        *groups, name = node.path
        return own_tree(self._root, groups, self._copied).nodes[name]
