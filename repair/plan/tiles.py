"""Finds the images that repeat together, and the UVs that make them do so in glTF."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pygltflib

from ...brdf.parameters import DIRECTIONS
from ...gltf.textures import Sampler, Transform
from ...imaging.uv import uv_areas
from ...probe.material.tree import Node
from ..textures.baker import Size
from .layouts import Layout, NewUVs, OwnUVs
from .parts import Part
from .projection import Projection, as_transform, fit_affine, projection
from .requirements import Requirements

_WRAPS = {"REPEAT": pygltflib.REPEAT, "MIRROR": pygltflib.MIRRORED_REPEAT}
_CLIP_BORDER = 1 / 32
"""Round a clipped image, so that clamping repeats what lies outside it."""
_LARGEST_JOINT = 2048
"""The side up to which images that repeat within another are baked into it."""


@dataclass(frozen=True, eq=False)
class Tile:
    layout: Layout
    size: Size
    """At which it holds every texel of its images."""
    repeats: float
    """How many times it covers the material."""
    members: Mapping[Node, np.ndarray]
    """The image nodes that repeat with it, and the (2, 2) map from its UVs to each one's."""
    projections: Mapping[Node, Mapping[Part, Projection]]
    uvs: Mapping[Part, tuple[np.ndarray, np.ndarray]]
    """Its UVs at each part's (T, 3, 2) corners, and at the (2, N) points of the survey."""
    start: float
    span: float
    """The part of its main image's UVs that it covers."""

    @property
    def main(self) -> Node:
        return next(iter(self.members))

    def from_image(self, uvs: np.ndarray) -> np.ndarray:
        return (uvs - self.start) / self.span


def find_tiles(
    parts: Sequence[Part], nodes: Sequence[Node], fields: Sequence[str], required: Requirements
) -> list[Tile]:
    """The tiles on which these image nodes lie, the likeliest first."""
    found: dict[Node, dict[Part, Projection]] = {}
    for node in nodes:
        placed = {part: p for part in parts if (p := projection(part, node))}
        if len(placed) == len(parts):
            found[node] = placed
    tiles = sorted(
        (_tile(node, found, fields, required) for node in found),
        key=lambda tile: (-len(tile.members), -tile.repeats),
    )
    return [
        tile
        for place, tile in enumerate(tiles)
        if not any(tile.members.keys() <= other.members.keys() for other in tiles[:place])
    ]


def _tile(
    main: Node,
    found: Mapping[Node, Mapping[Part, Projection]],
    fields: Sequence[str],
    required: Requirements,
) -> Tile:
    extension, start, span = main.settings["extension"], 0.0, 1.0
    if extension == "CLIP":
        start, span = -_CLIP_BORDER, 1 + 2 * _CLIP_BORDER
    elif extension == "MIRROR" and required.engine.shares_lookup:
        extension, span = "REPEAT", 2.0
    wrap = _WRAPS.get(extension, pygltflib.CLAMP_TO_EDGE)
    sampler = Sampler((wrap, wrap), main.settings["interpolation"] == "Closest")

    members, sizes = {}, []
    for node, matrix in _repeating_with(main, found):
        assert node.image
        size = np.abs(matrix.T * span) @ node.image.size
        if size.max() <= _LARGEST_JOINT or np.abs(matrix).max() == 1:
            members[node] = matrix * span
            sizes.append(size)
    width, height = np.max(sizes, axis=0).round().astype(int).tolist()

    uvs = {
        part: ((p.corners - start) / span, (p.measured - start) / span)
        for part, p in found[main].items()
    }
    repeats = sum(float(uv_areas(corners).sum()) for corners, _ in uvs.values())
    repeats = 1.0 if wrap == pygltflib.CLAMP_TO_EDGE else repeats
    layout = _own_layout(
        list(found[main].values()), start, span, sampler, fields, required
    ) or NewUVs(
        {part: _near_origin(corners, wrap) for part, (corners, _) in uvs.items()},
        sampler,
        own_tangents=not set(fields).isdisjoint(DIRECTIONS),
    )
    return Tile(layout, (width, height), repeats, members, found, uvs, start, span)


def _repeating_with(
    main: Node, found: Mapping[Node, Mapping[Part, Projection]]
) -> Iterator[tuple[Node, np.ndarray]]:
    """Each node that repeats a whole number of times in the main one's image."""

    def measured(node: Node) -> np.ndarray:
        return np.hstack([placed.measured for placed in found[node].values()])

    yield main, np.eye(2)
    for node in found.keys() - {main}:
        if (affine := fit_affine(measured(main), measured(node))) is None:
            continue
        matrix, extensions = affine[:, :2], {n.settings["extension"] for n in (main, node)}
        if np.allclose(affine, np.eye(2, 3), atol=1e-3) and len(extensions) == 1:
            yield node, np.eye(2)
        elif extensions == {"REPEAT"} and np.allclose(matrix, matrix.round(), atol=1e-3):
            yield node, matrix.round()


def _own_layout(
    placed: Sequence[Projection],
    start: float,
    span: float,
    sampler: Sampler,
    fields: Sequence[str],
    required: Requirements,
) -> OwnUVs | None:
    """One UV set and one transform for all parts, if the target reads those right."""
    owns = [p.own for p in placed if p.own]
    if len(owns) < len(placed):
        return None
    uv_set, affine = owns[0]
    if not all(s == uv_set and np.allclose(a, affine, atol=1e-3) for s, a in owns):
        return None
    transform, engine = as_transform((affine - np.array([0, 0, start])) / span), required.engine
    if transform is None or uv_set >= (engine.uv_sets or uv_set + 1):
        return None
    # Viewers disagree on whether a normal map's tangents turn with its transform.
    may_turn = engine.rotates_textures and set(fields).isdisjoint(DIRECTIONS)
    if not may_turn and (transform.rotation or min(transform.scale) < 0):
        return None
    if engine.shares_lookup and "base_color" not in fields and transform != Transform():
        return None
    return OwnUVs(uv_set, transform, sampler)


def _near_origin(corners: np.ndarray, wrap: int) -> np.ndarray:
    """Far from it, float32 would blur a repeating image."""
    shift = 0 if wrap == pygltflib.CLAMP_TO_EDGE else 2 * np.round(corners.mean(axis=(0, 1)) / 2)
    return (corners - shift).astype(np.float32)
