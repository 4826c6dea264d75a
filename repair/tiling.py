"""Images that are only recoloured. They are baked texel for texel, and keep tiling as they did."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..brdf.color import linear_to_srgb, srgb_to_linear
from ..gltf.primitive import Primitive
from ..gltf.properties import PROPERTIES
from ..gltf.scene import Instance
from ..nodes.graph import feeds
from ..nodes.graph.links import Place, Port, own_tree, source, unlink, upstream
from ..probe.closure import NORMAL_INPUTS
from ..probe.portal import UNIT_QUAD, quads
from ..probe.shader import Shader
from ..probe.traits import varies_over_surface
from .needs import Need
from .plan import Mapping, Placement

_SOCKETS = {
    "emissive_color": ("Emission Strength", "Emissive Strength"),
    "sheen_color": ("Sheen Weight",),
    "specular_color": ("IOR", "Specular IOR Level"),
    "anisotropy_direction": ("Tangent",),
}
"""The sockets that go into a field, beside its own."""


@dataclass(frozen=True)
class Tiling:
    placement: Placement
    size: tuple[int, int]
    images: tuple[str, ...]
    """By `name_full`."""


def ports_of(shader: Shader, need: Need, field: str) -> list[Port]:
    """The measured inputs that can have a part in a field."""
    row = PROPERTIES[field]
    ports = [tap for tap in shader.taps if isinstance(tap, Port)]
    if row.is_normal and shader.output and shader.displacement:
        ports.append(shader.output.input("Displacement"))
    names = (row.label, row.principled, *_SOCKETS.get(field, ()))

    def counts(port: Port) -> bool:
        if port.place.kind in ("MixShader", "OutputMaterial"):
            return need.node is None or row.is_normal or field in ("alpha", "emissive_color")
        if need.node is None or need.is_fitted:
            return row.is_normal == (port.socket.name in NORMAL_INPUTS)
        if port.place.names != need.node:
            return field in ("alpha", "emissive_color")
        return port.socket.name in names

    return list(filter(counts, ports))


def tiling_of(ports: Iterable[Port]) -> Tiling | None:
    """If these inputs depend on nothing but images that lie alike, in a way that glTF can hold."""
    outputs = list(upstream(*ports, past_images=False))
    lookups = list(dict.fromkeys(o.place for o in outputs if o.place.kind == "TexImage"))
    others = [output for output in outputs if output.place.kind != "TexImage"]
    if any(o.place.kind != "NormalMap" and varies_over_surface(o) for o in others):
        return None
    placement, *more = {_placement(lookup) for lookup in lookups} or {None}
    if more or placement is None:
        return None
    maps = (output.socket.node for output in others if output.place.kind == "NormalMap")
    if any(
        node.space != "TANGENT" or (node.uv_map not in ("", placement.uv_map) and placement.uv_map)
        for node in maps
    ):
        return None
    images = list(dict.fromkeys(lookup.node.image for lookup in lookups))
    width, height = np.max([image.size[:] for image in images], axis=0).tolist()
    return Tiling(placement, (width, height), tuple(image.name_full for image in images))


def _placement(lookup: Place) -> Placement | None:
    node = lookup.node
    if not node.image or node.image.source not in ("FILE", "GENERATED"):
        return None
    if node.projection != "FLAT" or node.extension == "CLIP":
        return None
    output, mapping = source(lookup.input("Vector")), None
    if output and output.place.kind == "Mapping":
        if (mapping := _mapping(output.place)) is None:
            return None
        if (output := source(output.place.input("Vector"))) is None:
            return None
    if output and (output.socket.name != "UV" or output.socket.node.from_instancer):
        return None
    uv_map = getattr(output.socket.node, "uv_map", "") if output else ""
    return Placement(uv_map, mapping, node.extension, node.interpolation)


def _mapping(place: Place) -> Mapping | None:
    if place.node.vector_type != "POINT":
        return None
    names = ("Location", "Rotation", "Scale")
    values = [feeds.read(place.input(name)) for name in names]
    if any(value.varying for value in values) or values[1].factor[:2].any():
        return None
    return Mapping(*(tuple(value.factor.tolist()) for value in values))


def swatch(material: Any, row: int) -> tuple[Any, Instance]:
    """A square on which a copy of the material shows each of its images exactly once."""
    copy, copied = material.copy(), set[Any]()
    names = [(output.place.names, output.place.kind) for output in Shader(copy).sources]
    for (*groups, name), kind in names:
        if kind in ("TexImage", "NormalMap"):
            node = own_tree(copy.node_tree, groups, copied).nodes[name]
            if kind == "NormalMap":
                node.uv_map = ""
            else:
                unlink(node.inputs["Vector"])
    corners = UNIT_QUAD + np.array((0, 0, row))
    obj = quads("Swatch", corners[None], copy)
    bpy.context.scene.collection.objects.link(obj)

    x, y, z = corners[[0, 1, 2, 0, 2, 3]].T.astype(np.float32)
    attributes = {"POSITION": np.stack([x, y, z]), "TEXCOORD_0": np.stack([x + 0.5, 0.5 - y])}
    return obj, Instance((obj.name,), 0, np.eye(4), Primitive(attributes))


def factor_over(image: Any, codes: np.ndarray) -> tuple[float, ...] | None:
    """The colour that turns the user's image into these sRGB texels, if one does."""
    if image.colorspace_settings.name != "sRGB" or image.is_float or image.channels != 4:
        return None
    pixels = np.empty((*codes.shape[:2], 4), np.float32)
    if pixels.size != len(image.pixels):
        return None
    image.pixels.foreach_get(pixels.ravel())
    theirs, ours = srgb_to_linear(pixels[::-1, :, :3]), srgb_to_linear(codes / np.float32(255))
    factor = np.minimum(ours.mean((0, 1)) / np.maximum(theirs.mean((0, 1)), 1e-9), 1)
    is_same = np.abs(255 * linear_to_srgb(theirs * factor) - codes).max() < 1.5
    return tuple(factor.round(3).tolist()) if is_same and (pixels[..., 3] == 1).all() else None
