"""The lights and viewpoints under which two materials are compared.

They are fixed about the shading normal, +Z, so every point shows its highlight, the highlight's
flanks, its body colour and what comes through from behind.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, cross, dot, normalize, tangent_frame, vector
from ...brdf.formulas import SPEC, Formulas
from ...brdf.material import Shading, emission
from ...brdf.parameters import DIRECTIONS, Parameters
from ...probe.material.closure import DIRECTION_INPUTS, Closure, Reflector
from ...probe.meaning.anisotropy import with_gltf_roughness

LAMP_ALPHA = 0.04
"""Lamps are about 5° across, which blurs a highlight as this much GGX α would. It gives a mirror a
highlight that can be compared, and hides roughness too fine to see."""

# The eye's zenith and azimuth, the half vector's zenith and azimuth (degrees), the light's
# intensity (1 makes white paper white; negative lights from behind), the exposure of emission, the
# backdrop behind transparency, and whether occlusion dims the light.
# fmt: off
_SETUPS = np.array([
    (20,   0,  0,   0,  0.1, 1,      0.0, 0),  # highlights, dimmed to stay unsaturated
    (65, 100,  0,   0,  0.1, 1,      0.6, 0),
    (35, 200,  3,  20,  0.5, 1 / 4,  0.2, 0),  # their flanks
    (55, 300,  6,  30,  1.0, 1,      0.0, 0),
    (25,  50, 12, 140,  1.0, 1 / 16, 0.6, 0),
    (70, 150, 10, 150,  1.0, 1,      0.2, 0),
    (45, 250, 22, 340,  1.0, 1 / 4,  0.0, 1),
    (15,  80, 30, 260,  1.6, 1,      0.6, 1),  # body colour, under a light that rakes over relief
    (40, 330, 42,   0,  1.0, 1 / 64, 0.2, 1),
    (70, 220, 64, 240,  1.0, 1,      0.0, 1),  # sheen and retro-reflection
    (81,  40, 79,  44,  0.7, 1,      0.2, 1),  # the rim, where a smooth sheen lies
    (6,   20,  1, 110, -0.1, 1,      0.6, 0),  # transmission
    (12, 170,  9, 280, -1.0, 1 / 4,  0.2, 0),
])
# fmt: on


def _direction(zenith: np.ndarray, azimuth: np.ndarray) -> Vector:
    zenith, azimuth = np.radians(zenith), np.radians(azimuth)
    sine = np.sin(zenith)
    return np.stack([sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(zenith)])


def _directions() -> tuple[Vector, Vector]:
    view, half = _direction(*_SETUPS.T[:2]), _direction(*_SETUPS.T[2:4])
    light = 2 * dot(view, half) * half - view
    light[2] *= np.sign(_SETUPS[:, 4])
    return light.astype(np.float32)[..., None], view.astype(np.float32)[..., None]


_LIGHTS, _VIEWS = _directions()
_STRENGTH, _EXPOSURE, BACKDROP, _OCCLUDED = _SETUPS.T[4:, :, None].astype(np.float32)
_INTENSITY = math.pi * abs(_STRENGTH)
UP = vector(0, 0, 1)

_GRAZING = 0.1
_COAT_ROUGHNESS = ("Coat Roughness", "Clearcoat Roughness")
_NOT_MICROFACET = ("BsdfDiffuse", "BsdfSheen", "BsdfHairPrincipled")


class Frame:
    """Turns directions at each point so that a material's shading normal becomes +Z."""

    def __init__(self, p: Parameters) -> None:
        self._normal = p.normal
        self._along = p.anisotropy_direction if np.any(p.anisotropy) else None

    def direction(self, value: Vector) -> Vector:
        normal = self._normal
        if np.array_equal(value, normal):
            return UP
        x = (
            tangent_frame(normal)[0]
            if self._along is None
            else normalize(cross(cross(normal, self._along), normal))
        )
        return np.stack([dot(axis, value) for axis in (x, cross(normal, x), normal)])

    def parameters(self, p: Parameters) -> Parameters:
        turned = DIRECTIONS if np.any(p.anisotropy) else ("normal", "clearcoat_normal")
        values: dict[str, Any] = {field: self.direction(getattr(p, field)) for field in turned}
        return replace(p, **values)

    def closure(self, closure: Closure) -> Closure:
        names = closure.inputs.keys() & DIRECTION_INPUTS
        return closure.with_inputs({name: self.direction(closure.inputs[name]) for name in names})


@dataclass(frozen=True)
class Lamp:
    """Its width is a GGX α. What it softens looks under a point of light as under the lamp."""

    width: Scalar = LAMP_ALPHA
    coat_width: Scalar | None = None
    """For the coat's highlight, where that is to be blurred by another amount."""

    def soften(self, p: Parameters) -> Parameters:
        coat = self._widened(p.clearcoat_roughness, is_coat=True)
        return replace(p, roughness=self._widened(p.roughness), clearcoat_roughness=coat)

    def soften_closures(self, closures: Sequence[Closure]) -> list[Closure]:
        def soft(closure: Closure) -> Closure:
            if "Roughness" in closure.inputs:
                closure = with_gltf_roughness(closure, self._widened)
            coats = closure.inputs.keys() & _COAT_ROUGHNESS
            return closure.with_inputs({n: self._widened(closure.inputs[n], True) for n in coats})

        return [c if c.kind in _NOT_MICROFACET else soft(c) for c in closures]

    def _widened(self, roughness: np.ndarray, is_coat: bool = False) -> np.ndarray:
        width = self.coat_width if is_coat and self.coat_width is not None else self.width
        alpha = np.square(np.clip(roughness, 0, 1))
        return (alpha * alpha + width * width).clip(0, 1) ** 0.25


LAMP = Lamp()


def raised(view: Vector, normal: Vector) -> Vector:
    """The direction to the eye, lifted above the normal's horizon where it is not.

    The formulas give no light where relief faces away from the eye. Cycles and engines do.
    """
    lift = np.maximum(_GRAZING - dot(view, normal), 0)
    return normalize(view + normal * lift) if lift.any() else view


def is_averted(normal: Vector) -> np.ndarray:
    """(setups, N): whether a normal in a `Frame` faces away from the eye."""
    return dot(_VIEWS, normal[:, None]) < 0


def _for_all_setups(p: Parameters) -> Parameters:
    return p.map(lambda value: value[:, None] if value.ndim == 2 else value)


def unlit_part(p: Parameters, formulas: Formulas = SPEC) -> Vector:
    """(3, setups, N): a material's emission, faded by its alpha."""
    p = _for_all_setups(p)
    return emission(p, _VIEWS, formulas) * (_EXPOSURE * p.alpha)


def by_formulas(p: Parameters, formulas: Formulas = SPEC, lamp: Lamp = LAMP) -> Vector:
    """(3, setups, N): the radiance of a material whose directions are in a `Frame`."""
    p = _for_all_setups(lamp.soften(p))
    light = _INTENSITY * (1 + _OCCLUDED * (p.occlusion - 1))
    surface = Shading(p, _LIGHTS, raised(_VIEWS, p.normal), formulas).reflected * light
    return (surface + emission(p, _VIEWS, formulas) * _EXPOSURE) * p.alpha + BACKDROP * (
        1 - p.alpha
    )


def by_cycles(
    closures: Sequence[Closure], count: int, stand_in: Reflector, lamp: Lamp = LAMP
) -> Callable[[], Vector]:
    """Asks for the light that closures in a `Frame` reflect at `count` points: (3, setups, N)."""
    points = np.tile(np.arange(count), len(_SETUPS))
    light, view = (directions[..., 0].repeat(count, axis=1) for directions in (_LIGHTS, _VIEWS))
    softened = [closure.take(points) for closure in lamp.soften_closures(closures)]
    answer = stand_in.reflect(softened, UP, light, view)
    return lambda: answer().reshape(3, len(_SETUPS), count) * _INTENSITY
