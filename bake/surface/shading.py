"""The value of each map at surface points, in each mode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np

from ...brdf.algebra import Vector, dot, max3, normalize, saturate, vector
from ...brdf.formulas import FORMULAS
from ...brdf.material import Shading, emission
from ...brdf.parameters import Parameters
from ...brdf.reflectance import Reflectance
from ...errors import BrdfError
from ...gltf.encoding import texel_values
from ...gltf.surface import Points
from ..lighting.ambient import Ambient
from ..lighting.beams import Source
from ..lighting.gather import Receivers
from ..lighting.radiance import Radiance
from ..lighting.rays import Occluders
from ..lighting.refine import gather_over_map
from ..options import SurfaceOptions
from .kinds import LIT_MODES, MAPS, UNLIT
from .objects import BakedPart, occluders_of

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

_LEAST_COSINE = 0.2


@dataclass(frozen=True)
class SceneCamera:
    """In Blender and in glTF it looks along its own -Z."""

    matrix: np.ndarray
    is_orthographic: bool

    def seen_from(self, position: Vector) -> Vector:
        towards = self.matrix[:3, 2:3] if self.is_orthographic else self.matrix[:3, 3:] - position
        return normalize(towards).astype(np.float32)


@dataclass(frozen=True)
class Viewing:
    """How the surfaces are lit and seen."""

    options: SurfaceOptions
    sources: Sequence[Source] = ()
    camera: SceneCamera | None = None
    occluders: Occluders | None = None
    ambient: Ambient | None = None

    def view(self, points: Points) -> Vector | None:
        """Towards the eye. None stands for the mean over all views."""
        if self.camera:
            return self.camera.seen_from(points.position)
        if self.options.view:
            return vector(*self.options.view)
        return None if self.options.mode == "reflectance" else points.normal

    def shade(
        self, names: Sequence[str], p: Parameters, points: Points, pixels: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The maps of the BRDF, for points at those flat indices of the map."""
        view, options = self.view(points), self.options
        formulas = FORMULAS[options.formulas]
        if names == [UNLIT]:
            view = _from_the_front(p.normal, view)
            layers = {} if p.unlit else self._lit(["brdf"], p, points, pixels, view)
            return {
                UNLIT: _with_alpha(p, layers.get("brdf", 0) + emission(p, view, formulas), view)
            }
        if p.unlit or not names:
            return {name: np.array(name == "attenuation", np.float32) for name in names}
        if options.mode in LIT_MODES:
            return self._lit(names, p, points, pixels, view)
        if options.light:
            shading = Shading(p, vector(*options.light), view, formulas)
            return {name: _term(shading, name) for name in names}
        reflectance = Reflectance(p, view, formulas)
        return {name: _reflectance(reflectance, name) for name in names}

    def _lit(
        self, names: Sequence[str], p: Parameters, points: Points, pixels: np.ndarray, view: Vector
    ) -> dict[str, np.ndarray]:
        at, formulas = Receivers.of(p, points.position, view), FORMULAS[self.options.formulas]

        def under(sources: Sequence[Source], occluders: Occluders | None) -> dict[str, np.ndarray]:
            gather = partial(gather_over_map, occluders, points, pixels, self.options.size)
            radiance = Radiance(at, sources, formulas, names, gather)
            return {name: getattr(radiance, name) for name in names}

        if not self.ambient:
            return under(self.sources, self.occluders)
        skies, (share, bounced) = self.ambient.skies, self.ambient.at(points)
        layers = under([one for one in self.sources if one not in skies], self.occluders)
        from_sky, even = under(skies, None), Reflectance(p, view, formulas)
        for name in set(names) - {"attenuation"}:
            reflected = _reflectance(even, name) * (dot(p.normal, view) > 0)
            layers[name] = layers[name] + share * from_sky[name] + bounced * reflected
        return layers


def is_lit(options: SurfaceOptions) -> bool:
    """Whether any map needs skies or lamps."""
    return options.mode in LIT_MODES and not all(MAPS[name].parameter for name in options.maps)


def in_scene(
    viewing: Viewing,
    camera: SceneCamera | None,
    lamps: Sequence[Source],
    parts: Sequence[BakedPart],
) -> Viewing:
    """With the scene's camera and lamps, and shadows from those parts."""
    if camera is None and viewing.options.format != "glb":  # A model is seen from all round.
        raise BrdfError("the scene has no camera: add one, or bake in environment mode")
    sources = [*viewing.sources, *lamps]
    return Viewing(viewing.options, sources, camera, occluders_of(parts, "the scene's objects"))


def require_light(has_light: bool) -> None:
    if not has_light:
        raise BrdfError("the scene has no lamp and no world: give it an environment")


def parameter_values(name: str, p: Parameters, points: Points, uv_set: int) -> np.ndarray:
    """A map of the material's own, as glTF's textures hold it but linear."""
    row = MAPS[name].parameter
    assert row
    values = texel_values(p, row.field, points, uv_set)
    if row.field == "anisotropy_direction":
        return np.stack(np.broadcast_arrays(*values, p.anisotropy))
    return np.where(np.isinf(values), 0, values) if row.field == "attenuation_distance" else values


def _reflectance(reflectance: Reflectance, name: str) -> np.ndarray:
    return getattr(reflectance, "total" if name == "brdf" else name)


def _term(shading: Shading, name: str) -> np.ndarray:
    if name == "clearcoat" and not np.any(shading.p.clearcoat):
        return shading.p.clearcoat
    return attrgetter(_OF_SHADING.get(name, name))(shading)


def _from_the_front(normal: Vector, view: Vector) -> Vector:
    """A model is seen from all round, so its far side is baked as if the eye were mirrored."""
    cosine = dot(normal, view)
    return normalize(view + normal * (np.maximum(np.abs(cosine), _LEAST_COSINE) - cosine))


def _with_alpha(p: Parameters, radiance: Vector, view: Vector) -> np.ndarray:
    """Unlit materials cannot transmit, so glass becomes as transparent as it is clear."""
    passed = np.zeros(1, np.float32)
    if np.any(p.transmission) and not p.unlit:
        opaque = Reflectance(replace(p, transmission=passed), view)
        passed = p.transmission * opaque.diffuse.mean(axis=0) * opaque.attenuation
    cover = np.maximum(1 - passed, saturate(max3(radiance)))
    return np.stack(np.broadcast_arrays(*(radiance / np.maximum(cover, 1e-3)), p.alpha * cover))
