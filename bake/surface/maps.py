"""The maps of one object while they are being filled."""

import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...imaging import raster
from .options import SurfaceOptions
from .shading import Viewing

Reader = Callable[[Points], Iterable[tuple[np.ndarray | slice, Points, Parameters]]]
"""Yields some of the points at a time: their places among all, themselves, and their material.
It leaves out those that it cannot read."""

_REPORTED_MISSES, _REFUSED_MISSES = 0.001, 0.5


class Maps:
    def __init__(self, names: Sequence[str], options: SurfaceOptions, viewing: Viewing) -> None:
        self.options, self._viewing = options, viewing
        texels = options.size**2
        self.pixels = {n: np.zeros((options.channels(n), texels), np.float32) for n in names}
        self.covered = np.zeros(texels, bool)
        self._asked = np.zeros(texels, bool)

    def paint(
        self,
        instance: Instance,
        triangles: np.ndarray,
        read: Reader,
        batches: Iterable[raster.Hits],
    ) -> None:
        """Shades hits on the instance's `triangles`. Threads may paint different rows at once."""
        for hits in (hits for hits in batches if len(hits.pixels)):
            self._asked[hits.pixels] = True
            for some, points, p in read(Points(instance, triangles[hits.triangles], hits.weights)):
                pixels = hits.pixels[some]
                self.covered[pixels] = True
                with np.errstate(all="ignore"):  # `finish` reports what comes of it
                    shaded = self._viewing.shade(list(self.pixels), p, points)
                for planes, values in zip(self.pixels.values(), shaded, strict=True):
                    values = np.broadcast_to(values, (len(planes), len(pixels)))
                    for plane, channel in zip(planes, values, strict=True):
                        plane[pixels] = channel

    def finish(self, name: str) -> None:
        """Checks the maps of the object `name`, and gives their islands a margin."""
        missed = 1 - int(self.covered.sum()) / max(int(self._asked.sum()), 1)
        problem = f'Cycles did not show {100 * missed:.3g} % of the surface of "{name}"'
        if missed > _REFUSED_MISSES:
            raise BrdfError(f"{problem}: it may be too small for its distance from the origin")
        if missed > _REPORTED_MISSES:
            warnings.warn(f"{problem}, so nearby texels stand in there", stacklevel=2)
        if not all(np.isfinite(planes.sum(dtype=float)) for planes in self.pixels.values()):
            raise BrdfError(f'a material of "{name}" has values that the formulas cannot take')

        size = self.options.size
        fill = raster.margin(self.covered.reshape(size, size), self.options.margin)
        for planes in self.pixels.values():
            fill.apply(planes.reshape(-1, size, size))
