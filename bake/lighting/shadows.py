"""Which beams reach the texels of a map.

A ray for every beam at every texel would take minutes. So a texel takes the word of those round
it, and casts rays only for the beams on which they disagree.
"""

from collections.abc import Hashable

import numpy as np

from ...brdf.algebra import dot
from ...gltf.surface import Points
from .beams import Beams
from .rays import Occluders

_UNKNOWN, _CLEAR, _BLOCKED, _DISPUTED = range(4)
"""As bits, so that the states of several texels add up by OR."""

_GENTLE = 0.9
"""The least cosine between a face and a corner's normal that stands for a curve."""


class Shadows:
    def __init__(self, occluders: Occluders, points: Points) -> None:
        self._occluders = occluders
        lift = occluders.clearance(points.position) + _bulge(points)
        self._origin = points.position + points.face_normal * lift
        self._states: dict[Hashable, np.ndarray] = {}
        """For each set of beams, (texel, beam). The last row stands for no texel."""

    def inherit(self, texels: np.ndarray, corners: np.ndarray) -> None:
        """Gives texels what is known at their (4, N) corners, where -1 is none."""
        for states in self._states.values():
            states[texels] = np.bitwise_or.reduce(states[corners])

    def doubt(self, texels: np.ndarray, name: Hashable, beams: np.ndarray) -> None:
        if name in self._states:
            self._states[name][np.ix_(texels, beams)] = _DISPUTED

    def reach(
        self, texels: np.ndarray, name: Hashable, beams: Beams, wanted: np.ndarray
    ) -> np.ndarray:
        """Those of the `wanted` (K, N) beams at these texels that nothing blocks."""
        if name not in self._states:
            self._states[name] = np.zeros((self._origin.shape[1] + 1, len(beams)), np.uint8)
        states, asked = self._states[name][texels], wanted.T
        row, beam = np.nonzero(((states == _UNKNOWN) | (states == _DISPUTED)) & asked)
        states[row, beam] = _CLEAR + self.cast(texels, beams, beam, row)
        states *= asked
        self._states[name][texels] = states
        return np.ascontiguousarray(states.T) == _CLEAR

    def cast(
        self, texels: np.ndarray, beams: Beams, beam: np.ndarray, row: np.ndarray
    ) -> np.ndarray:
        """Whether each `beam` is blocked, at the texel in that `row` of `texels`."""

        def picked(values: np.ndarray) -> np.ndarray:
            *components, height, width = values.shape
            index = beam * (width * (height > 1)) + row * (width > 1)
            return values.reshape(*components, -1).take(index, axis=-1)

        origin = self._origin.take(texels[row], axis=1)
        return self._occluders.block(origin, picked(beams.direction), picked(beams.distance))


def _bulge(points: Points) -> np.ndarray:
    """How far the smooth surface that the normals suggest lies above the flat face.

    Rays start there, or a coarse ball would shadow itself in facets (Hanika 2021).
    """
    height = np.zeros(len(points))
    for corner, weight in zip(np.eye(3), points.weights, strict=True):
        at = Points(points.instance, points.triangles, corner[:, None])
        is_gentle = dot(at.normal, points.face_normal) > _GENTLE
        height += weight * np.maximum(dot(at.position - points.position, at.normal), 0) * is_gentle
    return height
