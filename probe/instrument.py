"""Rewires a material so that a render returns the values of its sockets. This is not undone."""

from typing import Any

import bpy

from ..nodes.graph.links import Port, by_identifier, live_link, own_tree, unlink
from .shader import TEST_NORMAL, Shader, Tap, TestNormal

OBJECT_NUMBER = "gltf_brdf_probe"
"""The custom property by which a hit names its object."""

WITNESS_AOVS = {"probe_who": "COLOR", "probe_where": "COLOR", "probe_uv": "VALUE"}
"""(material, object, instancer); (two barycentric weights, ray length); and UV · `UV_KEY`. The
material's number is negative on a back face."""

UV_KEY = (1.0, 0.618, 0.0)

_MAX_SAMPLES = 128  # of the Ambient Occlusion and Bevel nodes, which are noisy


def tap_aovs(shader: Shader) -> list[tuple[str, str]]:
    """The name and type of each tap's AOV. All materials share the names."""
    kinds = ["VALUE" if _is_scalar(tap) else "COLOR" for tap in shader.taps]
    return [(f"probe_{kind}_{kinds[:i].count(kind)}", kind) for i, kind in enumerate(kinds)]


def _is_scalar(tap: Tap) -> bool:
    return isinstance(tap, Port) and tap.socket.type in ("VALUE", "INT", "BOOLEAN")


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


def instrument(shader: Shader, number: int, witness: Any) -> None:
    """Hangs an AOV on every tap and puts the witness in place of the surface.

    With its own shaders gone, no transparency, emission or volume can disturb the render.
    """
    material = shader.material
    for output in shader.sources:
        if output.socket.node.type in ("AMBIENT_OCCLUSION", "BEVEL"):
            output.socket.node.samples = _MAX_SAMPLES
    if material.displacement_method != "BUMP":
        material.displacement_method = "BUMP"  # the exported surface is not displaced
    if material.node_tree is None or (bpy.app.version < (5, 0) and not material.use_nodes):
        material.use_nodes = True
    root = material.node_tree
    copied: set[Any] = set()

    def own_input(port: Port) -> Any:
        """An AOV in a shared group would fire for all of the group's users."""
        *groups, name = port.place.names
        inputs = own_tree(root, groups, copied).nodes[name].inputs
        return by_identifier(inputs, port.socket.identifier)

    for tap, (name, kind) in zip(shader.taps, tap_aovs(shader), strict=True):
        if isinstance(tap, Port):
            value = live_link(own_input(tap)).from_socket
        elif isinstance(tap, TestNormal):
            node = root.nodes.new("ShaderNodeNormalMap")
            node.uv_map, value = tap.uv_map, node.outputs[0]
            node.inputs["Color"].default_value = [0.5 + 0.5 * x for x in (*TEST_NORMAL, 1)]
        else:
            value = root.nodes.new("ShaderNodeNewGeometry").outputs[tap]
        tree = value.id_data
        aov = tree.nodes.new("ShaderNodeOutputAOV")
        aov.aov_name = name
        tree.links.new(value, aov.inputs[kind.title()])

    if shader.output:
        output = own_input(shader.output.input("Surface")).node
    else:
        output = root.get_output_node("CYCLES")
        output = output or root.nodes.new("ShaderNodeOutputMaterial")
    tree = output.id_data
    group = tree.nodes.new("ShaderNodeGroup")
    group.node_tree = witness
    group.inputs[0].default_value = number
    tree.links.new(group.outputs[0], output.inputs["Surface"])
    unlink(output.inputs["Volume"])
