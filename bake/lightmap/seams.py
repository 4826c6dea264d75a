"""Makes two charts show the same light along an edge where the surface is smooth.

The texels there change as little as they can for bilinear lookups on both sides to agree, by least
squares (Iwanicki 2013).
"""

import numpy as np

from ...gltf.mikktspace import next_round_vertex, weld
from .layout import Layout
from .surface import Surface

_SMOOTH = 0.99
"""The least cosine between the normals on the two sides of a seam. Light does jump at a crease."""
_ROUNDS = 40


def stitch(image: np.ndarray, layout: Layout, surface: Surface) -> None:
    """Changes a (3, side, side) image in place."""
    first, second = _points_on_seams(layout, surface)
    if not len(first):
        return
    (texels, weights), (others, other_weights) = (
        bilinear_taps(p, layout.side) for p in (first, second)
    )
    used, taps = np.unique(np.c_[texels, others], return_inverse=True)
    taps, weights = taps.reshape(-1, 8), np.c_[weights, -other_weights]
    # Each row's weights add up to 2 in size, so with this step the rounds converge.
    step = 1 / np.maximum(2 * np.bincount(taps.ravel(), np.abs(weights).ravel()), 1)
    for plane in image:
        values = plane.take(used)
        for _ in range(_ROUNDS):
            gaps = (values[taps] * weights).sum(axis=1, keepdims=True)
            values -= step * np.bincount(taps.ravel(), (gaps * weights).ravel())
        plane.put(used, np.maximum(values, 0))


def _points_on_seams(layout: Layout, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Two lists of places in the atlas, (N, 2), that are the same places on the surface."""
    triangles, charts = layout.charts.triangles, layout.charts.numbers.repeat(3)
    corners = surface.corners[triangles].reshape(-1, 3)
    vertices = weld(corners.T.round(7).astype(np.float32)).reshape(-1, 3)
    normals = surface.normals[triangles].reshape(-1, 3)
    own, across = np.arange(len(corners)), next_round_vertex(vertices)
    is_seam = (charts < charts[across]) & ((normals * normals[across]).sum(axis=1) > _SMOOTH)
    own, across = own[is_seam], across[is_seam]

    def on_edges(starts: np.ndarray, turn: int, along: np.ndarray) -> np.ndarray:
        """(2, N, 2): for each side, the point so far from each corner towards the next."""
        weights = np.zeros((len(starts), 3))
        weights[np.arange(len(starts)), starts % 3] = 1 - along
        weights[np.arange(len(starts)), (starts + turn) % 3] = along
        return layout.locate(starts // 3, weights)

    ends = [
        [on_edges(c, t, np.full(len(c), x)) for x in (0, 1)] for c, t in ((own, 1), (across, -1))
    ]
    lengths = np.max([np.linalg.norm(b[0] - a[0], axis=1) for a, b in ends], axis=0)
    counts = (2 * lengths).astype(np.intp) + 1
    edge = np.arange(len(own)).repeat(counts)
    along = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + 0.5) / counts[edge]
    is_lit = (layout.sides[charts[own]] & layout.sides[charts[across]])[edge].T
    return on_edges(own[edge], 1, along)[is_lit], on_edges(across[edge], -1, along)[is_lit]


def bilinear_taps(places: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 4) texels of a bilinear lookup at each place, and their weights."""
    corner = np.floor(places - 0.5).astype(np.intp)
    x, y = (places - 0.5 - corner).T
    weights = np.c_[(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]
    return (corner @ (1, side))[:, None] + (0, 1, side, side + 1), weights
