"""Which nodes have a part in a field. This only says what to try: measurement decides."""

from collections.abc import Iterable

from ...gltf.properties import PROPERTIES
from ...probe.material.closure import GLTF_PBR, NORMAL_INPUTS, PRINCIPLED
from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import varies_over_surface
from ...probe.material.tree import Input, Node, Output, upstream

_FURTHER_SOCKETS = {
    "base_color": ("Coat Tint", "Color"),
    "emissive_color": ("Emission Strength", "Emissive Strength", "Color", "Strength"),
    "sheen_color": ("Sheen Weight", "Sheen Roughness"),
    "specular_color": ("IOR", "Specular IOR Level", "Coat Tint"),
    "roughness": ("Anisotropic",),
}

_EVEN_OVER_A_SURFACE = ("Bump", "Displacement", "NormalMap", "ObjectInfo", "Tangent", "TexImage")


def feeding(shader: ShaderGraph, fields: Iterable[str]) -> list[Output]:
    """The outputs that these fields depend on, short of what places their images."""
    inputs = [i for field in fields for i in shader.computed_inputs if _feeds(shader, i, field)]
    return list(upstream(*inputs, past_images=False))


def _feeds(shader: ShaderGraph, socket: Input, field: str) -> bool:
    row = PROPERTIES[field]
    if socket.node.kind == "OutputMaterial":
        return row.is_normal
    bodies = [leaf for leaf in shader.leaves if leaf.inputs.keys() & NORMAL_INPUTS]
    if socket.node.kind == "MixShader":
        return len(bodies) > 1 or field in ("alpha", "emissive_color")
    if (socket.node.kind, socket.name, field) == (PRINCIPLED, "Roughness", "anisotropy"):
        return socket.node.input("Anisotropic").constant != 0
    if socket.node.kind in (PRINCIPLED, GLTF_PBR):
        return socket.name in (row.label, row.principled, *_FURTHER_SOCKETS.get(field, ()))
    if socket.node.kind == "Emission":
        return field in ("emissive_color", "base_color")
    return row.is_normal == (socket.name in NORMAL_INPUTS)


def lookups(outputs: Iterable[Output]) -> list[Node]:
    """The image nodes among them that show one whole image."""
    nodes = dict.fromkeys(output.node for output in outputs if output.node.kind == "TexImage")
    return [
        node for node in nodes if node.image and node.image.source != "TILED" and node.image.size[0]
    ]


def has_bump(outputs: Iterable[Output]) -> bool:
    return any(output.node.kind in ("Bump", "Displacement") for output in outputs)


def patterns(outputs: Iterable[Output]) -> set[str]:
    """The kinds of node, other than images, that make them vary over one surface."""
    nodes = (output.node for output in outputs if varies_over_surface(output))
    return {
        node.kind
        for node in nodes
        if node.kind not in _EVEN_OVER_A_SURFACE
        if node.settings.get("attribute_type", "GEOMETRY") == "GEOMETRY"
    }
