"""What lights both sides of a picture: a sky, two lamps and a chequered backdrop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector, dot, normalize, saturate
from ...brdf.formulas import SPEC, Formulas
from ...brdf.material import Shading, emission
from ...brdf.parameters import Parameters
from ...gltf.surface import Points
from ...probe.material.closure import Closure, Reflector
from ...probe.meaning.fit import lobe_of_closure
from ...probe.meaning.translate import edge_tint_of, reflectors, transparency
from ..compare.lamp import Lamp
from ..compare.lighting import WHITE, raised, under_sky
from .glass import Interior
from .view import View

# The way to each lamp (right, up, towards the eye), its intensity (1 makes white paper white), and
# its width as a GGX α.
_LAMPS: list[tuple[tuple[float, float, float], float, float]] = [
    ((-0.55, 0.65, 0.55), 0.45, 0.05),  # key
    ((0.85, 0.5, -0.15), 0.25, 0.2),  # rim
]
_SKY = 0.55
_GLINT = 0.12, 0.04  # takes the rim lamp's place on an object with flat faces

_DISTANCE, _GLINT_DISTANCE = 2.5, 1.0  # in radii: so near that a flat face is lit unevenly
_PARALLEL, _FLAT_SHARE = 0.995, 0.2
_CHECKS, _DARK, _LIGHT = 12, 0.12, 0.45


@dataclass(frozen=True)
class Studio:
    """The light at those points of a view where the material was found."""

    view: View
    indices: np.ndarray
    behind: Vector | None = None
    """The radiance behind each of the picture's pixels, and NaN where there is only backdrop."""

    def blender(
        self,
        closures: list[Closure],
        nearest: Parameters,
        inside: Interior,
        formulas: Formulas,
        stand_in: Reflector,
    ) -> Callable[[], Vector]:
        """Asks Cycles for the radiance. `nearest` gives the normal, the glow and the clearness."""
        normal = nearest.normal
        eye = raised(self._eye, normal)
        answers = [
            (stand_in.reflect(Lamp(width).soften_closures(closures), normal, light, eye), intensity)
            for light, intensity, width in self._lamps
        ]
        rest = (
            self._unreflected(nearest, inside, eye, formulas)
            + transparency(closures) * self._backdrop()
        )
        for closure in reflectors(closures):  # which Cycles could shade there only with noise
            lobe = lobe_of_closure(closure, self._points)
            rest = rest + closure.weight * self._under_sky(lobe, SPEC, edge_tint_of(closure))
        return lambda: sum((answer() * intensity for answer, intensity in answers), rest)

    def gltf(self, p: Parameters, formulas: Formulas) -> Vector:
        eye = raised(self._eye, p.normal)
        inside = Interior.in_file(p, self._points.instance)
        radiance = self._unreflected(p, inside, eye, formulas) + (1 - p.alpha) * self._backdrop()
        radiance = radiance + self._under_sky(p, formulas)
        for light, intensity, width in self._lamps:
            reflected = Shading(Lamp(width).soften(p), light, eye, formulas).reflected
            radiance = radiance + reflected * (intensity * p.alpha * (dot(light, p.normal) > 0))
        return radiance

    def _under_sky(self, p: Parameters, formulas: Formulas, edge_tint: Vector = WHITE) -> Vector:
        p = replace(
            p, normal=p.normal * self._side, clearcoat_normal=p.clearcoat_normal * self._side
        )
        to_view = self.view.axes[..., None].astype(np.float32)
        return _SKY * under_sky(p, to_view, formulas, edge_tint)[:, 0]

    def _unreflected(
        self, p: Parameters, inside: Interior, eye: Vector, formulas: Formulas
    ) -> Vector:
        """Emission, and the backdrop through glass. Neither side blurs it."""
        clear = 0 if p.unlit else p.base_color * (p.transmission * (1 - p.metallic))
        shift = inside.shift(p.normal * self._side, self.view.eye, p.ior)
        return (emission(p, eye, formulas) + clear * inside.tint * self._backdrop(shift)) * p.alpha

    @cached_property
    def _points(self) -> Points:
        return self.view.points.take(self.indices)

    @cached_property
    def _side(self) -> np.ndarray:
        """-1 where a face is seen from behind. Turning eye and lamps round lights it as a front."""
        return np.copysign(1, dot(self._points.face_normal, self.view.eye)).astype(np.float32)

    @cached_property
    def _eye(self) -> Vector:
        return self.view.eye * self._side

    @cached_property
    def _lamps(self) -> list[tuple[Vector, np.ndarray, float]]:
        offsets, lamps = self.view.offsets[:, self.indices], []
        places = [(self.view.direction(*way) * _DISTANCE, i, w) for way, i, w in _LAMPS]
        if not self.view.whole and (glint := self._glint(offsets)) is not None:
            places[-1] = glint, *_GLINT
        for place, intensity, width in places:
            light = normalize(place - offsets) * self._side
            # Bumps that the mesh turns away from the lamp fade into its shadow.
            lit = saturate(1 + 5 * dot(light, self._points.normal))
            lamps.append((light, math.pi * intensity * lit, width))
        return lamps

    def _glint(self, offsets: Vector) -> Vector | None:
        """Where a lamp is mirrored in the largest flat face, which would else show no highlight."""
        normals, eye = self._points.normal * self._side, self.view.eye
        few = normals[:, :: max(len(offsets[0]) // 24, 1)]
        is_parallel = np.einsum("im,in->mn", few, normals) > _PARALLEL
        face = is_parallel[is_parallel.sum(axis=1).argmax()]
        if face.mean() < _FLAT_SHARE:
            return None
        normal, middle = (v[:, face].mean(axis=1, keepdims=True) for v in (normals, offsets))
        return middle + _GLINT_DISTANCE * normalize(2 * dot(normal, eye) * normal - eye)

    def _backdrop(self, shift: Vector | None = None) -> np.ndarray:
        """What lies behind each point, or behind a place so far from it in the world."""
        size = self.view.size
        row, column = np.divmod(self.view.pixels[self.indices], size)
        if shift is not None:
            right, up = np.rint(np.nan_to_num(self.view.axes[:2] @ shift) * self.view.scale)
            row, column = (
                at.clip(0, size - 1).astype(np.intp) for at in (row - up, column + right)
            )
        pixels = row * size + column
        is_dark = (row * _CHECKS // size + column * _CHECKS // size) % 2
        checks = np.where(is_dark, np.float32(_DARK), np.float32(_LIGHT))
        if self.behind is None:
            return checks
        return np.where(np.isnan(self.behind[0, pixels]), checks, self.behind[:, pixels])
