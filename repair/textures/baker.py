"""Fills an image with what Cycles shades with."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...batching import batches
from ...imaging import raster
from ...probe.query import Query, Sample
from ...probe.scene.pose import Pose
from ..tasks import POINTS_PER_RENDER, Task
from . import interpolation

_MARGIN = 4
_DRAFT_WIDTH = 512
_SURPRISE, _SURPRISE_RADIUS, _FEW_SURPRISES = 4 / 255, 12, 0.002

_EDGE = 0.07
"""A texel that stands this far from the mean of its neighbours lies on a hard edge."""
_MOST_EDGE_SAMPLES = 1 << 20
"""A large image that needs more is all grain, whose luck a pixel averages out by itself."""
_ROTATED_GRID = ((0.125, 0.375), (0.375, -0.125), (-0.125, -0.375), (-0.375, 0.125))

Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True, eq=False)
class Chart:
    """Triangles in an image, and how to learn what belongs on them."""

    uvs: np.ndarray
    """(T, 3, 2)"""
    query: Callable[[raster.Hits], tuple[Query, Pose]]
    values: Callable[[Sample], np.ndarray]
    """Gives (channels, N)."""


class BakedImage:
    def __init__(self, charts: Sequence[Chart], channels: int, size: Size) -> None:
        self.charts, self.size = charts, size
        self.image = np.zeros((channels, *size[::-1]), np.float32)
        self.covered = np.zeros(size[::-1], bool)

    @property
    def texels(self) -> np.ndarray:
        """(channels, height × width), and no copy."""
        return self.image.reshape(len(self.image), -1)

    def only(self, channels: np.ndarray) -> "BakedImage":
        some = copy(self)
        some.image = self.image[channels]
        return some

    def grow(self, width: int) -> np.ndarray:
        """Gives the islands a margin, and returns the texels that now hold a value."""
        fill, filled = raster.margin(self.covered, width), self.covered.copy()
        fill.apply(self.image)
        fill.apply(filled)
        return filled


class _Texels(NamedTuple):
    chart: Chart
    hits: raster.Hits


def bake(
    charts: Sequence[Chart],
    channels: int,
    size: Size,
    *,
    edge_samples: int = _MOST_EDGE_SAMPLES,
    draft: BakedImage | None = None,
) -> Task[BakedImage]:
    """What lies between the charts is filled from them.

    Without `edge_samples` each texel is the value at its centre, as an image's own texels are.
    `draft` is a smaller bake of the same, whose smooth parts need not be measured again.
    """
    canvas, (width, height) = BakedImage(charts, channels, size), size
    if edge_samples and width >= 2 * _DRAFT_WIDTH and height >= 8:
        if draft is None or draft.size[0] < _DRAFT_WIDTH:
            draft = BakedImage(
                charts, channels, (_DRAFT_WIDTH, max(height * _DRAFT_WIDTH // width, 4))
            )
            yield from _fill(draft)
        yield from _interpolate(canvas, draft)
    yield from _fill(canvas)
    if most_edges := min(edge_samples, _MOST_EDGE_SAMPLES) // len(_ROTATED_GRID):
        canvas.grow(1)
        edge = _EDGE
        while (
            edges := interpolation.curved(canvas.image, edge) & canvas.covered
        ).sum() > most_edges:
            edge *= 1.6
        yield from _supersample(canvas, edges)
    if not canvas.covered.all():
        raster.flood(canvas.image, canvas.grow(_MARGIN))
    return canvas


def clashes(charts: Sequence[Chart], channels: int) -> Task[float]:
    """The share of the charts that lies under another one which looks different."""
    side = 48
    canvas, seen = BakedImage(charts, channels, (side, side)), []

    def note(pixels: np.ndarray, values: np.ndarray) -> None:
        canvas.texels[:, pixels] = values
        seen.append((pixels, values))

    yield from _read((_Texels(c, raster.band(c.uvs * side, side, side)) for c in charts), note)
    differing = [_gap(canvas.texels[:, pixels], values) > 0.02 for pixels, values in seen]
    return float(np.concatenate(differing).mean()) if differing else 1.0


def _gap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The root weighs darks about as sRGB does."""
    return np.abs(np.sqrt(np.abs(first)) - np.sqrt(np.abs(second))).max(axis=0)


def _fill(canvas: BakedImage) -> Task[None]:
    """Measures every texel that has no value yet."""

    def put(pixels: np.ndarray, values: np.ndarray) -> None:
        canvas.texels[:, pixels] = values
        canvas.covered.put(pixels, True)

    yield from _read(_centres(canvas, ~canvas.covered, slivers=True), put)


def _interpolate(canvas: BakedImage, draft: BakedImage) -> Task[None]:
    """Enlarges the smooth parts of the draft, but for where spot checks find what it missed."""
    trusted = interpolation.enlarge(draft.image, draft.covered, canvas.image)
    spots, surprises = trusted & interpolation.spot_checks(trusted.shape), np.zeros_like(trusted)

    def compare(pixels: np.ndarray, values: np.ndarray) -> None:
        surprises.put(pixels, _gap(canvas.texels[:, pixels], values) > _SURPRISE)

    yield from _read(_centres(canvas, spots), compare)
    if surprises.sum() <= _FEW_SURPRISES * spots.sum():  # more would be all over the surface
        trusted &= ~surprises
        trusted.put(raster.margin(surprises, _SURPRISE_RADIUS).targets, False)
        canvas.covered = trusted


def _supersample(canvas: BakedImage, wanted: np.ndarray) -> Task[None]:
    """Makes each wanted texel the mean of five samples."""
    counts = np.ones(wanted.size, np.uint8)

    def add(pixels: np.ndarray, values: np.ndarray) -> None:
        counts[pixels] += 1
        canvas.texels[:, pixels] += (values - canvas.texels[:, pixels]) / counts[pixels]

    yield from _read((t for shift in _ROTATED_GRID for t in _centres(canvas, wanted, shift)), add)


def _centres(
    canvas: BakedImage, wanted: np.ndarray, shift: Sequence[float] = (0, 0), slivers: bool = False
) -> Iterator[_Texels]:
    """A point for each wanted texel, on the first chart that covers it."""
    (width, height), wanted = canvas.size, wanted.copy()
    step = max(POINTS_PER_RENDER // width, 1)
    for chart in canvas.charts:
        corners = chart.uvs * canvas.size - shift
        for top in range(0, height, step):
            if wanted[top : top + step].any():
                hits = raster.band(corners, width, height, range(top, top + step))
                yield _Texels(chart, _claim(hits, wanted))
    for chart in canvas.charts if slivers else ():
        yield _Texels(chart, _claim(raster.slivers(chart.uvs * canvas.size, ~wanted), wanted))


def _claim(hits: raster.Hits, wanted: np.ndarray) -> raster.Hits:
    kept = np.flatnonzero(wanted.take(hits.pixels))
    if len(kept) < len(hits.pixels):
        hits = raster.Hits(*(column[..., kept] for column in hits))
    wanted.put(hits.pixels, False)
    return hits


def _read(texels: Iterable[_Texels], take: Callable[[np.ndarray, np.ndarray], None]) -> Task[None]:
    """Gives `take` the flat indices of the texels that Cycles finds, and their values."""
    texels = (some for some in texels if len(some.hits.pixels))
    for batch in batches(texels, lambda some: len(some.hits.pixels), POINTS_PER_RENDER):
        answers = yield [chart.query(hits) for chart, hits in batch]
        for (chart, hits), samples in zip(batch, answers, strict=True):
            for sample in samples:
                for start in range(0, len(sample.indices), raster.BATCH):
                    some = sample.take(slice(start, start + raster.BATCH))
                    take(hits.pixels[some.indices], chart.values(some))
