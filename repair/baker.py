"""Fills textures with what Cycles shades with, many textures to a render."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..batching import batches
from ..gltf.properties import PROPERTIES
from ..imaging import raster
from ..probe.fit import nearest_parameters
from ..probe.surface import Prober
from ..probe.target import Sample
from . import guess
from .needs import Need
from .sites import Site, Sketch, differs
from .stored import stored

_PIXELS_PER_RENDER = 1 << 20
_MARGIN = 4
_SKETCH_SIZE = 48
_GUESS_SIZE = 512
_SURPRISE = 4 / 255

_EDGE = 0.12
"""A texel that stands this far from the mean of its neighbours lies on a hard edge."""
_ROTATED_GRID = ((0.125, 0.375), (0.375, -0.125), (-0.125, -0.375), (-0.375, 0.125))


@dataclass(frozen=True, eq=False)
class Order:
    """Some fields of one material, to be baked over the UVs of some sites."""

    need: Need
    sites: Sequence[Site]
    fields: tuple[str, ...]
    width: int = 0
    height: int = 0
    smooth_edges: bool = True
    """Off for an image that is only recoloured, whose texels must stay its own."""

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each field lies among the channels of a canvas."""
        ends = np.cumsum([len(PROPERTIES[field].channels) for field in self.fields])
        return {
            f: slice(end - len(PROPERTIES[f].channels), end)
            for f, end in zip(self.fields, ends, strict=True)
        }

    def values(self, sample: Sample, site: Site) -> np.ndarray:
        """(channels, N)"""
        p = nearest_parameters(sample, tinted_specular=self.need.tinted_specular)
        values = stored(p, sample.points, site.uv_set, self.fields, self.need).values()
        return np.concatenate([np.broadcast_to(v, (len(v), len(sample.indices))) for v in values])


class Canvas:
    def __init__(self, order: Order) -> None:
        self.order = order
        channels = order.rows[order.fields[-1]].stop
        self.image = np.zeros((channels, order.height, order.width), np.float32)
        self.covered = np.zeros((order.height, order.width), bool)

    def field(self, name: str) -> np.ndarray:
        return self.image[self.order.rows[name]]

    def put(self, pixels: np.ndarray, values: np.ndarray) -> None:
        self.image.reshape(len(self.image), -1)[:, pixels] = values
        self.covered.put(pixels, True)

    def grow(self, width: int) -> np.ndarray:
        """Gives the islands a margin, and returns the texels that now hold a value."""
        fill, filled = raster.margin(self.covered, width), self.covered.copy()
        fill.apply(self.image)
        fill.apply(filled)
        return filled


class _Ask(NamedTuple):
    canvas: Canvas
    site: Site
    hits: raster.Hits


def bake(prober: Prober, orders: Iterable[Order]) -> Iterator[Canvas]:
    """Finished canvases, in order. Only a render's worth of them is in memory at a time."""
    for batch in batches(orders, lambda order: order.width * order.height, _PIXELS_PER_RENDER):
        canvases = [Canvas(order) for order in batch]
        for canvas in canvases:
            if canvas.order.smooth_edges and canvas.order.width >= 2 * _GUESS_SIZE:
                _guess(prober, canvas)
        _fill(prober, canvases)
        _smooth_edges(prober, canvases)
        for canvas in canvases:
            if not canvas.covered.all():
                raster.flood(canvas.image, canvas.grow(_MARGIN))
            yield canvas


def _fill(prober: Prober, canvases: list[Canvas]) -> None:
    """Measures every texel that has no value yet."""
    asks = (ask for canvas in canvases for ask in _texels(canvas, ~canvas.covered, slivers=True))
    for ask, pixels, values in _answers(prober, asks):
        ask.canvas.put(pixels, values)


def _guess(prober: Prober, canvas: Canvas) -> None:
    """Interpolates the smooth parts of a smaller bake, unless spot checks find what it missed."""
    small = Canvas(replace(canvas.order, width=_GUESS_SIZE, height=_GUESS_SIZE))
    _fill(prober, [small])
    trusted = guess.enlarge(small.image, small.covered, canvas.image)
    spots = _texels(canvas, trusted & guess.spot_checks(trusted.shape))
    guessed = canvas.image.reshape(len(canvas.image), -1)
    surprises = sum(
        (np.abs(np.sqrt(guessed[:, pixels]) - np.sqrt(values)) > _SURPRISE).any(axis=0).sum()
        for _, pixels, values in _answers(prober, spots)
    )
    if not surprises:
        canvas.covered = trusted


def sketch(prober: Prober, orders: Sequence[Order]) -> dict[Site, Sketch]:
    """A tiny bake of each site of each order, to see which can share a texture."""
    asks = []
    for order in orders:
        for site in order.sites:
            hits = site.hits(_SKETCH_SIZE, _SKETCH_SIZE)
            if len(order.sites) == 1 and len(np.unique(hits.pixels)) == len(hits.pixels):
                hits = site.hits(_SKETCH_SIZE, _SKETCH_SIZE, range(0))  # nothing can clash
            asks.append(
                _Ask(
                    Canvas(replace(order, sites=[site], width=_SKETCH_SIZE, height=_SKETCH_SIZE)),
                    site,
                    hits,
                )
            )
    clashing = set()
    for ask, pixels, values in _answers(prober, asks):
        ask.canvas.put(pixels, values := np.sqrt(values))
        kept = ask.canvas.image.reshape(len(values), -1)[:, pixels]
        if differs(kept, values, len(pixels)):
            clashing.add(ask.canvas)
    return {
        site: Sketch(c.image.reshape(len(c.image), -1), c.covered.ravel(), c in clashing)
        for c, site, _ in asks
    }


def _texels(
    canvas: Canvas, wanted: np.ndarray, shift: Sequence[float] = (0, 0), slivers: bool = False
) -> Iterator[_Ask]:
    """A point for each wanted texel, on the first site that covers it."""
    order, wanted = canvas.order, wanted.copy()
    step = max(_PIXELS_PER_RENDER // order.width, 1)
    for site in order.sites:
        for top in range(0, order.height, step):
            if wanted[top : top + step].any():
                hits = site.hits(order.width, order.height, range(top, top + step), shift)
                yield _Ask(canvas, site, _claim(hits, wanted))
    for site in order.sites if slivers else ():
        hits = raster.slivers(site.uv_triangles * (order.width, order.height), ~wanted)
        yield _Ask(canvas, site, _claim(hits, wanted))


def _claim(hits: raster.Hits, wanted: np.ndarray) -> raster.Hits:
    kept = np.flatnonzero(wanted.take(hits.pixels))
    if len(kept) < len(hits.pixels):
        hits = raster.Hits(*(column[..., kept] for column in hits))
    wanted.put(hits.pixels, False)
    return hits


def _answers(prober: Prober, asks: Iterable[_Ask]) -> Iterator[tuple[_Ask, np.ndarray, np.ndarray]]:
    """The texels of each ask that Cycles found, and their values."""
    asks = (ask for ask in asks if len(ask.hits.pixels))
    for batch in batches(asks, lambda ask: len(ask.hits.pixels), _PIXELS_PER_RENDER):
        by_pose = defaultdict(list)
        for ask in batch:
            by_pose[ask.site.pose].append(ask)
        for pose, group in by_pose.items():
            targets = [ask.site.target(ask.site.points(ask.hits)) for ask in group]
            for ask, reading in zip(group, prober.read(targets, pose), strict=True):
                for sample in reading.samples:
                    yield (
                        ask,
                        ask.hits.pixels[sample.indices],
                        ask.canvas.order.values(sample, ask.site),
                    )


def _hard_edges(canvas: Canvas) -> np.ndarray:
    canvas.grow(1)
    return guess.curved(canvas.image, _EDGE) & canvas.covered


def _smooth_edges(prober: Prober, canvases: list[Canvas]) -> None:
    """Texels on a hard edge become the mean of five samples."""
    edges = {canvas: _hard_edges(canvas) for canvas in canvases if canvas.order.smooth_edges}
    edges = {canvas: mask for canvas, mask in edges.items() if mask.any()}
    asks = (a for c, mask in edges.items() for s in _ROTATED_GRID for a in _texels(c, mask, s))
    counts = {canvas: np.ones(mask.size, np.uint8) for canvas, mask in edges.items()}
    for ask, pixels, values in _answers(prober, asks):
        image, count = ask.canvas.image.reshape(len(values), -1), counts[ask.canvas]
        count[pixels] += 1
        image[:, pixels] += (values - image[:, pixels]) / count[pixels]
