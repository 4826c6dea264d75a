"""Shares the texels of an atlas among charts, by the density that each place asks for.

A large chart, such as a floor, is stretched unevenly along each of its axes. Its triangles are cut
where the stretch changes, so the map stays in one piece and has no seam.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...imaging.packing import pack
from .charts import Charts

_PADDING = 1
"""Texels round a chart. Its edge runs through texel centres, so filtering reads none of them."""
_LONGEST = 2040
"""Texels along one chart."""

_POWER = 4
"""Demands are averaged in this power, so that a small, sharp shadow outweighs its area."""

_BINS, _MAX_STRETCHES = 48, 9
_SAMPLES_TO_CUT = 16 * _BINS
_LEAST_STEP = 1.6
"""Two stretches whose densities differ by less than this factor are not worth a cut."""


class Demand(NamedTuple):
    """Samples of the density that is wanted. Only the ratios between densities count."""

    charts: np.ndarray
    places: np.ndarray
    """(N, 2), as in `Charts.flat`."""
    densities: np.ndarray
    """(N, 2), along each axis of the chart."""


class _Stretch(NamedTuple):
    """Maps one axis of a chart to a length that is in proportion to its texels."""

    places: np.ndarray
    lengths: np.ndarray


class Pieces(NamedTuple):
    """Triangles that lie flat in the atlas, in the order of the surface's. Most are whole ones."""

    rows: np.ndarray
    """(N,): the triangle in which each lies, as a row of `Charts`."""
    weights: np.ndarray
    """(N, 3, 3): the barycentric coordinates there of each of its corners."""


@dataclass(frozen=True)
class Layout:
    charts: Charts
    sides: np.ndarray
    """(charts, 2): whether the front and the back have texels, which then lie side by side."""
    spans: np.ndarray
    """(charts, 2): from the first texel's centre to the last one's."""
    origins: np.ndarray
    """(2, charts, 2): the first texel's centre, for the front and for the back."""
    stretches: dict[tuple[int, int], _Stretch]
    """By chart and axis, where the density is uneven."""

    @cached_property
    def side(self) -> int:
        return int((self.origins + self.spans).max() + 0.5 + _PADDING)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(*_cut(self.charts, self.stretches))

    @cached_property
    def corners(self) -> np.ndarray:
        """(2, N, 3, 2): those of the pieces in the atlas, for the front and for the back."""
        rows, weights = self.pieces
        return self.locate(rows.repeat(3), weights.reshape(-1, 3)).reshape(2, -1, 3, 2)

    def locate(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(2, N, 2): where points of the triangles in these rows lie, for each side."""
        numbers = self.charts.numbers[rows]
        flat = np.einsum("nk,nkc->nc", weights, self.charts.flat[rows])
        shares = flat / self.charts.extents[numbers]
        for (chart, axis), stretch in self.stretches.items():
            own = numbers == chart
            shares[own, axis] = np.interp(flat[own, axis], *stretch) / stretch.lengths[-1]
        return self.origins[:, numbers] + shares * self.spans[numbers]


def lay_out(charts: Charts, sides: np.ndarray, budget: int, demand: Demand | None) -> Layout:
    """About `budget` texels. With no demand, the density is even."""
    lengths, stretches = _lengths(charts, demand) if demand else (charts.extents, {})
    copies = sides.sum(axis=1)
    spans = _spans(lengths, copies, budget)
    one_side = spans + 1 + 2 * _PADDING
    boxes = one_side * np.c_[np.ones_like(copies), copies]
    fronts = np.floor(pack(boxes.T, 1)[0].T) + _PADDING + 0.5
    return Layout(charts, sides, spans, np.stack([fronts, fronts + boxes - one_side]), stretches)


def _lengths(charts: Charts, demand: Demand) -> tuple[np.ndarray, dict[tuple[int, int], _Stretch]]:
    """Each chart's extents times its density, and the uneven stretches by chart and axis."""
    powers = (demand.densities / demand.densities.max()) ** _POWER
    counts = np.bincount(demand.charts, minlength=len(charts.extents))
    sums = np.stack([np.bincount(demand.charts, p, len(counts)) for p in powers.T], axis=1)
    lengths = charts.extents * (sums / np.maximum(counts, 1)[:, None]) ** (1 / _POWER)
    stretches = {}
    for chart in np.flatnonzero(counts >= _SAMPLES_TO_CUT).tolist():
        own = demand.charts == chart
        for axis, extent in enumerate(charts.extents[chart]):
            stretch = _stretch(demand.places[own, axis], powers[own, axis], extent)
            if len(stretch.places) > 2:
                stretches[chart, axis], lengths[chart, axis] = stretch, stretch.lengths[-1]
    return lengths, stretches


def _stretch(places: np.ndarray, powers: np.ndarray, extent: float) -> _Stretch:
    """Starts from bins of equally many rows, and merges the neighbours that are most alike."""
    rows, row = np.unique(np.round(places / extent, 6), return_inverse=True)
    bin_of_row = np.arange(len(rows)) * min(_BINS, len(rows)) // len(rows)
    bins, lasts = bin_of_row[row], np.flatnonzero(np.diff(bin_of_row))
    edges = (rows[lasts] + rows[lasts + 1]) / 2 * extent
    counts, sums = np.bincount(bins), np.bincount(bins, powers)
    while True:
        densities = (sums / counts) ** (1 / _POWER)
        steps = np.abs(np.diff(np.log(densities)))
        waste = steps * steps / (1 / counts[1:] + 1 / counts[:-1])
        if len(counts) <= _MAX_STRETCHES:
            waste[steps > np.log(_LEAST_STEP)] = np.inf
        if not np.isfinite(waste).any():
            knots = np.r_[0, edges, extent]
            return _Stretch(knots, np.r_[0, np.cumsum(np.diff(knots) * densities)])
        first = waste.argmin()
        kept = np.delete(np.arange(len(counts)), first + 1)
        counts, sums = np.add.reduceat(counts, kept), np.add.reduceat(sums, kept)
        edges = np.delete(edges, first)


def _spans(lengths: np.ndarray, copies: np.ndarray, budget: int) -> np.ndarray:
    """(charts, 2) whole texels, at least 1, at the scale that uses the budget up."""

    def spans(scale: float) -> np.ndarray:
        return np.rint(lengths * (scale / lengths.max())).clip(1, _LONGEST)

    def cost(scale: float) -> float:
        return float((spans(scale) + 1 + 2 * _PADDING).prod(axis=1) @ copies)

    budget = max(budget, int(cost(0)) + budget // 2)  # Very many charts would leave nothing over.
    low, high = 0.0, float(_LONGEST)
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if cost(middle) <= budget else (low, middle)
    return spans(low)


def _cut(
    charts: Charts, stretches: dict[tuple[int, int], _Stretch]
) -> tuple[np.ndarray, np.ndarray]:
    """Pieces that no change of stretch crosses: each one's row in `charts`, and its weights."""
    is_whole = ~np.isin(charts.numbers, [chart for chart, _ in stretches])
    found = [_whole(np.flatnonzero(is_whole))]
    for chart in sorted({chart for chart, _ in stretches}):
        pieces, weights = _whole(np.flatnonzero(charts.numbers == chart))
        for axis in (0, 1):
            for line in stretches[chart, axis].places[1:-1] if (chart, axis) in stretches else ():
                heights = (weights @ charts.flat[pieces])[..., axis] - line
                heights[np.abs(heights) < 1e-6 * charts.extents[chart, axis]] = 0
                parents, weights = _split(weights, heights)
                pieces = pieces[parents]
        found.append((pieces, weights))
    pieces, weights = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(pieces, kind="stable")
    return pieces[order], weights[order]


def _whole(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pieces, np.tile(np.eye(3), (len(pieces), 1, 1))


def _split(corners: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cuts (N, 3, C) triangles where their (N, 3) heights are zero. Gives each piece's parent too.

    Each round halves one crossing edge of a triangle, and at most two of its edges cross.
    """
    parents = np.arange(len(corners))
    for _ in range(2):
        crosses = heights * np.roll(heights, -1, axis=1) < 0
        cut = np.flatnonzero(crosses.any(axis=1))
        rows, start = np.arange(len(cut)), crosses[cut].argmax(axis=1)
        end = (start + 1) % 3
        share = (heights[cut, start] / (heights[cut, start] - heights[cut, end]))[:, None]
        point = corners[cut, start] * (1 - share) + corners[cut, end] * share
        more_corners, more_heights = corners[cut], heights[cut]
        more_corners[rows, start], more_heights[rows, start] = point, 0
        corners[cut, end], heights[cut, end] = point, 0
        corners = np.concatenate([corners, more_corners])
        heights = np.concatenate([heights, more_heights])
        parents = np.r_[parents, parents[cut]]
    return parents, corners
