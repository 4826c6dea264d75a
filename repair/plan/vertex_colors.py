"""Fits vertex colours to what a tile leaves out of a base colour, such as broad dirt."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...gltf.surface import Points
from ..tasks import Task
from .division import DividedMesh, VertexColors
from .gains import Gains, held_and_wanted, ones, scaled
from .maps import Map
from .parts import Part
from .problem import Problem

_PATTERN = np.array([np.roll(w, i) for w in ((0.8, 0.1, 0.1), (0.1, 0.45, 0.45)) for i in range(3)])
"""Where in each triangle the colour is measured. A dense mesh makes do with the first three."""
_DENSE = 200_000
_MOST_NEW_TRIANGLES = 60_000
_SHARE = 0.7
"""Of the goal. The rest is left for compression."""
_ITERATIONS = 30

Coloring = tuple[Gains, Mapping[Part, VertexColors]]
"""Colours from 0 to 1, and the gains that make up for that limit."""


def fit_vertex_colors(problem: Problem, plain: Map, *, divide: bool) -> Task[Coloring | None]:
    """With `divide`, faces are cut until their corners hold all that the map lacks."""
    parts, forecast, goal = problem.parts, problem.forecast, _SHARE * problem.goal
    if any(part.keeps_colors for part in parts) or not problem.required.engine.reads_vertex_colors:
        return None
    if divide and not forecast.lacks_only_broad_color(plain):
        return None
    is_skinned = any(part.instance.primitive.has("JOINTS_0") for part in parts)
    divide = divide and problem.permissions.divides_faces and not is_skinned
    meshes = {part: DividedMesh(part.instance) for part in parts}
    most = _MOST_NEW_TRIANGLES + sum(len(mesh.vertices) for mesh in meshes.values())
    longest = max(mesh.edge_lengths().max() for mesh in meshes.values())
    while True:
        gains, colors = yield from _fitted(problem, plain, meshes)
        loss = forecast.loss([replace(scaled(plain, gains), colors=colors)])
        if loss <= goal or not divide:
            return gains, colors
        longest *= np.clip(np.sqrt(goal / loss), 0.35, 0.7)  # the error goes with its square
        meshes, room = {part: DividedMesh(part.instance) for part in parts}, most
        for mesh in meshes.values():
            if not mesh.refine(longest, room):
                return gains, colors
            room -= len(mesh.vertices)


def _fitted(problem: Problem, plain: Map, meshes: Mapping[Part, DividedMesh]) -> Task[Coloring]:
    is_dense = sum(len(mesh.vertices) for mesh in meshes.values()) > _DENSE
    pattern, fitted = _PATTERN[:3] if is_dense else _PATTERN, {}
    answers = yield [
        part.query(mesh.points(part.instance, pattern)) for part, mesh in meshes.items()
    ]
    for (part, mesh), samples in zip(meshes.items(), answers, strict=True):
        sample = samples[0] if samples else part.survey
        held, wanted = held_and_wanted(problem, plain, part, sample, "base_color")
        fitted[part] = _least_squares(mesh, sample.points, held, wanted)
    peak = np.quantile(np.hstack(list(fitted.values())), 0.999, axis=1).clip(1e-6)
    colors = {p: VertexColors(meshes[p], (c / peak[:, None]).clip(0, 1)) for p, c in fitted.items()}
    return dict.fromkeys(meshes, ones(plain.fields) | {"base_color": peak}), colors


def _least_squares(
    mesh: DividedMesh, points: Points, tile: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """(3, vertices): the colours whose product with `tile` is nearest to `wanted` at the points.

    They are found by Jacobi steps. Errors weigh about as they would in sRGB.
    """
    vertices, weights = mesh.locate(points)

    def to_vertices(values: np.ndarray) -> np.ndarray:
        shares = ((weights * channel).ravel() for channel in values)
        return np.array([np.bincount(vertices.ravel(), s, mesh.vertex_count) for s in shares])

    trust = tile / (tile + 0.02)
    mass = to_vertices(trust * tile)
    mean = (trust * wanted).sum(axis=1) / (trust * tile).sum(axis=1).clip(1e-12)
    colors = np.tile(mean[:, None], mesh.vertex_count)
    for _ in range(_ITERATIONS):
        error = wanted - tile * (colors[:, vertices] * weights).sum(axis=1)
        colors = np.maximum(colors + to_vertices(trust * error) / (mass + 1e-4), 0)
    return colors
