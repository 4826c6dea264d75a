"""From stored fields to the inputs of a shader, in forms that the exporter writes correctly."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..brdf.microfacet import f0_of
from ..gltf.properties import PROPERTIES
from .needs import ANISOTROPY, Need
from .plan import Feed, Texture

_NEARLY_WHITE = 0.99995
"""The exporter writes the IOR only beside some other extension. This tint brings one in."""


@dataclass(frozen=True)
class Held:
    """A field's stored value: a constant, times a texture if it has one."""

    factor: np.ndarray
    texture: Texture | None = None
    is_cutout: bool = False


def feeds_for(need: Need, values: Mapping[str, Held], is_glass: bool) -> Iterator[Feed]:
    for field, held in values.items():
        row = PROPERTIES[field]
        socket = row.label if need.is_group else row.principled
        if socket is None or field in ("ior", "specular", "specular_color"):
            continue
        feed = _feed(socket, field, held)
        if field == "emissive_color":
            strength = max(float(held.factor.max()), 1.0) if held.factor.any() else 0.0
            yield _feed(socket, field, replace(held, factor=held.factor / max(strength, 1)))
            yield Feed("Emissive Strength" if need.is_group else "Emission Strength", strength)
        elif field == "sheen_color" and not need.is_group:
            yield from (feed, Feed("Sheen Weight", float(held.factor.any())))
        elif field in ANISOTROPY and held.texture:
            if field == "anisotropy":
                yield replace(feed, via="anisotropy")
        elif field == "anisotropy_direction":
            x, y = 2 * held.factor - 1
            yield Feed(socket, math.atan2(y, x) / (1 if need.is_group else math.tau) % math.tau)
        elif row.is_normal:
            yield replace(feed, via="normal")
        else:
            yield replace(feed, via="cutoff") if held.is_cutout and field == "alpha" else feed
    if need.is_group and "specular" in values:
        yield _feed("Specular", "specular", values["specular"])
    if "specular_color" in values:
        yield from _reflectance(need, values["specular_color"], values["ior"], is_glass)


def _feed(socket: str, field: str, held: Held) -> Feed:
    row, numbers = PROPERTIES[field], held.factor.tolist()
    value = tuple(np.resize(numbers, 3).tolist()) if row.is_color else numbers[0]
    return Feed(socket, value, held.texture, row.channels)


def _reflectance(need: Need, f0: Held, own_ior: Held, is_glass: bool) -> Iterator[Feed]:
    """F0 goes into the tint, and what that cannot hold into a Specular IOR Level above 0.5.

    A level below 0.5 would be exported with dimmer grazing reflections. A plain grey F0 lowers the
    IOR instead, as Cycles does inside, which spares a metal's edges the tint; but glass needs its
    IOR to refract.
    """
    ior, peak = max(float(own_ior.factor[0]), 1.0), float(f0.factor.max())
    is_plain = not (is_glass or need.is_group or f0.texture or np.ptp(f0.factor) > 1e-6)
    if is_plain and 0 < peak < f0_of(ior):
        ior = (1 + math.sqrt(peak)) / (1 - math.sqrt(peak))
    elif peak and f0_of(ior) < peak / 50:
        ior = 1.5
    color = f0.factor / max(f0_of(ior), 1e-9)
    yield Feed("IOR", round(ior, 5))
    if need.is_group:
        yield _feed("Specular Color", "specular_color", replace(f0, factor=color))
        return
    excess = max(round(float(color.max()), 4), 1.0)
    tint = (color / excess).round(4).clip(0, 1) if peak else np.ones(3)
    if round(ior, 3) != 1.5 and not f0.texture:
        tint = np.minimum(tint, _NEARLY_WHITE)
    yield Feed("Specular IOR Level", 0.5 * excess if peak else 0.0)
    yield _feed("Specular Tint", "specular_color", replace(f0, factor=tint))
