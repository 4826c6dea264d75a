"""Fills a layout with denoised light, with none of the black that lies inside bodies."""

from dataclasses import dataclass

import numpy as np
from mathutils.kdtree import KDTree

from ...brdf.algebra import tangent_frame
from ...brdf.color import luminance
from ...imaging import raster
from ...progress import Progress, part
from ..cycles.denoise import denoised_faithfully
from ..cycles.irradiance import Meter
from .layout import Layout
from .seams import bilinear_taps
from .surface import Spots, Tracer, unit
from .texels import Samples, samples_of

_MARGIN = 4


@dataclass(frozen=True)
class LightMap:
    layout: Layout
    irradiance: np.ndarray
    """(3, side, side)"""
    typical: float
    """The mean of its luminance."""

    def at(self, spots: Spots) -> np.ndarray:
        """(3, N): the irradiance there, as a bilinear filter reads it."""
        triangles = self.layout.charts.triangles  # One with no area has no chart.
        rows = np.searchsorted(triangles, spots.triangles).clip(max=len(triangles) - 1)
        front, back = self.layout.locate(rows, spots.weights)
        texels, weights = bilinear_taps(
            np.where(spots.is_back[:, None], back, front), self.layout.side
        )
        return (self.irradiance.reshape(3, -1)[:, texels] * weights).sum(axis=2, dtype=np.float32)


@dataclass(frozen=True)
class Painter:
    meter: Meter
    tracer: Tracer
    is_outside: np.ndarray
    """For each triangle, whether its back can be seen. If not, it is the inside of a body."""

    def __call__(self, layout: Layout, samples: int, progress: Progress) -> LightMap:
        every = samples_of(layout)
        # A point inside a wall is black, and would darken the texel that it shares with the room.
        is_open = ~self._buried(every.spots)
        is_open |= not is_open.any()
        points, covered = every.take(is_open), np.zeros((layout.side, layout.side), bool)
        covered.put(points.texels, True)
        # The ring round each chart gets rays of its own: copied noise would pass for detail.
        ring = raster.margin(covered, 1)
        texels, sources = (
            np.r_[np.flatnonzero(covered), more] for more in (ring.targets, ring.sources)
        )
        ring.apply(covered)

        image = np.zeros((12, *covered.shape), np.float32)
        halves = self.meter.irradiance(points.four_each(sources), samples, part(progress, 0, 0.9))
        guides = self._guides(points.take(np.searchsorted(points.texels, sources)))
        image.reshape(12, -1)[:, texels] = np.vstack([*halves, guides])
        progress(0.9, "Denoising the light")
        clean = denoised_faithfully(covered, *np.split(image, 4))
        typical = float(luminance(clean)[covered].mean())

        # Where two boxes abut, a GPU lets the faces between them show through as a hairline.
        lost = every.take(~covered.take(every.texels)).one_each()
        raster.Fill(lost.texels, self._nearest(lost, points.one_each())).apply(clean)
        covered.put(lost.texels, True)
        _fill(clean, covered)
        return LightMap(layout, clean, typical)

    def _buried(self, spots: Spots) -> np.ndarray:
        """Those from which three of four rays meet the inside of a body.

        One may meet a second body that reaches into the first. The rays are low, so that they get
        out from under a roof of single faces.
        """
        origins, up = self.meter.surface.above(spots, 2), self.meter.surface.outward(spots)
        misses = np.zeros(len(up), int)
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            some = np.flatnonzero(misses < 2)
            right, ahead = tangent_frame(up[some].T)
            hits = self.tracer.cast(origins[some], unit(up[some] / 4 + (x * right + y * ahead).T))
            misses[some] += ~hits.is_back | self.is_outside[hits.triangles]
        return misses < 2

    def _guides(self, points: Samples) -> np.ndarray:
        """(6, N), for the denoiser: a colour for each side of each chart, and the normal."""
        tints = np.random.default_rng(0).uniform(0.2, 1, (3, 2 * points.charts.max() + 2))
        normals = unit(points.spots.blend(self.meter.surface.normals)).T
        signs = np.where(points.is_back, -1, 1)
        return np.vstack([tints[:, 2 * points.charts + points.is_back], normals * signs])

    def _nearest(self, wanted: Samples, known: Samples) -> np.ndarray:
        """For each wanted point, the texel of the known one that is nearest in space."""
        corners, tree = self.meter.surface.corners, KDTree(len(known.texels))
        for position, texel in zip(
            known.spots.blend(corners).tolist(), known.texels.tolist(), strict=True
        ):
            tree.insert(position, texel)
        tree.balance()
        return np.array([tree.find(p)[1] for p in wanted.spots.blend(corners).tolist()], np.intp)


def _fill(image: np.ndarray, covered: np.ndarray) -> None:
    """Gives each texel that is not covered the value of a covered one nearby."""
    margin, grown = raster.margin(covered, _MARGIN), covered.copy()
    margin.apply(grown)
    margin.apply(image)
    raster.flood(image, grown)
