"""Which beams reach the texels of a map.

A ray for every beam at every texel would take minutes. So rays are cast on a coarse grid, and at
each finer step only for the beams on which the surrounding texels disagree. The first beam is
cast everywhere, which finds a shadow that is thinner than the grid.
"""

import numpy as np

from ...brdf.algebra import Vector, dot, normalize
from ...gltf.surface import Points
from .beams import Beams
from .rays import Occluders

_UNKNOWN, _CLEAR, _BLOCKED, _DISPUTED = range(4)
_GRID = 128
"""How many texels the coarsest grid has across a map."""

_ALIKE = 0.9
"""The least cosine between the normals of two texels that may vouch for each other."""
_BESIDE = 0.98
"""The least cosine between two beams that share the edges of their shadows."""


class Shadows:
    """On `points`, which lie at those flat indices of a map that is `size` wide."""

    def __init__(self, occluders: Occluders, points: Points, pixels: np.ndarray, size: int) -> None:
        self._occluders = occluders
        lift = occluders.clearance(points.position) + _bulge(points)
        self._origin = points.position + points.face_normal * lift
        self._steps = _refinement(points, *np.divmod(pixels, size), max(size // _GRID, 1))

    def reach(self, beams: Beams, wanted: np.ndarray) -> np.ndarray:
        """Those of the `wanted` (K, N) beams that nothing blocks."""
        count, wanted = wanted.shape[1], np.ascontiguousarray(wanted.T)
        states = np.zeros((count + 1, len(beams)), np.uint8)  # the last row stands for no texel
        first = np.flatnonzero(wanted[:, 0])
        states[first, 0] = self._cast(beams, np.zeros_like(first), first)
        middle = beams.direction[..., beams.direction.shape[2] // 2]
        beside = (dot(middle, middle[:, :1]) > _BESIDE) * np.uint8(_DISPUTED)

        for texels, corners in self._steps:
            guess = np.bitwise_or.reduce(states[corners])
            guess[(guess[:, 0] | states[texels, 0]) == _DISPUTED] |= beside
            doubt = wanted[texels] & ((guess == _UNKNOWN) | (guess == _DISPUTED))
            doubt[:, 0], guess[:, 0] = False, states[texels, 0]
            row, beam = np.nonzero(doubt)
            guess[row, beam] = self._cast(beams, beam, texels[row])
            states[texels] = guess * wanted[texels]
        return np.ascontiguousarray(states[:-1].T) == _CLEAR

    def _cast(self, beams: Beams, beam: np.ndarray, texel: np.ndarray) -> np.ndarray:
        def picked(values: np.ndarray) -> np.ndarray:
            *components, rows, columns = values.shape
            index = beam * (columns * (rows > 1)) + texel * (columns > 1)
            return values.reshape(*components, -1).take(index, axis=-1)

        origin = self._origin.take(texel, axis=1)
        return _CLEAR + self._occluders.block(
            origin, picked(beams.direction), picked(beams.distance)
        )


def _bulge(points: Points) -> np.ndarray:
    """How far the smooth surface that the normals suggest lies above the flat face.

    Rays start there, or a coarse ball would shadow itself in facets (Hanika 2021).
    """
    height = np.zeros(len(points))
    for corner, weight in zip(np.eye(3), points.weights, strict=True):
        at = Points(points.instance, points.triangles, corner[:, None])
        is_gentle = dot(at.normal, points.face_normal) > _ALIKE
        height += weight * np.maximum(dot(at.position - points.position, at.normal), 0) * is_gentle
    return height


def _refinement(
    points: Points, rows: np.ndarray, columns: np.ndarray, spacing: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """From coarse to fine: the texels that each step adds, and the four round each, or -1."""
    top = 1 << (spacing.bit_length() - 1)
    rows, columns = (place - place.min() // top * top + top for place in (rows, columns))
    index = np.full((rows.max() + top + 1, columns.max() + top + 1), -1, np.int32)
    index[rows, columns] = np.arange(len(rows))
    either = rows | columns | top
    position = (points.position - points.position[:, :1]).astype(np.float32)

    steps = []
    for step in (top >> level for level in range(top.bit_length())):
        texels = np.flatnonzero(either & -either == step)
        if not len(texels):
            continue
        corners = np.full((4, len(texels)), -1)
        if step < top:
            row, column = rows[texels], columns[texels]
            down, right = row & step, column & step
            corners = np.array(
                [index[row + i * down, column + j * right] for i in (-1, 1) for j in (-1, 1)]
            )
            corners[~_adjoin(position, points.normal, texels, corners)] = -1
            if 2 * step == top:  # An island's rim is where things touch, so it is not guessed.
                corners[:, (corners < 0).any(axis=0)] = -1
        steps.append((texels, corners))
    return steps


def _adjoin(
    position: Vector, normal: Vector, texels: np.ndarray, corners: np.ndarray
) -> np.ndarray:
    """Whether texels that are neighbours in the map are so on the surface too."""
    gap = position[:, corners] - position[:, None, texels]
    distance2, own = dot(gap, gap), normal[:, None, texels]
    is_near = distance2 <= 16 * np.median(distance2)
    is_level = np.abs(dot(normalize(gap), own)) < 0.3
    return (corners >= 0) & is_near & is_level & (dot(normal[:, corners], own) > _ALIKE)
