"""Bakes a tile from a single point of the surface, by moving the tile's images past that point."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pygltflib

from ...brdf.algebra import dot, tangent_frame
from ...brdf.parameters import DIRECTIONS
from ...imaging.raster import Hits
from ...imaging.uv import uv_areas
from ...probe.query import Query, Sample
from ...probe.scene.pose import Pose
from ..textures.baker import Chart
from .parts import Part
from .requirements import Requirements
from .tiles import Tile

_CONE = 0.25
"""The sine of the widest angle from which a tile's point is seen, along either axis."""
_SQUARE = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], np.float64)


def tile_chart(
    tile: Tile,
    parts: Sequence[Part],
    fields: Sequence[str],
    required: Requirements,
    offset: np.ndarray,
) -> Chart:
    """All else that feeds the material, and a bump's scale, stay as they are at that point.

    `offset` moves each sample, in UV units.
    """
    part, index = _typical_point(tile, parts, fields, required)
    anchor, origin = part.survey.points.take(np.array([index])), tile.uvs[part][1][:, index]
    normal = anchor.face_normal.astype(np.float64)
    across = np.hstack(tangent_frame(normal))  # (3, 2)
    period = {pygltflib.REPEAT: 1, pygltflib.MIRRORED_REPEAT: 2}.get(tile.layout.sampler.wrap[0])
    origin = origin % period if period else origin
    cone = _CONE / (0.5 + np.abs(origin - 0.5).max())
    shifts = {
        node: tile.projections[node][part].matrices[index, :, :3].T @ matrix @ across.T / cone
        for node, matrix in tile.members.items()
    }

    def query(hits: Hits) -> tuple[Query, Pose]:
        uvs = np.einsum("ncx,cn->xn", _SQUARE[hits.triangles], hits.weights) + offset
        sideways = cone * (uvs - origin[:, None])
        eye = across @ sideways + normal * np.sqrt(1 - np.square(sideways).sum(axis=0))
        same = np.zeros(len(hits.pixels), np.intp)
        return part.query(anchor.take(same), eye=eye, shifts=shifts)

    placed = tile.layout.place(part, anchor)

    def values(sample: Sample) -> np.ndarray:
        here = replace(sample, points=anchor)
        return part.values(required, here, fields, placed, tile.layout.tex_coord)

    return Chart(_SQUARE, query, values)


def _typical_point(
    tile: Tile, parts: Sequence[Part], fields: Sequence[str], required: Requirements
) -> tuple[Part, int]:
    """Where the tile lies flat and at its usual size, and where nothing darkens it."""
    densities = {
        part: (uv_areas(tile.uvs[part][0]) / part.instance.areas().clip(1e-30))[
            part.survey.points.triangles
        ]
        for part in parts
    }
    usual = np.median(np.concatenate(list(densities.values())))
    scores = {}
    for part in parts:
        points = part.survey.points
        values = part.values(required, part.survey, fields[:1], points, 0)
        brightness = 0 if fields[0] in DIRECTIONS else values.min(axis=0) + values.mean(axis=0)
        flaws = (
            10 * ~tile.projections[tile.main][part].is_plain
            + 30 * np.abs(np.log(densities[part].clip(1e-30) / max(usual, 1e-30))).clip(0.02, 1)
            + 300 * (1 - dot(points.normal, points.face_normal)).clip(1e-3, 0.1)
            + 10 * (points.weights.min(axis=0) < 0.03)
        )
        scores[part] = brightness - flaws.round(2)
    part = max(parts, key=lambda part: scores[part].max())
    return part, int(scores[part].argmax())
