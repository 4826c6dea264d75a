"""The points of a surface that each texel of a layout stands for."""

from typing import NamedTuple

import numpy as np

from ...gltf.surface import inset
from ...imaging import raster
from .layout import Layout
from .surface import Spots


class Samples(NamedTuple):
    """Sorted by texel."""

    texels: np.ndarray
    """Flat indices into the atlas."""
    charts: np.ndarray
    places: np.ndarray
    """(N, 2), as in `Charts.flat`."""
    triangles: np.ndarray
    weights: np.ndarray
    is_back: np.ndarray

    @property
    def spots(self) -> Spots:
        return Spots(self.triangles, self.weights, self.is_back)

    def take(self, some: np.ndarray) -> "Samples":
        return Samples(*(column[some] for column in self))

    def one_each(self) -> "Samples":
        """The first sample of each texel."""
        return self.take(np.unique(self.texels, return_index=True)[1])

    def four_each(self, texels: np.ndarray) -> Spots:
        """Four spots for each of these texels. One that has fewer samples repeats them."""
        first, end = (np.searchsorted(self.texels, texels, side) for side in ("left", "right"))
        rows = first[:, None] + np.arange(4) * (end - first)[:, None] // 4
        return self.spots.take(rows.ravel())


def samples_of(layout: Layout) -> Samples:
    """One in each quarter of a texel that the surface covers. No triangle is too thin for any."""
    charts, (triangles, piece_weights) = layout.charts, layout.pieces
    pieces, is_back = np.nonzero(layout.sides[charts.numbers[triangles]])
    corners, side = layout.corners[is_back, pieces], layout.side
    quarters, rows, weights = raster.band(2 * corners, 2 * side, 2 * side)
    row, column = np.divmod(quarters, 2 * side)
    texels = row // 2 * side + column // 2

    thin_rows, thin_weights = _along_medians(corners)
    column, row = np.einsum("kn,nkc->cn", thin_weights, corners[thin_rows]).astype(np.intp)
    is_new = ~np.isin(row * side + column, texels)
    texels = np.r_[texels, (row * side + column)[is_new]]
    rows, weights = np.r_[rows, thin_rows[is_new]], np.c_[weights, thin_weights[:, is_new]]

    order = np.argsort(texels, kind="stable")
    rows = rows[order]
    on_pieces = Spots(pieces[rows], inset(weights[:, order]).T, is_back[rows] > 0)
    spots = Spots(triangles[on_pieces.triangles], on_pieces.blend(piece_weights), on_pieces.is_back)
    return Samples(
        texels[order],
        charts.numbers[spots.triangles],
        spots.blend(charts.flat),
        *spots._replace(triangles=charts.triangles[spots.triangles]),
    )


def _along_medians(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points under a texel apart on each triangle's longest median: its row, and (3, N) weights."""
    medians = np.linalg.norm(1.5 * (corners - corners.mean(axis=1, keepdims=True)), axis=2)
    counts = medians.max(axis=1).astype(np.intp) + 1
    rows = np.arange(len(corners)).repeat(counts)
    along = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows] + 0.5) / counts[rows]
    is_tip = np.arange(3)[:, None] == medians.argmax(axis=1)[rows]
    return rows, np.where(is_tip, along, (1 - along) / 2)
