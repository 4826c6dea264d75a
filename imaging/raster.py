"""Triangles to the texels whose centres they cover, and margins round the islands they make.

Coordinates are in texels: texel (row r, column c) has its centre at (c + ½, r + ½) and the flat
index r · width + c. So glTF's UVs times the size give an image whose top row comes first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BATCH = 1 << 15
"""Few enough points that the arrays of a shading calculation stay in the processor's cache."""


class Hits(NamedTuple):
    pixels: np.ndarray
    """(N,) flat indices. One that lies under several triangles appears once for each."""
    triangles: np.ndarray
    """(N,)"""
    weights: np.ndarray
    """(3, N) float32 barycentric coordinates."""


def rasterize(
    corners: np.ndarray, width: int, height: int, rows: range | None = None, batch: int = BATCH
) -> Iterator[Hits]:
    """Every hit of the (T, 3, 2) triangles, or those in a band of `rows`, about `batch` at a time.

    A centre on an edge belongs to the triangle to its right or below it. Both triangles at an edge
    work out where it crosses a row by the same arithmetic, so no texel is missed or hit twice.
    """
    rows = range(height) if rows is None else rows
    y = np.ascontiguousarray(corners[:, :, 1].T)
    top, bottom = y.min(axis=0), y.max(axis=0)
    first, end = (_next_centre(edge, rows.start, min(rows.stop, height)) for edge in (top, bottom))
    crossing = np.flatnonzero(end > first)
    for part in _parts((end - first)[crossing], batch):
        chosen = crossing[part]
        spans = _Spans(corners[chosen], first[chosen], end[chosen], width)
        for some in _parts(spans.lengths, batch):
            pixels, triangles, weights = spans.hits(some)
            if len(pixels):
                yield Hits(pixels, chosen[triangles], weights)


def band(corners: np.ndarray, width: int, height: int, rows: range | None = None) -> Hits:
    """All of `rasterize`'s hits at once."""
    none = Hits(np.empty(0, np.intp), np.empty(0, np.intp), np.empty((3, 0), np.float32))
    batches = [none, *rasterize(corners, width, height, rows)]
    return Hits(*(np.concatenate(column, axis=-1) for column in zip(*batches, strict=True)))


def hidden_texels(corners: np.ndarray, size: int) -> np.ndarray:
    """(T,): how many texels each triangle loses, when every texel is given to only one."""
    holder, lost = np.full(size * size, -1, np.int32), np.zeros(len(corners), np.intp)
    for pixels, triangles, _ in rasterize(corners, size, size):
        free = holder[pixels] < 0
        holder[pixels[free]] = triangles[free]
        np.add.at(lost, triangles[holder[pixels] != triangles], 1)
    return lost


def slivers(corners: np.ndarray, covered: np.ndarray) -> Hits:
    """The centroids of triangles that lie in a texel which the (H, W) mask has empty, one a texel.

    An island thinner than a texel can miss every centre. These hits give it values of its own.
    """
    height, width = covered.shape
    x, y = ((corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3).T
    inside = np.flatnonzero((x >= 0) & (x <= width) & (y >= 0) & (y <= height))
    row, column = np.minimum(y[inside], height - 1), np.minimum(x[inside], width - 1)
    pixels = row.astype(np.intp) * width + column.astype(np.intp)
    empty = ~covered.ravel()[pixels]
    pixels, first = np.unique(pixels[empty], return_index=True)
    return Hits(pixels, inside[empty][first], np.full((3, len(pixels)), 1 / 3, np.float32))


def _next_centre(coordinate: np.ndarray, low: int, high: int) -> np.ndarray:
    """The first row or column whose centre is not before `coordinate`."""
    return np.clip(np.ceil(coordinate.astype(np.float64) - 0.5), low, high).astype(np.intp)


def _parts(sizes: np.ndarray, limit: int) -> Iterator[slice]:
    """Runs of items whose sizes add up to about `limit`."""
    ends = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] + limit))
        yield slice(start, stop)
        start = stop


def _counting(lengths: np.ndarray) -> np.ndarray:
    """0, 1, 2, … within each of the runs."""
    ends = np.cumsum(lengths)
    return np.arange(ends[-1]) - (ends - lengths).repeat(lengths)


class _Spans:
    """The run of texels that each triangle covers in each of its rows."""

    def __init__(self, corners: np.ndarray, first: np.ndarray, end: np.ndarray, width: int) -> None:
        heights = end - first
        self.triangles = np.arange(len(corners)).repeat(heights)
        rows = first.repeat(heights) + _counting(heights)
        x, y = np.ascontiguousarray(corners.T, np.float64).repeat(heights, axis=2)
        centre = rows + 0.5

        left, right = np.full(len(rows), np.inf), np.full(len(rows), -np.inf)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for i, j in ((0, 1), (1, 2), (2, 0)):
                above_i, above_j = centre - y[i], centre - y[j]
                # Swapping the ends negates both halves of this fraction, so it rounds alike.
                crossing = (x[j] * above_i - x[i] * above_j) / (above_i - above_j)
                crossing[(above_i >= 0) == (above_j >= 0)] = np.nan
                left, right = np.fmin(left, crossing), np.fmax(right, crossing)
        columns = _next_centre(left, 0, width)
        self.lengths = np.maximum(_next_centre(right, 0, width) - columns, 0)
        self._starts = rows * width + columns

        (dx1, dx2), (dy1, dy2) = x[1:] - x[0], y[1:] - y[0]
        area = dx1 * dy2 - dx2 * dy1
        scale = 1 / np.where(np.abs(area) > 1e-20, area, np.inf)
        dx, dy = columns + 0.5 - x[0], centre - y[0]
        weights = [dx * dy2 - dy * dx2, dy * dx1 - dx * dy1, dy2, -dy1]
        self._weights_and_steps = (np.array(weights) * scale).astype(np.float32)

    def hits(self, some: slice) -> Hits:
        lengths = self.lengths[some]
        along = _counting(lengths)
        spread = self._weights_and_steps[:, some].repeat(lengths, axis=1)
        weights = np.empty((3, len(along)), np.float32)
        weights[1:] = spread[:2] + spread[2:] * along.astype(np.float32)
        weights[0] = 1 - weights[1] - weights[2]
        pixels = self._starts[some].repeat(lengths) + along
        return Hits(pixels, self.triangles[some].repeat(lengths), weights)


@dataclass(frozen=True)
class Fill:
    """Empty texels and the texels that they copy, as flat indices. One serves many maps."""

    targets: np.ndarray
    sources: np.ndarray

    def apply(self, image: np.ndarray) -> None:
        """Changes a contiguous (H, W) or (C, H, W) image in place."""
        for plane in image if image.ndim == 3 else [image]:
            plane.put(self.targets, plane.take(self.sources))


_SIDES_THEN_CORNERS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


def margin(covered: np.ndarray, width: int) -> Fill:
    """Grows the islands of an (H, W) mask by `width` texels."""
    height, stride = covered.shape
    around = np.pad(covered, 1, "edge")
    inner = around[:-2] & around[1:-1] & around[2:]
    sources = np.flatnonzero(covered & ~(inner[:, :-2] & inner[:, 1:-1] & inner[:, 2:]))
    filled, front = covered.flatten(), sources
    grown = [(front[:0], sources[:0])]
    for _ in range(width):
        rows, columns = np.divmod(front, stride)
        ring = []
        for down, right in _SIDES_THEN_CORNERS:
            beside = np.ravel_multi_index((rows + down, columns + right), (height, stride), "clip")
            fresh = ~filled[beside]
            ring.append((beside[fresh], sources[fresh]))
            filled[beside] = True
        front, sources = (np.concatenate(column) for column in zip(*ring, strict=True))
        if not len(front):
            break
        grown.append((front, sources))
    return Fill(*(np.concatenate(column) for column in zip(*grown, strict=True)))


def flood(image: np.ndarray, filled: np.ndarray) -> None:
    """Gives every texel that the (H, W) mask has empty a value from nearby, in place.

    It takes the nearest filled texel of its row, and an empty row copies the nearest other. That is
    enough to keep the background out of distant mip levels, and it compresses well.
    """
    used = filled.any(axis=1)
    for row in np.flatnonzero(used & ~filled.all(axis=1)):
        image[..., row, :] = image[..., row, :].take(_nearest(filled[row]), axis=-1)
    if used.any():
        for row, source in zip(np.flatnonzero(~used), _nearest(used)[~used], strict=True):
            image[..., row, :] = image[..., source, :]


def _nearest(mask: np.ndarray) -> np.ndarray:
    """For each place in a row, the nearest at which `mask` holds."""
    places = np.flatnonzero(mask)
    limits = np.concatenate([[0], (places[:-1] + places[1:]) // 2 + 1, [len(mask)]])
    return places.repeat(np.diff(limits))
