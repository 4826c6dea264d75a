"""The two pictures in which materials are compared: a ball under a sky, and one under a lamp.

A material is put in turn at some pixels of each, with its shading normal as the ball's.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.algebra import GOLDEN_ANGLE, Vector, cross, dot, normalize, tangent_frame, vector
from ...brdf.formulas import SPEC, Formulas
from ...brdf.material import Shading, emission
from ...brdf.parameters import DIRECTIONS, Parameters
from ...brdf.sky import VIEW, SkyShading, gathered
from ...probe.material.closure import DIRECTION_INPUTS, Closure, Reflector, column
from .lamp import Lamp
from .metric import color_difference

UP, WHITE = vector(0, 0, 1), vector(1, 1, 1)

_GRAZING = 0.1

# Under the lamp: the zenith and azimuth of the half vector, and those of the eye, in degrees. They
# run from the middle of the highlight out to the rim.
# fmt: off
_FRONT_LIT = np.array([
    (1,    0, 20,   0), (2,  200, 45, 100), (3.5, 20, 35, 200), (6,   30, 55, 300),
    (10, 140, 25,  50), (15, 150, 50, 150), (22, 340, 45, 250), (32, 260, 15,  80),
    (44,   0, 40, 330), (64, 240, 70, 220), (79,  44, 81,  40),
])
_BACK_LIT = np.array([(1, 110, 6, 20), (9, 280, 12, 170), (28, 60, 25, 200)])
# fmt: on
_BACK_LIT_SHARE = 0.15

_HIGHLIGHTS, _HIGHLIGHT_RADIUS = 4, 20
"""A studio has several lamps, and each gives the ball a highlight that reaches so many degrees."""

_EXPOSURES = (1, 1 / 4, 1, 1 / 16, 1, 1 / 64)
"""Of emission, in turn, so that what is brighter than white can be told apart too."""


class Frame:
    """Turns directions at each point so that a material's shading normal becomes +Z."""

    def __init__(self, p: Parameters) -> None:
        self._normal = p.normal
        self._along = p.anisotropy_direction if p.anisotropy.any() else None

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
        turned = DIRECTIONS if p.anisotropy.any() else ("normal", "clearcoat_normal")
        values: dict[str, Any] = {field: self.direction(getattr(p, field)) for field in turned}
        return replace(p, **values)

    def closure(self, closure: Closure) -> Closure:
        names = closure.inputs.keys() & DIRECTION_INPUTS
        return closure.with_inputs({name: self.direction(closure.inputs[name]) for name in names})


def raised(view: Vector, normal: Vector) -> Vector:
    """The direction to the eye, lifted above the normal's horizon where it is not.

    The formulas give no light where relief faces away from the eye. Cycles and engines do.
    """
    lift = np.maximum(_GRAZING - dot(view, normal), 0)
    return normalize(view + normal * lift) if lift.any() else view


class Lighting:
    """Some pixels of both pictures. Radiance is (3, pixels, N), with those under the sky first.

    Materials come with their directions in a `Frame`.
    """

    def __init__(self, under_sky: int, front_lit: np.ndarray, back_lit: np.ndarray) -> None:
        self._to_view, self._under_sky = _ball_frames(under_sky), under_sky
        self._behind = np.roll(self._to_view[:, 2], under_sky // 2, axis=1)
        rows = np.vstack([front_lit, back_lit]).T
        half, self._views = _direction(*rows[:2]), _direction(*rows[2:])
        self._lights = 2 * dot(self._views, half) * half - self._views
        self._lights[2, len(front_lit) :] *= -1
        self._shares = np.r_[
            _ring_shares(front_lit[:, 0]) * (1 - _BACK_LIT_SHARE),
            _ring_shares(back_lit[:, 0]) * _BACK_LIT_SHARE,
        ].astype(np.float32)
        self._all_views = np.hstack([self._to_view[2], self._views])
        self._exposures = np.resize(np.array(_EXPOSURES, np.float32), (len(self), 1))

    def __len__(self) -> int:
        return self._under_sky + len(self._shares)

    def losses(self, first: Vector, second: Vector) -> np.ndarray:
        """(N,): the RMS colour difference over a picture, in the one where it is larger."""
        sky, lamp = np.split(np.square(color_difference(first, second)), [self._under_sky])
        return np.sqrt(np.maximum(sky.mean(axis=0), np.einsum("s,s...->...", self._shares, lamp)))

    def radiance(self, p: Parameters, formulas: Formulas = SPEC) -> Vector:
        reflected = joined(self.under_sky(p, formulas), self.under_lamp(p, formulas))
        return reflected + self.unreflected(p, 1 - p.alpha[None], formulas)

    def under_sky(
        self, p: Parameters, formulas: Formulas = SPEC, edge_tint: Vector = WHITE
    ) -> Vector:
        """What is reflected and refracted, faded by alpha."""
        return under_sky(p, self._to_view[..., 0], formulas, edge_tint, self._behind)

    def under_lamp(self, p: Parameters, formulas: Formulas = SPEC) -> Vector:
        p = at_each_pixel(Lamp().soften(p))
        if max(p.normal.size, p.clearcoat_normal.size) > 3:
            # The surface itself shadows relief that leans towards a lamp behind it.
            is_lit = self._lights[2] > 0
            normal, coat = (
                np.where(is_lit, n, UP[:, None]) for n in (p.normal, p.clearcoat_normal)
            )
            p = replace(p, normal=normal, clearcoat_normal=coat)
        shading = Shading(p, self._lights, raised(self._views, p.normal), formulas)
        return shading.reflected * (math.pi * p.alpha)

    def under_lamp_by_cycles(
        self, closures: Sequence[Closure], count: int, stand_in: Reflector
    ) -> Callable[[], Vector]:
        """Asks for the light that closures reflect at `count` points. Call the result for it."""
        points = np.tile(np.arange(count), len(self._shares))
        light, view = (v[..., 0].repeat(count, axis=1) for v in (self._lights, self._views))
        softened = [closure.take(points) for closure in Lamp().soften_closures(closures)]
        answer = stand_in.reflect(softened, UP, light, view)
        return lambda: answer().reshape(3, -1, count) * math.pi

    def sky_as_lamps(self, count: int) -> tuple[Vector, Vector, np.ndarray]:
        """For each pixel under the sky, those of `count` lamps that shine on it: (3, L) directions
        to the lamp and to the eye, and (pixels, L) intensities."""
        steps = np.arange(count)
        lamps = _direction(
            np.degrees(np.arccos(1 - (2 * steps + 1) / count)), np.degrees(steps * GOLDEN_ANGLE)
        )[..., 0]
        radiance = gathered(normalize(lamps + VIEW), column(count**-0.25))
        light = np.einsum("ijs,il->jsl", self._to_view[..., 0], lamps)
        pixel, lamp = np.nonzero(light[2] > 0)
        intensities = np.equal.outer(range(self._under_sky), pixel) * radiance[lamp]
        return (
            light[:, pixel, lamp],
            self._all_views[:, pixel, 0],
            intensities * 4 * math.pi / count,
        )

    def unreflected(self, p: Parameters, through: Vector, formulas: Formulas = SPEC) -> Vector:
        """What a material emits, and the sky as far as a share of it comes `through`."""
        light = np.zeros((1, len(self), 1), np.float32)
        if p.unlit or p.emissive_color.any():
            glow = emission(at_each_pixel(p), self._all_views, formulas)
            light = glow * (self._exposures * p.alpha)
        if through.any():
            backdrop = np.zeros((len(self), 1), np.float32)
            backdrop[: self._under_sky] = gathered(self._behind, column(0))
            light = light + through[:, None] * backdrop
        return light


def under_sky(
    p: Parameters,
    to_view: np.ndarray,
    formulas: Formulas = SPEC,
    edge_tint: Vector = WHITE,
    behind: Vector | None = None,
) -> Vector:
    """(3, views, N). `to_view` is (3, 3, views), and turns the material's directions for each."""
    if p.unlit:
        return np.zeros((3, to_view.shape[2], 1), np.float32)
    normals = ["normal"] + ["clearcoat_normal"] * bool(p.clearcoat.any())
    turned: dict[str, Any] = {
        name: np.einsum("ijs,jn->isn", to_view, getattr(p, name))
        for name in normals + ["anisotropy_direction"] * bool(p.anisotropy.any())
    }
    turned |= {name: raised(turned[name], VIEW[..., None]) for name in normals}
    shading = formulas.sky() if formulas.sky else SkyShading
    seen = replace(at_each_pixel(p), **turned)
    return shading(seen, edge_tint[:, None]).radiance(behind) * p.alpha


def joined(sky: Vector, lamp: Vector) -> Vector:
    count = max(sky.shape[-1], lamp.shape[-1])
    both = (np.broadcast_to(v, (3, v.shape[1], count)) for v in (sky, lamp))
    return np.concatenate(list(both), axis=1)


def at_each_pixel(p: Parameters) -> Parameters:
    return p.map(lambda value: value[:, None] if value.ndim == 2 else value)


def _direction(zenith: np.ndarray, azimuth: np.ndarray) -> Vector:
    zenith, azimuth = np.radians(zenith), np.radians(azimuth)
    x, y = np.sin(zenith) * (np.cos(azimuth), np.sin(azimuth))
    return np.array([x, y, np.cos(zenith)], np.float32)[..., None]


def _ring_shares(zeniths: np.ndarray) -> np.ndarray:
    """The share of a ball's picture whose normals are about that far from the half vector."""
    edges = np.r_[0, (zeniths[1:] + zeniths[:-1]) / 2, 90]
    shares = np.diff(np.sin(np.radians(edges)) ** 2)
    shares[zeniths < _HIGHLIGHT_RADIUS] *= _HIGHLIGHTS
    return shares / shares.sum()


def _ball_frames(count: int) -> np.ndarray:
    """(3, 3, count, 1): from a `Frame` to view space, at pixels that are spread evenly over a
    ball's picture. Each is also turned about its normal, so that no direction is special."""
    steps = np.arange(count)
    zeniths = np.degrees(np.arcsin(np.sqrt((steps + 0.5) / count)))
    normal = _direction(zeniths, np.degrees(steps * GOLDEN_ANGLE))
    (x, y), turn = tangent_frame(normal), steps[:, None].astype(np.float32)
    along = x * np.cos(turn) + y * np.sin(turn)
    return np.stack([along, cross(normal, along), normal], axis=1)


FULL = Lighting(48, _FRONT_LIT, _BACK_LIT)
"""Every loss is measured in this."""

COARSE = Lighting(6, _FRONT_LIT[[2, 4, 7, 9]], _BACK_LIT[1:2])
"""Enough to tell which places are worth measuring."""

GLANCING = Lighting(14, _FRONT_LIT[[1, 3, 5, 7, 9]], _BACK_LIT[1:2])
"""Enough to tell a plain failure. A test holds it to under twice the full loss."""
