"""Why an input that comes from an image is not in the file as Cycles reads it."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ...gltf.properties import PROPERTIES, Property
from ...gltf.textures import Transform
from ...probe.material.closure import socket_for
from ...probe.material.tree import Input, Node, upstream, upstream_nodes
from ..compare.faults import Fault
from ..measure.scene import Measured
from .codes import Cause
from .compression import copy_cause, rounded_uvs

# A node at these settings changes nothing, so skipping it is not the fault.
_NEUTRAL: dict[str, dict[int, float]] = {
    "BrightContrast": {1: 0, 2: 0},
    "Gamma": {1: 1},
    "HueSaturation": {0: 0.5, 1: 1, 2: 1},
    "MapRange": {1: 0, 2: 1, 3: 0, 4: 1},
}
_FADERS = {"HueSaturation": 3, "Invert": 0, "Mix": 0, "MixRGB": 0, "RGBCurve": 0}
_LEAVES = ("TexImage", "Value", "RGB", "VertexColor", "Attribute")


def image_cause(
    fault: Fault, socket: Input, part: Measured, blamed: Collection[Node] = ()
) -> Cause | None:
    """None if no image feeds the input. Nodes that lead to or from the `blamed` are left out."""
    behind = {*blamed, *upstream_nodes(*(own for node in blamed for own in node.inputs))}
    chain = [
        node
        for node in upstream_nodes(socket, past_images=False)
        if node not in behind and set(blamed).isdisjoint(upstream_nodes(*node.inputs))
    ]
    texture = next((node for node in chain if node.kind == "TexImage"), None)
    if texture is None:
        return None
    name, material = texture.title, part.surface.material
    steps = [node for node in chain if node.kind not in _LEAVES and not _is_neutral(node)]
    if fault.input == "Specular IOR Level":
        message = f"the exporter takes the alpha of {name}, if it has any, and does not double it."
        return Cause("TEXTURE_CHANGED", texture, message)
    if fault.field not in material.textures or fault.input.endswith(("Strength", "Sheen Weight")):
        return Cause("TEXTURE_DROPPED", texture, f"the exporter leaves {name} out.")
    if skipped := next((node for node in steps if not _is_understood(node)), None):
        message = f"the exporter skips {skipped.title} and writes the image behind it."
        return Cause("NODE_SKIPPED", skipped, message)
    row = PROPERTIES[fault.field]
    if cause := _misplacing(texture, steps) or _sharing(texture, socket, row):
        return cause
    held = material.textures[fault.field]
    if cause := rounded_uvs(held, texture, part):
        return cause
    if _has_wrong_uvs(texture, fault, part):
        message = f"some faces are exported with other UVs than {name} is read by in Blender."
        return Cause("WRONG_UVS", texture, message)
    misread = _misreading(texture, row, fault)
    if texture.settings["extension"] == "CLIP" and not (misread and misread.code == "COLOR_SPACE"):
        message = f"{name} is set to Clip, which is exported as Extend and smears the image's edge."
        return Cause("TEXTURE_COORDINATES", texture, message)
    if cause := misread or copy_cause(fault.field, texture, part):
        return cause
    for step in steps:
        if step.kind != "SeparateColor" and (step.kind != "NormalMap" or _setting(step, 0) is None):
            message = f"the exporter does not apply {step.title} as Cycles does."
            return Cause("NODE_SKIPPED", step, message)
    message = f"the file's texture does not give the values that {name} does."
    return Cause("TEXTURE_CHANGED", texture, message)


def _misplacing(texture: Node, steps: list[Node]) -> Cause | None:
    name, projection = texture.title, texture.settings["projection"]
    if projection != "FLAT":
        message = f"{name} uses {projection.title()} projection, and glTF has only UV maps."
        return Cause("TEXTURE_COORDINATES", texture, message)
    if culprit := _misplacer(texture):
        message = f"{culprit.title} places the image in a way that glTF cannot."
        return Cause("TEXTURE_COORDINATES", culprit, message)
    for step in steps:
        if step.kind == "NormalMap" and step.settings["uv_map"] != _uv_map(texture):
            message = f"{step.title} takes its tangents from another UV map than {name} uses."
            return Cause("TEXTURE_COORDINATES", step, message)
    return None


def _sharing(texture: Node, socket: Input, row: Property) -> Cause | None:
    """Inputs that glTF packs into one texture have one mapping between them."""
    fields = (other.field for other in PROPERTIES.values() if other.texture == row.texture)
    names = {socket_for(field, socket.node.kind) for field in fields} - {socket.name}
    for other in (other for other in socket.node.inputs if other.name in names):
        images = (n for n in upstream_nodes(other, past_images=False) if n.kind == "TexImage")
        if any(_placement(image) != _placement(texture) for image in images):
            message = f"{texture.title} must share one texture and mapping with {other.name}."
            return Cause("TEXTURE_COORDINATES", texture, message)
    return None


def _placement(texture: Node) -> tuple[Any, ...]:
    mappings = (node for node in upstream_nodes(texture.input("Vector")) if node.kind == "Mapping")
    return _uv_map(texture), *(own.constant for node in mappings for own in node.inputs)


def _has_wrong_uvs(texture: Node, fault: Fault, part: Measured) -> bool:
    """Known only for an image that is read straight from the UV map for rendering."""
    sample, held = part.sample, part.surface.material.textures[fault.field]
    is_plain = _placement(texture) == ("",) and held.transform == Transform()
    if sample.uv is None or not is_plain or not texture.image:
        return False
    uv = sample.points.uv(held.tex_coord)
    if texture.image.source == "TILED":  # each tile's faces are moved into the unit square together
        return bool(np.abs(uv - 0.5).max() > 0.501 or np.ptp(uv - sample.uv, axis=1).max() > 1e-3)
    texels = (uv - sample.uv) * np.array(held.size)[:, None]
    return held.size == texture.image.size and bool(np.abs(texels).max() > 0.5)


def _misreading(texture: Node, row: Property, fault: Fault) -> Cause | None:
    """Why glTF gets other values than Cycles from the very same pixels."""
    image, name = texture.image, texture.title
    color, alpha = (output in texture.linked_outputs for output in ("Color", "Alpha"))
    if image is None or not color:
        return None
    if row.channels == "A":
        return Cause("TEXTURE_CHANGED", texture, f"the file takes the alpha of {name} instead.")
    space = image.color_space
    if not image.is_decoded_as_in_gltf(row.is_color):
        reading = "sRGB" if row.is_color else "plain numbers"
        return Cause("COLOR_SPACE", texture, f"{name} is {space}, and glTF reads it as {reading}.")
    if (
        row.is_color
        and not alpha
        and image.alpha_mode == "STRAIGHT"
        and image.has_alpha
        and _is_darker(fault)
    ):
        return Cause("IMAGE_ALPHA", texture, f"Cycles darkens {name} by its alpha; glTF does not.")
    return None


def _uv_map(texture: Node) -> str:
    nodes = upstream_nodes(texture.input("Vector"))
    return next((node.settings["uv_map"] for node in nodes if node.kind == "UVMap"), "")


def _is_darker(fault: Fault) -> bool:
    """Whether Blender's colour is nowhere much brighter than the file's."""
    if fault.wanted is None or fault.held is None:
        return False
    excess = fault.held - fault.wanted
    return bool(excess.sum() > 0.9 * np.abs(excess).sum())


def _setting(node: Node, index: int) -> Any:
    return next((socket.constant for socket in node.inputs if socket.index == index), None)


def _is_neutral(node: Node) -> bool:
    if node.kind == "ValToRGB":
        stops = [stop[:4] for stop in node.settings["stops"]]
        return node.settings["interpolation"] == "LINEAR" and stops == [(0,) * 4, (1,) * 4]
    if node.kind in _FADERS and _setting(node, _FADERS[node.kind]) == 0:
        return True
    values = _NEUTRAL.get(node.kind)
    return values is not None and all(_setting(node, i) == value for i, value in values.items())


def _is_understood(node: Node) -> bool:
    """Whether the exporter has a use for such a node: as a factor, a channel or a normal map."""
    if node.multiplies:
        operands = [socket.source for socket in node.inputs if socket.source]
        return sum(o.node.kind not in ("Value", "RGB", "VertexColor") for o in operands) < 2
    if node.kind == "SeparateColor":
        return node.settings["mode"] == "RGB"
    return node.kind == "NormalMap"


def _misplacer(texture: Node) -> Node | None:
    """The node that gives an image other coordinates than one transform of a UV map."""
    mappings = 0
    for output in upstream(texture.input("Vector")):
        node = output.node
        if node.kind == "Mapping":
            mappings += 1
            is_driven = any(socket.constant is None for socket in node.inputs[1:])
            if mappings > 1 or is_driven or any(node.input("Rotation").constant[:2]):
                return node
        elif output.name != "UV":
            return node
    return None
