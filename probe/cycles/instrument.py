"""Rewires a material so that a render returns the values of its sockets. This is not undone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...nodes.graph.build import add_node, set_input
from ...nodes.graph.links import live_link, own_tree, unlink
from ..material.leaves import TEST_NORMAL, Tap, TestNormal, TestUVs
from ..material.shader import ShaderGraph
from ..material.traits import is_distance
from ..material.tree import Input, Node

OBJECT_NUMBER = "gltf_brdf_probe"
"""The custom property by which a hit names its object."""

WITNESS_AOVS = {"probe_who": "COLOR", "probe_where": "COLOR", "probe_uv": "COLOR"}
"""(material, object, instancer); (two barycentric weights, ray length); and UV. The
material's number is negative on a back face."""

_MAX_SAMPLES = 128  # of the Ambient Occlusion and Bevel nodes, which are noisy


Aov = tuple[str, str]
"""Its name and its type."""

_SOCKET_TYPES = {"VALUE": "NodeSocketFloat", "COLOR": "NodeSocketColor"}


def witness_group(aovs: tuple[Aov, ...]) -> Any:
    """A black, opaque shader that reports what was hit and where, and has an input for each AOV.

    Blender looks over every tree in the file after each edit of one. So a link to this group costs
    a third of what a new AOV node does, with its name and its link.
    """
    tree = bpy.data.node_groups.new("Probe witness", "ShaderNodeTree")
    for name, kind in (("Material", "VALUE"), *aovs):
        tree.interface.new_socket(name, in_out="INPUT", socket_type=_SOCKET_TYPES[kind])
    tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")

    def outputs(kind: str, *inputs: Any, **settings: Any) -> Any:
        return add_node(tree, kind, dict(enumerate(inputs)), **settings).outputs

    given, geometry = outputs("NodeGroupInput"), outputs("NewGeometry")
    for aov in aovs:
        _add_aov(aov, given[aov[0]])
    side = outputs("Math", geometry["Backfacing"], -2, 1, operation="MULTIPLY_ADD")[0]
    material = outputs("Math", given[0], side, operation="MULTIPLY")[0]
    numbers = [
        outputs("Attribute", attribute_type=kind, attribute_name=OBJECT_NUMBER)[2]
        for kind in ("OBJECT", "INSTANCER")
    ]
    u, v, _ = outputs("SeparateXYZ", geometry["Parametric"])
    who = outputs("CombineXYZ", material, *numbers)[0]
    where = outputs("CombineXYZ", u, v, outputs("LightPath")["Ray Length"])[0]
    for aov, value in zip(WITNESS_AOVS.items(), (who, where, outputs("UVMap")[0]), strict=True):
        _add_aov(aov, value)
    outputs("NodeGroupOutput", outputs("Holdout")[0])
    return tree


def _add_aov(aov: Aov, value: Any) -> None:
    name, kind = aov
    add_node(value.id_data, "OutputAOV", {kind.title(): value}, aov_name=name)


class Instrumented:
    """A material with the witness in place of its surface, and AOVs on its sockets.

    With its own shaders gone, no transparency, emission or volume can disturb the render.
    """

    def __init__(
        self,
        material: Any,
        shader: ShaderGraph,
        number: int,
        witness: Callable[[tuple[Aov, ...]], Any],
        distance: Any,
    ) -> None:
        self.number = number
        self._aovs: dict[Tap, Aov] = {}
        self._copied: set[Any] = set()
        if material.displacement_method != "BUMP":
            material.displacement_method = "BUMP"  # the exported surface is not displaced
        if material.node_tree is None or not shader.material.use_nodes:
            material.use_nodes = True
        self._root = root = material.node_tree
        for feeder in shader.sources:
            if feeder.node.kind in ("AmbientOcclusion", "Bevel"):
                self._own(feeder.node).samples = _MAX_SAMPLES
            elif is_distance(feeder):
                own = self._own(feeder.node).outputs[feeder.name]
                stand_in = add_node(own.id_data, "Group", node_tree=distance).outputs[0]
                for link in own.links:
                    own.id_data.links.new(stand_in, link.to_socket)

        if shader.output:
            output = self._own(shader.output)
        else:
            output = root.get_output_node("CYCLES") or add_node(root, "OutputMaterial")
        values = {self._new_aov(tap): self._output_for(tap) for tap in shader.taps}
        near = tuple(aov for aov, value in values.items() if value.id_data == output.id_data)
        inputs = {"Material": number} | {aov[0]: values.pop(aov) for aov in near}
        group = add_node(output.id_data, "Group", inputs, node_tree=witness(near))
        for aov, value in values.items():
            _add_aov(aov, value)
        set_input(output.inputs["Surface"], group.outputs[0])
        unlink(output.inputs["Volume"])

    def aov(self, tap: Tap) -> Aov:
        """The one that holds a tap. All materials share the names."""
        if tap not in self._aovs:
            _add_aov(self._new_aov(tap), self._output_for(tap))
        return self._aovs[tap]

    def _new_aov(self, tap: Tap) -> Aov:
        is_scalar = isinstance(tap, Input) and tap.type in ("VALUE", "INT", "BOOLEAN")
        kind = "VALUE" if is_scalar else "COLOR"
        count = sum(kind == other for _, other in self._aovs.values())
        self._aovs[tap] = f"probe_{kind}_{count}", kind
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
        root = self._root
        if isinstance(tap, TestNormal):
            color = {"Color": [0.5 + 0.5 * x for x in TEST_NORMAL]}
            return add_node(root, "NormalMap", color, uv_map=tap.uv_map).outputs[0]
        if isinstance(tap, TestUVs):
            return add_node(root, "UVMap", uv_map=tap.uv_map).outputs[0]
        if isinstance(tap, str):
            return add_node(root, "NewGeometry").outputs[tap]
        if tap.has_default_coordinates:
            name = "UV" if tap.node.kind == "TexImage" else "Generated"
            return add_node(root, "TexCoord").outputs[name]
        return live_link(self._own(tap.node).inputs[tap.index]).from_socket

    def _own(self, node: Node) -> Any:
        """Blender's node, in groups of its own: an AOV in a shared one would fire for all users."""
        *groups, name = node.path
        return own_tree(self._root, groups, self._copied).nodes[name]
