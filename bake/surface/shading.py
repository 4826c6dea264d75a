"""The value of each map at surface points, in each of the three modes."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from ...brdf.algebra import Vector, vector
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...brdf.reflectance import Reflectance
from ...gltf.surface import Points
from .lights import Rig
from .options import SurfaceOptions

_OF_SHADING = {
    "specular": "specular.brdf",
    "clearcoat": "clearcoat.brdf",
    "distribution": "specular.distribution",
    "visibility": "specular.visibility",
    "fresnel": "specular.fresnel",
    "clearcoat_distribution": "clearcoat.distribution",
    "clearcoat_visibility": "clearcoat.visibility",
    "clearcoat_fresnel": "clearcoat.fresnel",
}
"""Where `Shading` keeps the maps that it does not know by their own names."""


class Viewing:
    """How the surfaces are lit and seen. `rig` is given in scene mode only."""

    def __init__(self, options: SurfaceOptions, rig: Rig | None) -> None:
        self._options, self._rig = options, rig

    def view(self, points: Points) -> Vector | None:
        """Towards the eye. None stands for the mean over all views."""
        if self._rig:
            return self._rig.camera.direction(points.position)
        if self._options.view:
            return vector(*self._options.view)
        return points.normal if self._options.light else None

    def shade(self, names: Sequence[str], p: Parameters, points: Points) -> list[np.ndarray]:
        view, options = self.view(points), self._options
        if p.unlit:
            return [np.array(name == "attenuation", np.float32) for name in names]
        if self._rig:
            totals = [np.zeros((3, len(points)), np.float32) for _ in names]
            for light in self._rig.lights:
                shading = Shading(p, light.direction(points.position), view, options.formulas)
                irradiance = light.irradiance(points.position)
                for total, reflected in zip(totals, _with_cosines(names, shading), strict=True):
                    total += reflected * irradiance
            return totals
        if options.light:
            shading = Shading(p, vector(*options.light), view, options.formulas)
            return [_term(shading, name) for name in names]
        reflectance = Reflectance(p, view, options.formulas)
        return [getattr(reflectance, "total" if name == "brdf" else name) for name in names]


def _term(shading: Shading, name: str) -> np.ndarray:
    if name == "clearcoat" and not np.any(shading.p.clearcoat):
        return shading.p.clearcoat
    return attrgetter(_OF_SHADING.get(name, name))(shading)


def _with_cosines(names: Sequence[str], shading: Shading) -> Iterator[np.ndarray]:
    for name in names:
        angles = shading.coat_angles if name == "clearcoat" else shading.angles
        yield shading.reflected if name == "brdf" else _term(shading, name) * np.abs(angles.n_dot_l)
