"""Splits the difference between two sets of parameters among the inputs that cause it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Vector, dot, max3
from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...probe.material.closure import GLTF_PBR, Closure, socket_for
from .faults import SURFACE

REFLECTANCE = ("ior", "specular", "specular_color")
"""These make one reflectance between them, so one can make up for another."""

# glTF's volume is not a matter of surface points. Emissive strength is gathered into its colour.
COMPARED = [
    field
    for field, row in PROPERTIES.items()
    if "volume" not in row.owner and field != "emissive_strength"
]

_SAME = 1e-4

_PRODUCTS = {
    "emissive_color": ("Emission Strength", "Emission Color"),
    "sheen_color": ("Sheen Weight", "Sheen Tint"),
    "specular_color": ("Specular IOR Level", "Specular Tint"),
}
"""The fields that a Principled BSDF holds as a weight and a colour."""


@dataclass(frozen=True)
class Swap:
    """Blender's parameters with one of them as the file holds it."""

    field: str
    inputs: tuple[str, ...]
    parameters: Parameters


def inputs_of(field: str) -> set[str]:
    """The sockets that a fault of this field can be laid on, on either kind of node."""
    row = PROPERTIES[field]
    further = ("Tangent",) if field == "anisotropy_direction" else _PRODUCTS.get(field, ())
    return {row.label, row.principled or row.label, *further}


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """At each point, the largest difference between two values' components; 0 if it is rounding."""
    gap = np.abs(first - second)
    if gap.ndim > 1:
        gap = gap.max(axis=0)
    return gap * (gap > _SAME)


def perceived(field: str, value: np.ndarray) -> np.ndarray:
    """A field's value on a scale whose steps look roughly even."""
    return np.sqrt(np.abs(value) + 0.01) if PROPERTIES[field].is_color else value


def without_consequences(wanted: Parameters, held: Parameters) -> Parameters:
    """Where either side has no coat, the coat's roughness cannot be wrong; and so on."""
    values: dict[str, Any] = {}
    for field in COMPARED:
        if gate := PROPERTIES[field].gate:
            mine, theirs = getattr(wanted, field), getattr(held, field)
            if not getattr(held, gate).any():
                values[field] = mine
            elif not (_strength(wanted, gate) * _strength(held, gate) > 0).all():
                values[field] = np.where(_strength(held, gate) > 0, theirs, mine)
    return replace(held, **values)


def _strength(p: Parameters, gate: str) -> np.ndarray:
    return np.atleast_2d(getattr(p, gate)).max(axis=0)


def gaps(wanted: Parameters, held: Parameters) -> dict[str, np.ndarray]:
    """How far apart the values are at each point, for the fields that differ and matter."""
    found = {}
    for field in COMPARED:
        mine, theirs = getattr(wanted, field), getattr(held, field)
        gate = PROPERTIES[field].gate
        if mine is not theirs and not (gate and not np.any(getattr(wanted, gate))):
            gap = distance(perceived(field, mine), perceived(field, theirs))
            if gap.any():
                found[field] = gap
    return found


def swaps(
    wanted: Parameters, held: Parameters, closure: Closure, is_linked: Callable[[str], bool]
) -> Iterator[Swap]:
    """One swap for each field that differs. `closure` is the node that `wanted` comes from."""
    is_group = closure.kind == GLTF_PBR
    differing = gaps(wanted, held)
    if "specular" in differing and not is_group:
        differing.setdefault("specular_color", differing["specular"])
    for field in differing:
        row, theirs = PROPERTIES[field], getattr(held, field)
        name = socket_for(field, closure.kind)
        inputs: tuple[str, ...] = (name if name in closure.inputs else SURFACE,)
        values: dict[str, Any] = {field: theirs}
        if is_group:
            if field == "emissive_color":
                inputs = _factors("Emissive Strength", row.label, closure, theirs, is_linked)
        elif field == "specular":  # the grazing reflection alone
            f0 = wanted.specular * wanted.specular_color
            values["specular_color"] = f0 / np.maximum(theirs, 1e-3)
        elif field in _PRODUCTS:
            if field == "specular_color":  # the head-on reflection alone
                theirs = theirs * held.specular
                values = {field: theirs / np.maximum(wanted.specular, 1e-3)}
                if not distance(theirs, wanted.specular * wanted.specular_color).any():
                    continue
            product = theirs / 2 if field == "specular_color" else theirs
            inputs = _factors(*_PRODUCTS[field], closure, product, is_linked)
        elif field == "anisotropy_direction" and not is_linked("Anisotropic Rotation"):
            inputs = ("Tangent",)
        yield Swap(field, inputs, replace(wanted, **values))


def _factors(
    weight_name: str,
    color_name: str,
    closure: Closure,
    held: Vector,
    is_linked: Callable[[str], bool],
) -> tuple[str, ...]:
    """Which of a weight and a colour is at fault, when the file holds the wrong product."""
    weight, color = closure.inputs[weight_name], closure.inputs[color_name]
    if not is_linked(color_name):
        return (weight_name,)
    held, color = np.broadcast_arrays(held, color)
    scale = dot(held, color).sum() / max(dot(color, color).sum(), 1e-12)
    keeps_color = np.abs(held - scale * color).mean() <= 0.02 * max3(held).mean()
    if keeps_color and (is_linked(weight_name) or np.ptp(color, axis=-1).max() > 1e-3):
        # The file has the colour times one number. If that is not the weight, either may be why.
        is_switched = weight_name == "Sheen Weight"
        return (weight_name if is_linked(weight_name) or is_switched else color_name,)
    return (color_name, weight_name) if np.ptp(weight) > 1e-3 else (color_name,)
