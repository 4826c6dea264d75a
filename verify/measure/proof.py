"""Proves from data that a material is the same in the file at every point of a surface.

That takes the same texels, through the same sampler, at coordinates that agree at every corner, and
times the same factor. What cannot be proved so is measured.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pygltflib

from ...gltf import images
from ...gltf.codecs import plain
from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.properties import PROPERTIES
from ...gltf.textures import Sampler, Texture, plane_of
from ...probe.material.closure import socket_for
from ...probe.material.traits import is_uniform
from ...probe.material.tree import Input, Node, upstream
from ...probe.scene.owners import SceneSurface
from ..compare.paired import PairedSamples, main_closure

# fmt: off
_PROPORTIONAL = (
    "base_color", "alpha", "metallic", "roughness", "normal", "emissive_color", "clearcoat",
    "clearcoat_roughness", "clearcoat_normal", "transmission",
)
"""The fields that mean in glTF just what their sockets mean in Blender."""
# fmt: on

_WRAPS = {
    "REPEAT": pygltflib.REPEAT,
    "EXTEND": pygltflib.CLAMP_TO_EDGE,
    "MIRROR": pygltflib.MIRRORED_REPEAT,
}
_ROUNDING = 0.05
"""In texels: what float32 may do to the coordinates of a large image that repeats often."""

ImageFile = Callable[[str], bytes | None]
"""The file of one of Blender's images, by its `name_full`."""


@dataclass(frozen=True)
class _Lookup:
    """Some channels of an image node, times a constant."""

    node: Node
    channels: str
    factor: np.ndarray | float = 1.0


def is_proven(paired: PairedSamples, original: SceneSurface | None, image_file: ImageFile) -> bool:
    """Whether Blender's side and the file's differ nowhere more than at the points of `paired`.

    `original` is Blender's surface, if it has the very triangles of the file's.
    """
    assert paired.sample
    shader, material = paired.sample.shader, paired.material
    primitive = paired.points.instance.primitive
    if primitive.has("COLOR_0") and (primitive.attribute("COLOR_0") != 1).any():
        return False
    varying = {s for s in shader.computed_inputs if not all(map(is_uniform, upstream(s)))}
    textured = {field for field in material.textures if not _is_flat(material, field)}
    if shader.displacement or "Tangent" in shader.taps:
        return False
    if not (varying or textured):
        return True
    if any(output.node.is_animated for output in shader.sources):  # read at one frame only
        return False

    main = main_closure(paired.closures)
    if not (main and original and paired.is_exact and len(shader.leaves) == 1):
        return False
    node = shader.leaves[0].node
    assert node
    sockets = {f: node.input(socket_for(f, main.kind) or "") for f in _PROPORTIONAL}
    mapped = {field: socket for field, socket in sockets.items() if socket in varying}
    if varying != set(mapped.values()) or textured != mapped.keys() or paired.gaps.keys() - mapped:
        return False
    if paired.held.unlit or material.alpha_mode == pygltflib.MASK:
        return False
    strength = main.inputs.get("Emission Strength", main.inputs.get("Emissive Strength", 1.0))
    gains = {
        "emissive_color": float(np.max(strength)) / np.max(material.factor("emissive_strength"))
    }
    for field, socket in mapped.items():
        texture, is_normal = material.textures[field], PROPERTIES[field].is_normal
        lookup = (
            _normal_lookup(socket, texture, primitive, original) if is_normal else _read(socket)
        )
        if not (
            lookup
            and np.allclose(lookup.factor * gains.get(field, 1), material.factor(field), 1e-3, 0)
            and _has_same_sampler(lookup.node, texture.sampler)
            and _has_same_coordinates(lookup.node, texture, primitive, original)
            and _has_same_texels(lookup, texture, field, image_file)
        ):
            return False
    return True


def is_same_in_both(first: Material, second: Material, meshes: tuple[Primitive, Primitive]) -> bool:
    """For two files. The `meshes` have the same triangles."""

    def agree(name: str, other: str) -> bool:
        mine, theirs = (_at_corners(m, n) for m, n in zip(meshes, (name, other), strict=True))
        return np.array_equal(mine, theirs)

    def is_copy(one: Texture, other: Texture) -> bool:
        return (
            (one.transform, one.sampler) == (other.transform, other.sampler)
            and agree(f"TEXCOORD_{one.tex_coord}", f"TEXCOORD_{other.tex_coord}")
            and encoded(one) == encoded(other)
        )

    return (
        (first.alpha_mode, first.alpha_cutoff) == (second.alpha_mode, second.alpha_cutoff)
        and first.json.get("extensions", {}).keys() == second.json.get("extensions", {}).keys()
        and all(first.factor(field) == second.factor(field) for field in PROPERTIES)
        and first.textures.keys() == second.textures.keys()
        and all(is_copy(texture, second.textures[f]) for f, texture in first.textures.items())
        and all(agree(name, name) for name in ("COLOR_0", "NORMAL", "TANGENT"))
    )


def encoded(texture: Texture) -> bytes | memoryview:
    return images.encoded(texture.document, texture.image)


def _at_corners(primitive: Primitive, name: str) -> np.ndarray:
    values = primitive.attribute(name) if primitive.has(name) else np.empty(0)
    return values.take(primitive.triangles.ravel(), axis=1) if values.size else values


def _is_flat(material: Material, field: str) -> bool:
    """Whether a texture leaves this field the same everywhere, or is no part of the comparison."""
    row, texture = PROPERTIES[field], material.textures[field]
    if field == "occlusion" or (field == "alpha" and material.alpha_mode == pygltflib.OPAQUE):
        return True
    if field not in _PROPORTIONAL or row.is_normal:
        return False
    planes = (plane_of(texture.texels(), channel) for channel in row.channels)
    return not np.any(material.factor(field)) or not any(np.ptp(plane) for plane in planes)


def _read(socket: Input) -> _Lookup | None:
    """None unless the socket is an image's texels times a constant."""
    if socket.source is None:
        return None
    node, output = socket.source.node, socket.source.name
    if node.kind == "TexImage":
        return _Lookup(node, "A" if output == "Alpha" else "RGB")
    if node.kind == "SeparateColor" and node.settings["mode"] == "RGB":
        whole = _read(node.input(0))
        is_plain = whole and whole.channels == "RGB" and np.all(whole.factor == 1)
        return replace(whole, channels=output[0]) if whole and is_plain else None
    operands = list(node.inputs)
    is_color = node.kind == "Mix" and node.settings["data_type"] == "RGBA"
    is_product = node.kind == "Math" or (is_color and operands.pop(0).constant == 1)
    if not (node.multiplies and is_product and socket.type == socket.source.type):
        return None
    linked, constant = sorted(operands, key=lambda operand: operand.source is None)
    if constant.constant is None or not (inner := _read(linked)):
        return None
    factor = np.atleast_1d(constant.constant)[:3]
    return replace(inner, factor=inner.factor * factor) if factor.max() <= 1 else None


def _normal_lookup(
    socket: Input, texture: Texture, primitive: Primitive, original: SceneSurface
) -> _Lookup | None:
    """Its tangents must come from the same UVs as the file's."""
    assert socket.source
    node = socket.source.node
    if node.kind != "NormalMap" or node.settings["space"] != "TANGENT":
        return None
    lookup, strength = _read(node.input("Color")), node.input("Strength").constant
    uvs = _uv_map(original, node.settings["uv_map"])
    if not lookup or strength is None or uvs is None or np.any(lookup.factor != 1):
        return None
    if node.settings.get("convention", "OPENGL") != "OPENGL" or lookup.channels != "RGB":
        return None
    is_same = _agree(uvs, _at_corners(primitive, f"TEXCOORD_{texture.tex_coord}"), texture)
    return replace(lookup, factor=strength) if is_same else None


def _has_same_sampler(node: Node, sampler: Sampler) -> bool:
    settings = node.settings
    return (
        settings["projection"] == "FLAT"
        and settings["interpolation"] == ("Closest" if sampler.nearest else "Linear")
        and sampler.wrap == (_WRAPS.get(settings["extension"]),) * 2
    )


def _has_same_coordinates(
    node: Node, texture: Texture, primitive: Primitive, original: SceneSurface
) -> bool:
    wanted = _coordinates(node.input("Vector"), original)
    held, transform = _at_corners(primitive, f"TEXCOORD_{texture.tex_coord}"), texture.transform
    if wanted is None or not held.size:
        return False
    return _agree(wanted, transform.linear @ held + np.c_[list(transform.offset)], texture)


def _agree(blender: np.ndarray, gltf: np.ndarray, texture: Texture) -> bool:
    if blender.shape != gltf.shape:
        return False
    (u, v), (s, t) = blender, gltf
    return bool(np.abs([u - s, 1 - v - t]).max() * max(texture.size) <= _ROUNDING)


def _coordinates(socket: Input, original: SceneSurface) -> np.ndarray | None:
    """(2, corners), if they are a UV map under constant Mapping nodes."""
    if socket.source is None:
        return _uv_map(original, "") if socket.has_default_coordinates else None
    node = socket.source.node
    if node.settings.get("from_instancer"):
        return None
    if node.kind == "UVMap" or (node.kind, socket.source.name) == ("TexCoord", "UV"):
        return _uv_map(original, node.settings.get("uv_map", ""))
    if node.kind != "Mapping" or node.settings["vector_type"] != "POINT":
        return None
    move, turn, scale = (node.input(name).constant for name in ("Location", "Rotation", "Scale"))
    uvs = _coordinates(node.input("Vector"), original)
    if uvs is None or None in (move, turn, scale) or any(turn[:2]):
        return None
    cos, sin = math.cos(turn[2]), math.sin(turn[2])
    return np.array([[cos, -sin], [sin, cos]]) * scale[:2] @ uvs + np.c_[list(move[:2])]


def _uv_map(original: SceneSurface, name: str) -> np.ndarray | None:
    index = original.uv_maps.get(name)
    return None if index is None else _at_corners(original.instance.primitive, f"TEXCOORD_{index}")


def _has_same_texels(lookup: _Lookup, texture: Texture, field: str, image_file: ImageFile) -> bool:
    image, row = lookup.node.image, PROPERTIES[field]
    if image is None or image.file_format not in ("PNG", "JPEG"):
        return False
    if lookup.channels == "A":
        is_read_alike = image.alpha_mode != "NONE" and not row.is_color
    else:
        is_read_alike = image.is_decoded_as_in_gltf(row.is_color)
    if not (is_read_alike and (data := image_file(image.name_full))):
        return False
    theirs = texture.texels()
    mine = theirs if data == encoded(texture) else plain.decode(data)
    # Cycles multiplies colours by their alpha before it filters them, and glTF does not.
    is_multiplied = image.encoding != "data" and image.alpha_mode not in ("CHANNEL_PACKED", "NONE")
    if is_multiplied and plane_of(mine, "A").min() < np.iinfo(mine.dtype).max:
        return False
    channels = np.broadcast_arrays(list(lookup.channels), list(row.channels))
    return mine.dtype == theirs.dtype and all(
        np.array_equal(plane_of(mine, own), plane_of(theirs, other))
        for own, other in zip(*channels, strict=True)
    )
