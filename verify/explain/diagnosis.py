"""Explains a measured fault by reading the node tree. It never decides whether there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES, Property
from ...nodes.graph.links import Place, Port, source, upstream
from ...probe.closure import GLTF_PBR, PRINCIPLED
from ...probe.shader import Leaf, Shader
from ...probe.traits import depends_on_view, varies_over_surface
from ..compare.comparison import Fault
from ..match.patches import Patch

# A node at these settings changes nothing, so skipping it is not the fault.
_NEUTRAL: dict[str, dict[int, float]] = {
    "BrightContrast": {1: 0, 2: 0},
    "Gamma": {1: 1},
    "HueSaturation": {0: 0.5, 1: 1, 2: 1},
    "MapRange": {1: 0, 2: 1, 3: 0, 4: 1},
}
_FADERS = {"HueSaturation": 3, "Invert": 0, "Mix": 0, "MixRGB": 0, "RGBCurve": 0}
_LEAVES = ("TexImage", "Value", "RGB", "VertexColor", "Attribute")
_PLAIN_SPACES = ("Non-Color", "Linear Rec.709", "Raw")


@dataclass(frozen=True)
class Cause:
    code: str
    place: Place | None
    message: str


def title(place: Place) -> str:
    return f'"{place.node.label or place.node.name}"'


def diagnose(fault: Fault, shader: Shader, patch: Patch) -> Cause:
    leaf = None if fault.leaf is None else shader.leaves[fault.leaf]
    place = leaf.place if leaf else shader.output
    match fault.kind:
        case "displacement":
            assert shader.displacement is not None
            place = shader.displacement.place
            return Cause("DISPLACEMENT", place, f"the relief from {title(place)} is not exported.")
        case "volume":
            return Cause("VOLUME", place, "the inside of the object looks different in the file.")
        case "subsurface":
            return Cause(
                "SUBSURFACE", place, "light spreads below this surface, and glTF has no such thing."
            )
        case "foreign":
            what = "a tint on a metal's edges" if fault.input == "Specular Tint" else "this input"
            return Cause(
                "NO_COUNTERPART", place, f"glTF has no place for {what}, so it is dropped."
            )
    if leaf is None or place is None or fault.input not in leaf.inputs:
        return _shader_cause(fault, shader, leaf)
    if fault.kind in ("base_color", "alpha") and _has_stray_colors(shader, patch):
        return Cause(
            "VERTEX_COLORS", place, "the file tints it by vertex colours that it does not use."
        )
    return _input_cause(fault, place.input(fault.input), patch.material)


def _has_stray_colors(shader: Shader, patch: Patch) -> bool:
    primitive = patch.instance.primitive
    if not primitive.has("COLOR_0") or shader.uses("VERTEX_COLOR", "ATTRIBUTE"):
        return False
    return bool(primitive.attribute("COLOR_0").min() < 0.95)


def _shader_cause(fault: Fault, shader: Shader, leaf: Leaf | None) -> Cause:
    if leaf is None:
        message = "no shader reaches the output, so Cycles shows black and the file does not."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    if leaf.place is None:
        message = "the material has no surface nodes, and the file holds a different stand-in."
        return Cause("SHADER_NOT_EXPORTED", shader.output, message)
    name = title(leaf.place)
    if fault.kind == "emission":
        return Cause(
            "SHADER_NOT_EXPORTED", leaf.place, f"the glow of {name} is not exported as it is."
        )
    if leaf.way and (fault.kind == "transparency" or len(shader.leaves) > 1):
        joint = leaf.way[0].place
        what = "the transparency" if fault.kind == "transparency" else "the blend of shaders"
        return Cause("MIXED_SHADERS", joint, f"{what} from {title(joint)} is not exported.")
    if leaf.kind in (PRINCIPLED, GLTF_PBR):
        return Cause("SHADER_NOT_EXPORTED", leaf.place, f"the file does not shade as {name} does.")
    return Cause("SHADER_NOT_EXPORTED", leaf.place, f"the exporter does not carry {name} over.")


def _input_cause(fault: Fault, port: Port, material: Material) -> Cause:
    outputs = list(upstream(port))
    places = list(dict.fromkeys(output.place for output in outputs))
    if not places:
        return Cause("VALUE_CHANGED", port.place, _value_message(fault))
    if seen := next((output.place for output in outputs if depends_on_view(output)), None):
        return Cause("VIEW_DEPENDENT", seen, f"{title(seen)} changes with the direction of view.")
    for place in places:
        if place.kind == "Bump":
            return Cause(
                "BUMP", place, f"the exporter cannot turn {title(place)} into a normal map."
            )
        if place.kind == "NormalMap" and place.node.space != "TANGENT":
            return Cause("NORMAL_SPACE", place, f"{title(place)} is not in tangent space.")

    chain = list(dict.fromkeys(output.place for output in upstream(port, past_images=False)))
    images = [place for place in chain if place.kind == "TexImage"]
    if images:
        return _image_cause(fault, chain, images[0], material)
    patterns = [p for p in places if p.kind.startswith("Tex") and p.kind != "TexCoord"]
    patterns += [output.place for output in outputs if varies_over_surface(output)]
    if patterns:
        message = f"{title(patterns[0])} is not an image, so the file holds {_shown(fault.held)}."
        return Cause("PROCEDURAL", patterns[0], message)
    message = (
        f"{title(places[0])} gives {_shown(fault.wanted)}, and the file holds {_shown(fault.held)}."
    )
    return Cause("CONSTANT_NOT_FOLDED", places[0], message)


def _image_cause(fault: Fault, chain: list[Place], texture: Place, material: Material) -> Cause:
    name = title(texture)
    steps = [place for place in chain if place.kind not in _LEAVES and not _is_neutral(place)]
    if fault.input == "Specular IOR Level":
        message = f"the exporter takes the alpha of {name}, if it has any, and does not double it."
        return Cause("TEXTURE_CHANGED", texture, message)
    if fault.kind not in material.textures or fault.input.endswith(("Strength", "Sheen Weight")):
        return Cause("TEXTURE_DROPPED", texture, f"the exporter leaves {name} out.")
    if skipped := next((place for place in steps if not _is_understood(place)), None):
        message = f"the exporter skips {title(skipped)} and writes the image behind it."
        return Cause("NODE_SKIPPED", skipped, message)
    if culprit := _misplacer(texture):
        message = f"{title(culprit)} places the image in a way that glTF cannot."
        return Cause("TEXTURE_COORDINATES", culprit, message)
    row = PROPERTIES[fault.kind]
    if cause := _misreading(texture, row):
        return cause

    image = texture.node.image
    if (
        material.textures[fault.kind].is_lossy
        and image
        and image.file_format not in ("JPEG", "WEBP")
    ):
        return Cause("LOSSY_COMPRESSION", texture, f"the export's compression damages {name}.")
    for step in steps:
        if step.kind == "NormalMap" and step.node.uv_map not in ("", _uv_map(texture)):
            message = f"{title(step)} takes its tangents from another UV map than {name} uses."
            return Cause("TEXTURE_COORDINATES", step, message)
        if step.kind != "SeparateColor" and (step.kind != "NormalMap" or _setting(step, 0) is None):
            message = f"the exporter does not apply {title(step)} as Cycles does."
            return Cause("NODE_SKIPPED", step, message)
    if row.texture == "metallicRoughnessTexture" and source(texture.input("Vector")):
        message = f"{name} shares a glTF texture with another input, and loses its own mapping."
        return Cause("TEXTURE_COORDINATES", texture, message)
    message = f"the file's texture does not give the values that {name} does."
    return Cause("TEXTURE_CHANGED", texture, message)


def _misreading(texture: Place, row: Property) -> Cause | None:
    """Why glTF gets other values than Cycles from the very same pixels."""
    image, name = texture.node.image, title(texture)
    color, alpha = (output.is_linked for output in texture.node.outputs)
    if image is None or not color:
        return None
    if row.channels == "A":
        return Cause("TEXTURE_CHANGED", texture, f"the file takes the alpha of {name} instead.")
    space = image.colorspace_settings.name
    if space not in (("sRGB",) if row.is_color else _PLAIN_SPACES):
        reading = "sRGB" if row.is_color else "plain numbers"
        return Cause("COLOR_SPACE", texture, f"{name} is {space}, and glTF reads it as {reading}.")
    if row.is_color and not alpha and image.alpha_mode == "STRAIGHT" and _has_transparency(image):
        return Cause("IMAGE_ALPHA", texture, f"Cycles darkens {name} by its alpha; glTF does not.")
    return None


def _uv_map(texture: Place) -> str:
    nodes = (output.socket.node for output in upstream(texture.input("Vector")))
    return next((node.uv_map for node in nodes if node.type == "UVMAP"), "")


def _has_transparency(image: Any) -> bool:
    if image.depth not in (16, 32, 64, 128) or image.channels != 4:
        return False
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return bool((pixels[3::4] < 1).any())


def _setting(place: Place, index: int) -> Any:
    socket = place.node.inputs[index]
    return None if socket.is_linked else socket.default_value


def _is_neutral(place: Place) -> bool:
    if place.kind == "ValToRGB":
        ramp = place.node.color_ramp
        stops = [(stop.position, *stop.color[:3]) for stop in ramp.elements]
        return ramp.interpolation == "LINEAR" and stops == [(0, 0, 0, 0), (1, 1, 1, 1)]
    if place.kind in _FADERS and _setting(place, _FADERS[place.kind]) == 0:
        return True
    values = _NEUTRAL.get(place.kind)
    return values is not None and all(_setting(place, i) == value for i, value in values.items())


def _is_understood(place: Place) -> bool:
    """Whether the exporter has a use for such a node: as a factor, a channel or a normal map."""
    node = place.node
    if "MULTIPLY" in (getattr(node, "blend_type", None), getattr(node, "operation", None)):
        operands = [output for port in place.inputs() if (output := source(port))]
        return sum(o.place.kind not in ("Value", "RGB", "VertexColor") for o in operands) < 2
    return place.kind == "NormalMap" or (place.kind == "SeparateColor" and node.mode == "RGB")


def _misplacer(texture: Place) -> Place | None:
    """The node that gives an image other coordinates than one transform of a UV map."""
    if texture.node.projection != "FLAT" or texture.node.extension == "CLIP":
        return texture
    mappings = 0
    for output in upstream(texture.input("Vector")):
        place = output.place
        if place.kind == "Mapping":
            mappings += 1
            is_driven = any(source(port) for port in place.inputs()[1:])
            if mappings > 1 or is_driven or any(place.node.inputs["Rotation"].default_value[:2]):
                return place
        elif output.socket.name != "UV":
            return place
    return None


def _value_message(fault: Fault) -> str:
    if fault.kind == "specular":
        return "the exporter dims the reflection at grazing angles too, which Cycles does not."
    if fault.kind == "anisotropy_direction":
        return "highlights stretch around the object in Blender, and along its UV map in glTF."
    if fault.kind == "iridescence":
        return "the thin film is left out of the file."
    return f"Blender shades with {_shown(fault.wanted)}, and the file holds {_shown(fault.held)}."


def _shown(value: np.ndarray | None) -> str:
    if value is None or np.ptp(value, axis=-1).max() > 1e-3:
        return "other values"
    numbers = [f"{number:.3g}" for number in np.atleast_1d(value[..., 0]).round(4) + 0.0]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"
