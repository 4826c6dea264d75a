"""Folds what a target does not read into the nearest material that it does read.

Each lost layer has a strength at each texel. Base colour and roughness move in proportion to those
strengths, by gains that are searched for on a few texels and hold for all. So a value that was
constant stays constant unless the lost layer itself varies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..brdf.algebra import Scalar, Vector, max3, mix, saturate
from ..brdf.color import luminance
from ..brdf.material import dielectric_f0
from ..brdf.parameters import Parameters
from ..engines.engine import Engine
from ..engines.loader import at_defaults, fields_of
from ..gltf.properties import PROPERTIES
from ..verify.compare.pixels import formula_losses

_F0 = 0.04
_SAMPLES, _ROUNDS = 24, 4
_STEPS = np.array([0, -1, 1, -0.5, 0.5, -0.25, 0.25], np.float32)
_WORTH_IT = 0.03
"""A gain must lower the loss by this share, or its value is better left as the artist made it."""

_CLEAREST = 0.85
"""The most that blended glass lets through. What is left has to carry its reflections."""

Move = tuple[str, Callable[[Parameters], np.ndarray]]
"""A field, and how far it moves at a gain of 1."""


@dataclass(frozen=True)
class Folding:
    """Gives the values to write for an engine. It works point by point, on batches of any size."""

    engine: Engine
    typical: Parameters
    """The material at some points."""
    lost: frozenset[str] = frozenset()
    """The fields that the engine would not read, which go back to their defaults."""
    moves: tuple[Move, ...] = ()
    gains: tuple[float, ...] = ()

    def __call__(self, p: Parameters) -> Parameters:
        """What does not change is the same array as in `p`. Glass gets an alpha below 1."""
        return self.engine.compensate(self._folded(p), self._folded_typical)

    @cached_property
    def fields(self) -> frozenset[str]:
        """Those that it changes, and all of a lost extension's."""
        before, after = self.typical.arrays(), self(self.typical).arrays()
        used = (name for name, row in PROPERTIES.items() if not row.gate or before[row.gate].any())
        changed = {name for name in used if np.any(before[name] != after[name])}
        dropped = {PROPERTIES[name].owner for name in changed & self.lost}
        return frozenset(changed.union(*map(fields_of, dropped)))

    @property
    def loss(self) -> float:
        """What remains however well the values are written."""
        return float(np.quantile(formula_losses(self.typical, self._folded_typical), 0.99))

    @cached_property
    def _folded_typical(self) -> Parameters:
        return self._folded(self.typical)

    def _folded(self, p: Parameters) -> Parameters:
        if "transmission" in self.lost and self.typical.transmission.any():
            p = _blended_glass(p)
        return _moved(p, self.lost, self.moves, np.array(self.gains, np.float32))


def folding(typical: Parameters, engine: Engine) -> Folding:
    """The one that loses least on a material, given at some of its points."""
    lost = engine.ignored.union(*map(fields_of, engine.avoids(typical)))
    p = _blended_glass(typical) if "transmission" in lost else typical
    moves = tuple(move for move in _moves(lost) if move[1](p).any())
    count = max(value.shape[-1] for value in p.arrays().values())
    chosen = np.random.default_rng(0).choice(count, min(count, _SAMPLES), replace=False)
    gains = _best_gains(p.take(chosen), len(chosen), lost, moves)
    return Folding(engine, typical, lost, moves, tuple(gains.tolist()))


def _moves(lost: frozenset[str]) -> list[Move]:
    """Only roughness stands in for a highlight. A change of body colour would measure better, as
    most lamps of the check show highlights, but to the eye it is worse."""

    def excess(p: Parameters) -> Scalar:
        """The head-on reflectance that is lost, in units of plain plastic's. It may be negative."""
        own, left = (
            luminance(dielectric_f0(q.ior, q.specular_color)) * q.specular
            for q in (p, at_defaults(p, lost))
        )
        return (own - left) / _F0

    layers: dict[str, list[Move]] = {
        "clearcoat": [("roughness", lambda p: p.clearcoat * (p.clearcoat_roughness - p.roughness))],
        "specular": [("roughness", lambda p: np.tanh(excess(p)) / 2)],
        "sheen_color": [
            ("base_color", lambda p: p.sheen_color / 4),
            ("base_color", lambda p: max3(p.sheen_color) * p.base_color / 2),
            ("roughness", lambda p: max3(p.sheen_color) / 2),
        ],
        "anisotropy": [("roughness", lambda p: p.anisotropy * (1 - p.roughness) / 2)],
        "diffuse_transmission": [("base_color", lambda p: p.diffuse_transmission * p.base_color)],
    }
    return [move for field, moves in layers.items() if field in lost for move in moves]


def _moved(
    p: Parameters, lost: frozenset[str], moves: Sequence[Move], gains: np.ndarray
) -> Parameters:
    values: dict[str, Any] = {}
    for (field, reach), gain in zip(moves, gains, strict=True):
        if gain.any():
            values[field] = values.get(field, getattr(p, field)) + gain * reach(p)
    return at_defaults(replace(p, **{f: saturate(value) for f, value in values.items()}), lost)


def _best_gains(
    p: Parameters, count: int, lost: frozenset[str], moves: Sequence[Move]
) -> np.ndarray:
    """Coordinate descent on the mean loss. All the steps along one gain are shaded at once."""
    repeated = p.take(np.tile(np.arange(count), len(_STEPS)))
    gains = np.zeros(len(moves), np.float32)
    for scale in 0.6 ** np.arange(_ROUNDS):
        for index in range(len(moves)):
            tried = np.repeat(gains[:, None], len(_STEPS), axis=1)
            tried[index] += scale * _STEPS
            folded = _moved(repeated, lost, moves, tried.repeat(count, axis=1))
            losses = formula_losses(repeated, folded).reshape(len(_STEPS), count).mean(axis=1)
            if not gains[index]:
                losses[0] *= 1 - _WORTH_IT
            gains = tried[:, losses.argmin()]
    return gains


def _blended_glass(p: Parameters) -> Parameters:
    """Alpha in place of transmission, by meaning: lamps alone cannot tell glass from black paint.

    Blending fades reflections too, so metalness restores them. It cannot tint what lies behind,
    so the glass's own colour is laid over that.
    """
    clear = p.transmission * (1 - p.metallic)
    cover = 1 - _CLEAREST * clear * luminance(p.base_color)
    haze = mix(p.base_color + max3(-p.base_color), p.base_color, p.roughness * p.roughness) / 2
    diffuse: Vector = (1 - p.metallic) * mix(p.base_color, haze, p.transmission) / cover
    specular: Vector = mix(_F0, p.base_color, p.metallic) / cover
    base_color = saturate(diffuse + specular - _F0 * (1 - clear))
    metallic = (luminance(specular) - _F0) / np.maximum(luminance(base_color) - _F0, 1e-3)
    is_glass = clear > 0
    return replace(
        at_defaults(p, ["transmission"]),
        alpha=p.alpha * cover,
        base_color=np.where(is_glass, base_color, p.base_color),
        metallic=np.where(is_glass, saturate(metallic), p.metallic),
    )
