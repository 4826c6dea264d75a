"""The maps of one object while they are being filled."""

import warnings
from collections.abc import Sequence

import numpy as np

from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...imaging import raster
from ..options import SurfaceOptions
from .kinds import LIT_MODES, MAPS, UNLIT
from .shading import Viewing, parameter_values

_REPORTED_MISSES, _REFUSED_MISSES = 0.001, 0.5


def channels_of(name: str, options: SurfaceOptions) -> int:
    """How many of a map's channels can differ. Light has colours."""
    if name == UNLIT:
        return 4
    return 3 if name == "clearcoat" and options.mode in LIT_MODES else MAPS[name].channels


class Maps:
    """Threads may paint different texels at once."""

    def __init__(self, names: Sequence[str], viewing: Viewing, uv_set: int) -> None:
        self._viewing, self._uv_set, options = viewing, uv_set, viewing.options
        self._own = [name for name in names if name in MAPS and MAPS[name].parameter]
        self._shaded = [name for name in names if name not in self._own]
        shape = options.size, options.size
        self.images = {n: np.zeros((channels_of(n, options), *shape), np.float32) for n in names}
        self.asked = np.zeros(shape, bool)
        self.painter = np.full(shape, -1, np.int16)
        """The number of the part that each texel shows."""

    def paint(
        self, part: int, mesh: Instance, pixels: np.ndarray, points: Points, p: Parameters
    ) -> None:
        """`mesh` is the part as it is laid out, which gives a normal map its tangents."""
        self.painter.put(pixels, part)
        laid_out = (
            points if mesh is points.instance else Points(mesh, points.triangles, points.weights)
        )
        with np.errstate(all="ignore"):  # `finish` reports what comes of it
            found = self._viewing.shade(self._shaded, p, points, pixels)
            found |= {n: parameter_values(n, p, laid_out, self._uv_set) for n in self._own}
        for name, image in self.images.items():
            values = np.broadcast_to(found[name], (len(image), len(pixels)))
            for plane, channel in zip(image, values, strict=True):
                plane.ravel()[pixels] = channel

    def finish(self, name: str) -> None:
        """Checks the maps of the object `name`, and gives their islands a margin."""
        covered = self.painter >= 0
        missed = 1 - int(covered.sum()) / max(int(self.asked.sum()), 1)
        problem = f'Cycles did not show {100 * missed:.3g} % of the surface of "{name}"'
        if missed > _REFUSED_MISSES:
            raise BrdfError(f"{problem}: it may be too small for its distance from the origin")
        if missed > _REPORTED_MISSES:
            warnings.warn(f"{problem}, so nearby texels stand in there", stacklevel=2)
        if not all(np.isfinite(image.sum(dtype=float)) for image in self.images.values()):
            raise BrdfError(f'a material of "{name}" has values that the formulas cannot take')

        fill = raster.margin(covered, self._viewing.options.margin)
        for image in self.images.values():
            fill.apply(image)
        if UNLIT in self.images:  # An engine's distant mip levels reach past any margin.
            fill.apply(covered)
            raster.flood(self.images[UNLIT], covered)
