"""The search for small things: a logo, a lamp or a line that evenly spread points would miss.

The node tree says whether one can be there at all. Only a measurement says whether it is lost.
"""

import math

import numpy as np

from ...brdf.algebra import normalize, tangent_frame
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import Points, inset
from ...imaging import raster
from ...probe.material.closure import PRINCIPLED
from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import varies_over_surface
from ...probe.material.tree import Input, Node, upstream, upstream_nodes

SMALLEST = 0.01
"""The width of the smallest thing that is sure to be found, as a share of its object's."""

MAX_POINTS = 1 << 18

_PITCH = 0.75  # a hexagonal lattice of pitch √3 / 2 meets every disc of diameter 1, if not tilted
_ROW = math.sqrt(3) / 2

# fmt: off
_GENTLE_SOURCES = frozenset(("Fresnel", "LayerWeight", "ObjectInfo", "TexNoise"))
_GENTLE_STEPS = frozenset((
    "Bump", "CombineColor", "Displacement", "Gamma", "HueSaturation", "Invert", "Mix", "MixRGB",
    "RGBToBW", "SeparateColor",
))
_COPIED = frozenset((
    "Mapping", "NormalMap", "RGB", "SeparateColor", "TexCoord", "TexImage", "UVMap", "Value",
    "VertexColor",
))
# fmt: on
_FIELDS = {row.principled: row.field for row in reversed(PROPERTIES.values())}


def lattice(instance: Instance, smallest: float, seed: int) -> Points:
    """Points so close that a spot `smallest` metres across has one, but no more than `MAX_POINTS`.

    Triangles that face alike share one lattice, which therefore has no gaps at their edges.
    """
    areas, primitive = instance.areas(), instance.primitive
    pitch = max(_PITCH * smallest, math.sqrt(areas.sum() / (_ROW * MAX_POINTS)))
    solid = np.flatnonzero(areas)
    normals = instance.normal_matrix @ primitive.area_vectors[:, solid]
    facing = normalize(np.round(normals / np.abs(normals).max(axis=0)) + 0.0)
    low = primitive.bounds[0]
    vertices = instance.matrix[:3, :3] @ (primitive.attribute("POSITION") - low[:, None]) / pitch
    corners = vertices[:, primitive.triangles[solid]]
    x, y = (np.einsum("it,itc->tc", axis, corners) for axis in tangent_frame(facing))

    reach = math.ceil(2 * np.linalg.norm(vertices, axis=0).max()) + 1
    origin = reach + np.random.default_rng(seed).random(2)
    cells = np.stack([x - y / (2 * _ROW), y / _ROW], axis=-1) + origin
    hits = raster.band(cells, 2 * reach, 2 * reach)
    return Points(instance, solid[hits.triangles], inset(hits.weights))


def sharp_inputs(shader: ShaderGraph) -> list[Input]:
    """The inputs that can hold a small thing."""
    return [socket for socket in shader.computed_inputs if not _is_gentle(socket)]


def _is_gentle(socket: Input) -> bool:
    """Whether it is made of noise, which is alike all over, by steps that single nothing out."""
    queue, seen = [socket], set()
    for own in queue:
        node = own.source.node if own.source else None
        if node is None or node in seen or node.kind in _GENTLE_SOURCES:
            continue
        seen.add(node)
        if node.kind in _GENTLE_STEPS or _keeps_range(node):
            queue += node.inputs
        elif any(map(varies_over_surface, upstream(own))):
            return False
    return True


def _keeps_range(node: Node) -> bool:
    """Whether it is a Map Range that takes all of 0 to 1, and so is no threshold."""
    ends = [socket.constant for socket in node.inputs if socket.name in ("From Min", "From Max")]
    return node.kind == "MapRange" and ends == [0, 1]


def is_copied(socket: Input, material: Material, instance: Instance) -> bool:
    """Whether the exporter writes the very image or vertex colours that make this input."""
    field, nodes = _FIELDS.get(socket.name), upstream_nodes(socket)
    images = [node for node in nodes if node.kind == "TexImage"]
    colors = sum(node.kind == "VertexColor" for node in nodes)
    if socket.node.kind != PRINCIPLED or not field or len(images) > 1:
        return False
    if colors > (field in ("base_color", "alpha") and instance.primitive.has("COLOR_0")):
        return False
    return all(node.kind in _COPIED or node.multiplies for node in nodes) and all(
        _is_read_alike(node, field, material) for node in images
    )


def _is_read_alike(node: Node, field: str, material: Material) -> bool:
    image, texture, row = node.image, material.textures.get(field), PROPERTIES[field]
    if image is None or texture is None or field == "specular":
        return False
    if image.file_format not in ("PNG", "JPEG") or node.settings["extension"] == "CLIP":
        return False
    if row.channels == "A" and "Alpha" in node.linked_outputs:
        return True
    texels = texture.texels()  # Cycles darkens a colour by an alpha that nothing uses
    is_clear = texels.shape[2] % 2 == 0 and texels[..., -1].min() < np.iinfo(texels.dtype).max
    is_darkened = row.is_color and is_clear and "Alpha" not in node.linked_outputs
    return image.is_decoded_as_in_gltf(row.is_color) and not is_darkened
