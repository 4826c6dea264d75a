"""Turns the passes of a render into the reading of one query."""

from collections.abc import Mapping

import numpy as np

from ...brdf.algebra import pick
from ..material.closure import column
from ..material.leaves import Tap, is_normal
from ..material.shader import ShaderGraph
from ..material.tree import Input
from ..query import Query, Reading, Sample
from .instrument import WITNESS_AOVS, Instrumented
from .overlaps import on_own_triangle

Passes = Mapping[str, np.ndarray]


def taps_for(query: Query, shader: ShaderGraph) -> list[Tap]:
    """All that must be rendered of one of a query's materials."""
    own = (tap for tap in shader.taps if query.with_normals or not is_normal(tap))
    return [*own, *filter(_varies, _extra(query, shader))]


def reading_of(
    query: Query,
    passes: Passes,
    materials: Mapping[ShaderGraph, Instrumented],
    numbers: Mapping[str, int],
) -> Reading:
    """Keeps the hits that are on the right object, material, side and triangle.

    `materials` are those that count, and `numbers` are the objects'.
    """
    (material, holder, instancer), (u, v, length), (s, t, _) = (passes[n] for n in WITNESS_AOVS)
    owner, uv = query.owner, np.stack([s, 1 - t])
    material = np.abs(material) if query.any_face else material * query.sides
    is_own = (material != 0) & (length < 1.9 * query.offset)
    if owner.holders:
        is_own &= np.isin(holder, [numbers[name] for name in owner.holders])
    if owner.instancer:
        is_own &= np.isin(instancer, [numbers[name] for name in owner.shown])
    is_there = is_own & (length > 0.1 * query.offset)
    if not (query.any_face or query.gap):
        is_there = on_own_triangle(query.points, is_there, (u, v), uv)

    reading = Reading()
    for shader, instrumented in materials.items():
        if len(indices := np.flatnonzero(is_there & (material == instrumented.number))):
            reading.samples.append(_sample(query, shader, instrumented, indices, passes, uv))
    reading.covered = int(is_own.sum()) - reading.found
    return reading


def _sample(
    query: Query,
    shader: ShaderGraph,
    instrumented: Instrumented,
    indices: np.ndarray,
    passes: Passes,
    uv: np.ndarray,
) -> Sample:
    def values(tap: Tap) -> np.ndarray:
        if isinstance(tap, Input) and not _varies(tap):
            return column(tap.constant).repeat(len(indices), axis=-1)
        if is_normal(tap) and not query.with_normals:
            return np.zeros((3, len(indices)), np.float32)
        name, _ = instrumented.aov(tap)
        return pick(passes[name] * query.sides if is_normal(tap) else passes[name], indices)

    points = query.points if len(indices) == len(query.points) else query.points.take(indices)
    tapped = [values(tap) for tap in shader.taps]
    extra = {socket: values(socket) for socket in _extra(query, shader)}
    return Sample(shader, indices, points, tapped, extra, pick(uv, indices))


def _extra(query: Query, shader: ShaderGraph) -> list[Input]:
    return [socket for socket in query.extra if socket.node in shader.material.nodes]


def _varies(socket: Input) -> bool:
    return socket.constant is None or socket.has_default_coordinates
