"""Explains a measured fault by reading the node tree. It never decides whether there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES, Property
from ...probe.closure import GLTF_PBR, PRINCIPLED
from ...probe.shader import Leaf, ShaderGraph
from ...probe.traits import depends_on_view, varies_over_surface
from ...probe.tree import Input, Node, upstream, upstream_nodes
from ..compare.faults import Fault, FaultKind
from ..match.surfaces import Surface
from .meaning import other_meaning, other_primaries

# A node at these settings changes nothing, so skipping it is not the fault.
_NEUTRAL: dict[str, dict[int, float]] = {
    "BrightContrast": {1: 0, 2: 0},
    "Gamma": {1: 1},
    "HueSaturation": {0: 0.5, 1: 1, 2: 1},
    "MapRange": {1: 0, 2: 1, 3: 0, 4: 1},
}
_FADERS = {"HueSaturation": 3, "Invert": 0, "Mix": 0, "MixRGB": 0, "RGBCurve": 0}
_LEAVES = ("TexImage", "Value", "RGB", "VertexColor", "Attribute")


@dataclass(frozen=True)
class Cause:
    code: str
    node: Node | None
    message: str


def diagnose(fault: Fault, shader: ShaderGraph, surface: Surface) -> Cause:
    leaf = None if fault.leaf is None else shader.leaves[fault.leaf]
    node = leaf.node if leaf else shader.output
    match fault.kind:
        case FaultKind.DISPLACEMENT:
            assert shader.displacement is not None
            node = shader.displacement.node
            return Cause("DISPLACEMENT", node, f"the relief from {node.title} is not exported.")
        case FaultKind.VOLUME:
            return Cause("VOLUME", node, "the inside of the object looks different in the file.")
        case FaultKind.THICKNESS:
            message = "this glass bends light by its thickness, which the file does not match."
            return Cause("THICKNESS", node, message)
        case FaultKind.SUBSURFACE:
            return Cause(
                "SUBSURFACE", node, "light spreads below this surface, and glTF has no such thing."
            )
        case FaultKind.FOREIGN:
            what = "a tint on a metal's edges" if fault.input == "Specular Tint" else "this input"
            return Cause("NO_COUNTERPART", node, f"glTF has no place for {what}, so it is dropped.")
    if leaf is None or node is None or fault.input not in leaf.inputs:
        return _shader_cause(fault, shader, leaf)
    if fault.field in ("base_color", "alpha") and _has_stray_colors(shader, surface):
        return Cause(
            "VERTEX_COLORS", node, "the file tints it by vertex colours that it does not use."
        )
    if message := other_primaries(fault, shader):
        return Cause("WORKING_SPACE", node, message)
    cause = _input_cause(fault, node.input(fault.input), surface.material)
    is_copied = cause.code in ("VALUE_CHANGED", "CONSTANT_NOT_FOLDED", "TEXTURE_CHANGED")
    if is_copied and (message := other_meaning(fault, leaf)):
        return Cause("OTHER_MEANING", node, message)
    return cause


def _has_stray_colors(shader: ShaderGraph, surface: Surface) -> bool:
    primitive = surface.instance.primitive
    if not primitive.has("COLOR_0") or shader.uses("VertexColor", "Attribute"):
        return False
    return bool(primitive.attribute("COLOR_0").min() < 0.95)


def _shader_cause(fault: Fault, shader: ShaderGraph, leaf: Leaf | None) -> Cause:
    if leaf is None:
        message = "no shader reaches the output, so Cycles shows black and the file does not."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    if leaf.node is None:
        message = "the material has no surface nodes, and the file holds a different stand-in."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    name = leaf.node.title
    if fault.kind == FaultKind.EMISSION:
        return Cause(
            "SHADER_NOT_EXPORTED", leaf.node, f"the glow of {name} is not exported as it is."
        )
    if leaf.way and (fault.kind == FaultKind.TRANSPARENCY or len(shader.leaves) > 1):
        joint = leaf.way[0].node
        what = (
            "the transparency" if fault.kind == FaultKind.TRANSPARENCY else "the blend of shaders"
        )
        return Cause("MIXED_SHADERS", joint, f"{what} from {joint.title} is not exported.")
    if leaf.kind in (PRINCIPLED, GLTF_PBR):
        return Cause("SHADER_NOT_EXPORTED", leaf.node, f"the file does not shade as {name} does.")
    return Cause("SHADER_NOT_EXPORTED", leaf.node, f"the exporter does not carry {name} over.")


def _input_cause(fault: Fault, socket: Input, material: Material) -> Cause:
    outputs = list(upstream(socket))
    nodes = list(dict.fromkeys(output.node for output in outputs))
    if not nodes:
        return Cause("VALUE_CHANGED", socket.node, _value_message(fault))
    if seen := next((output.node for output in outputs if depends_on_view(output)), None):
        return Cause("VIEW_DEPENDENT", seen, f"{seen.title} changes with the direction of view.")
    for node in nodes:
        if node.kind == "Bump":
            return Cause("BUMP", node, f"the exporter cannot turn {node.title} into a normal map.")
        if node.kind == "NormalMap" and node.settings["space"] != "TANGENT":
            return Cause("NORMAL_SPACE", node, f"{node.title} is not in tangent space.")

    chain = upstream_nodes(socket, past_images=False)
    images = [node for node in chain if node.kind == "TexImage"]
    if images:
        return _image_cause(fault, chain, images[0], material)
    patterns = [p for p in nodes if p.kind.startswith("Tex") and p.kind != "TexCoord"]
    patterns += [output.node for output in outputs if varies_over_surface(output)]
    if patterns:
        message = f"{patterns[0].title} is not an image, so the file holds {_shown(fault.held)}."
        return Cause("PROCEDURAL", patterns[0], message)
    message = (
        f"{nodes[0].title} gives {_shown(fault.wanted)}, and the file holds {_shown(fault.held)}."
    )
    return Cause("CONSTANT_NOT_FOLDED", nodes[0], message)


def _image_cause(fault: Fault, chain: list[Node], texture: Node, material: Material) -> Cause:
    name = texture.title
    steps = [node for node in chain if node.kind not in _LEAVES and not _is_neutral(node)]
    if fault.input == "Specular IOR Level":
        message = f"the exporter takes the alpha of {name}, if it has any, and does not double it."
        return Cause("TEXTURE_CHANGED", texture, message)
    if fault.field not in material.textures or fault.input.endswith(("Strength", "Sheen Weight")):
        return Cause("TEXTURE_DROPPED", texture, f"the exporter leaves {name} out.")
    if skipped := next((node for node in steps if not _is_understood(node)), None):
        message = f"the exporter skips {skipped.title} and writes the image behind it."
        return Cause("NODE_SKIPPED", skipped, message)
    if culprit := _misplacer(texture):
        message = f"{culprit.title} places the image in a way that glTF cannot."
        return Cause("TEXTURE_COORDINATES", culprit, message)
    row = PROPERTIES[fault.field]
    if cause := _misreading(texture, row, fault):
        return cause

    image = texture.image
    if (
        material.textures[fault.field].is_lossy
        and image
        and image.file_format not in ("JPEG", "WEBP")
    ):
        return Cause("LOSSY_COMPRESSION", texture, f"the export's compression damages {name}.")
    for step in steps:
        if step.kind == "NormalMap" and step.settings["uv_map"] not in ("", _uv_map(texture)):
            message = f"{step.title} takes its tangents from another UV map than {name} uses."
            return Cause("TEXTURE_COORDINATES", step, message)
        if step.kind != "SeparateColor" and (step.kind != "NormalMap" or _setting(step, 0) is None):
            message = f"the exporter does not apply {step.title} as Cycles does."
            return Cause("NODE_SKIPPED", step, message)
    if row.texture == "metallicRoughnessTexture" and texture.input("Vector").source:
        message = f"{name} shares a glTF texture with another input, and loses its own mapping."
        return Cause("TEXTURE_COORDINATES", texture, message)
    message = f"the file's texture does not give the values that {name} does."
    return Cause("TEXTURE_CHANGED", texture, message)


def _misreading(texture: Node, row: Property, fault: Fault) -> Cause | None:
    """Why glTF gets other values than Cycles from the very same pixels."""
    image, name = texture.image, texture.title
    color, alpha = (output in texture.linked_outputs for output in ("Color", "Alpha"))
    if image is None or not color:
        return None
    if row.channels == "A":
        return Cause("TEXTURE_CHANGED", texture, f"the file takes the alpha of {name} instead.")
    space = image.color_space
    if image.encoding not in (("srgb",) if row.is_color else ("data", "linear")):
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
    settings = node.settings
    if "MULTIPLY" in (settings.get("blend_type"), settings.get("operation")):
        operands = [socket.source for socket in node.inputs if socket.source]
        return sum(o.node.kind not in ("Value", "RGB", "VertexColor") for o in operands) < 2
    return node.kind == "NormalMap" or (node.kind == "SeparateColor" and settings["mode"] == "RGB")


def _misplacer(texture: Node) -> Node | None:
    """The node that gives an image other coordinates than one transform of a UV map."""
    if texture.settings["projection"] != "FLAT" or texture.settings["extension"] == "CLIP":
        return texture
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


def _value_message(fault: Fault) -> str:
    if fault.field == "specular":
        return "the exporter dims the reflection at grazing angles too, which Cycles does not."
    if fault.field == "anisotropy_direction":
        return "highlights stretch around the object in Blender, and along its UV map in glTF."
    if fault.field == "iridescence":
        return "the thin film is left out of the file."
    return f"Blender shades with {_shown(fault.wanted)}, and the file holds {_shown(fault.held)}."


def _shown(value: np.ndarray | None) -> str:
    if value is None or np.ptp(value, axis=-1).max() > 1e-3:
        return "other values"
    numbers = [f"{number:.3g}" for number in np.atleast_1d(value[..., 0]).round(4) + 0.0]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"
