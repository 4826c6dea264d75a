"""Gathers light over the texels of a map, from a coarse grid to finer ones.

A texel is interpolated from the four round it where it lies between them in every way that
matters, and they agree. Colours and Fresnel terms are applied later, so textures stay sharp.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...brdf.algebra import Vector, dot, max3, normalize
from ...brdf.parameters import take
from ...gltf.surface import Points
from .gather import Gatherer, Receivers
from .rays import Occluders
from .shadows import Shadows

_GRID = 64
"""About how many texels the coarsest grid has across a map."""
_MAX_SPAN = 1 << 22
"""Texels that are strewn over more than this have no neighbours worth looking for."""
_AT_ONCE = 1 << 13

_AGREEMENT = 0.1
"""The most by which the light at the corners may differ, as a share of its mean."""
_STRONG = 0.03
"""A beam with this share of its source's light casts a shadow of its own."""


def gather_over_map(
    occluders: Occluders | None,
    points: Points,
    pixels: np.ndarray,
    size: int,
    gather: Gatherer,
    at: Receivers,
) -> np.ndarray:
    """What `gather` gives, with shadows, for points at those flat indices of a map."""
    shadows = Shadows(occluders, points) if occluders else None
    shape, slack = _shape(gather, at)
    marks = _sharp_shadows(shadows, gather, at) if shadows else {}
    sums = np.zeros((len(gather.lobes), len(gather.cosines), 3, len(points)), np.float32)
    for texels, corners in _steps(
        points, *np.divmod(pixels, size), 2 ** max(round(math.log2(size / _GRID)), 0)
    ):
        around = sums[..., corners]
        sums[..., texels] = mean = around.mean(axis=-2)
        is_smooth = (np.ptp(around[:, 0], axis=-2) <= _AGREEMENT * mean[:, 0]).all(axis=(0, 1))
        offsets = shape[:, corners] - shape[:, None, texels]
        bend, sweep = np.abs(offsets.mean(axis=1)).max(axis=0), np.abs(offsets).max(axis=(0, 1))
        is_smooth &= np.maximum(8 * bend, sweep) < take(slack, texels)
        is_smooth &= (corners >= 0).all(axis=0)
        if shadows:
            shadows.inherit(texels, corners)
            for number, (blocked, beside) in marks.items():
                is_edge = (blocked[corners] != blocked[texels]).any(axis=0)
                shadows.doubt(texels[is_edge], number, beside)
                is_smooth &= ~is_edge
        rest = texels[~is_smooth]
        for some in (rest[start : start + _AT_ONCE] for start in range(0, len(rest), _AT_ONCE)):
            sums[..., some] = gather(
                at.take(some), partial(shadows.reach, some) if shadows else None
            )
    return sums


def _shape(gather: Gatherer, at: Receivers) -> tuple[np.ndarray, np.ndarray]:
    """What the lobes depend on, and how far that may change before they see other light."""
    p, rows, roughness = at.p, [*at.p.normal, *at.view / 2], np.ones(1, np.float32)
    if "specular" in gather.lobes:
        rows += [p.roughness, *p.anisotropy_direction * p.anisotropy]
        roughness = p.roughness
    if "clearcoat" in gather.lobes:
        rows += [
            p.clearcoat_roughness,
            *(() if p.clearcoat_normal is p.normal else p.clearcoat_normal),
        ]
        roughness = np.minimum(roughness, p.clearcoat_roughness)
    if "sheen" in gather.lobes:
        rows.append(p.sheen_roughness)
    varying = [row for row in rows if len(row) == len(rows[0])]
    return np.array(varying), np.clip(roughness * roughness, 0.025, 0.15)


def _sharp_shadows(
    shadows: Shadows, gather: Gatherer, at: Receivers
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Where the first beam of a sun or a lamp is blocked, and which beams lie beside it.

    It is cast at every texel, which finds a shadow that is thinner than the grid.
    """
    found, every = {}, np.arange(at.position.shape[1])
    for number, source in enumerate(gather.sources):
        beams = source.sampled(at.position[:, :1])
        if source.casts_shadows and max3(beams.color)[0, 0] > _STRONG * max3(beams.color).sum():
            beside = np.flatnonzero(dot(beams.direction, beams.direction[:, :1]) > 0.98)
            first = source.sampled(at.position).take(np.zeros(1, int))
            facing = np.flatnonzero(dot(first.direction[:, 0], at.p.normal) > 0)
            blocked = np.ones(len(every), bool)
            blocked[facing] = shadows.cast(every, first, np.zeros_like(facing), facing)
            found[number] = blocked, beside
    return found


def _steps(
    points: Points, rows: np.ndarray, columns: np.ndarray, top: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From coarse to fine: the texels that each step adds, and the four round each, or -1."""
    if top == 1 or np.ptp(rows) * np.ptp(columns) > _MAX_SPAN:
        yield np.arange(len(rows)), np.full((4, len(rows)), -1)
        return
    rows, columns = (place - place.min() // top * top + top for place in (rows, columns))
    index = np.full((rows.max() + top + 1, columns.max() + top + 1), -1, np.int32)
    index[rows, columns] = np.arange(len(rows))
    either = rows | columns | top
    position = (points.position - points.position[:, :1]).astype(np.float32)

    for step in (top >> level for level in range(top.bit_length())):
        texels = np.flatnonzero(either & -either == step)
        corners = np.full((4, len(texels)), -1)
        if step < top and len(texels):
            row, column = rows[texels], columns[texels]
            down, right = row & step, column & step
            corners[:] = [
                index[row + i * down, column + j * right] for i in (-1, 1) for j in (-1, 1)
            ]
            corners[~_adjoin(position, points.normal, texels, corners)] = -1
            if 4 * step >= top:  # An island's rim is where things touch, so it is not guessed.
                corners[:, (corners < 0).any(axis=0)] = -1
        yield texels, corners


def _adjoin(
    position: Vector, normal: Vector, texels: np.ndarray, corners: np.ndarray
) -> np.ndarray:
    """Whether texels that are neighbours in the map are so on the surface too."""
    gap = position[:, corners] - position[:, None, texels]
    distance2, own = dot(gap, gap), normal[:, None, texels]
    is_near = distance2 <= 16 * np.median(distance2)
    is_level = np.abs(dot(normalize(gap), own)) < 0.3
    return (corners >= 0) & is_near & is_level & (dot(normal[:, corners], own) > 0.9)
