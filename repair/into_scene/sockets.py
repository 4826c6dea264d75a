"""Which input of a shader node takes each of glTF's values, so that it both shows and exports.

A value with no input here is left out. Whether it is missed is for the check to say.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...gltf.properties import PROPERTIES
from ...nodes.inputs import TOOLTIPS
from ...nodes.settings_node import SETTINGS_INPUTS
from ..edits import Value

TOGETHER = (("emissive_color", "emissive_strength"), ("ior", "specular", "specular_color"))
"""Fields that Blender and glTF share out differently, so that none can be set alone."""

_LITERAL = (
    *("base_color", "alpha", "metallic", "roughness", "normal", "transmission"),
    *("emissive_color", "emissive_strength", "sheen_color", "sheen_roughness"),
    *("clearcoat", "clearcoat_roughness", "clearcoat_normal"),
)

_NEARLY_WHITE = 0.99995
"""The exporter writes the IOR only beside some other extension. This tint brings one in."""


@dataclass(frozen=True)
class SocketValue:
    socket: str
    field: str
    """The row that says which channels of the texture it takes, and whether it is a colour."""
    value: Value


def inputs_for(values: Mapping[str, Value], is_group: bool) -> Iterator[SocketValue]:
    for field, value in values.items():
        row = PROPERTIES[field]
        if is_group:
            if field in TOOLTIPS:
                is_encoded = field.startswith("anisotropy")  # its texture is no plain factor
                yield SocketValue(row.label, field, Value(value.factor) if is_encoded else value)
        elif field in SETTINGS_INPUTS:
            if value.texture or (field == "thickness" and value.factor):
                yield SocketValue(SETTINGS_INPUTS[field], field, value)
        elif field in _LITERAL and row.principled:
            yield SocketValue(row.principled, field, value)
    if not is_group:
        yield from _principled_only(values)


def _principled_only(values: Mapping[str, Value]) -> Iterator[SocketValue]:
    if "sheen_color" in values:  # the weight is in the colour
        yield _number("Sheen Weight", float(np.any(values["sheen_color"].factor)))
    if "base_color" in values:  # and so is the coat's tint
        yield SocketValue("Coat Tint", "specular_color", Value((1.0, 1.0, 1.0)))
    if "clearcoat" in values:
        yield _number("Coat IOR", 1.5)
    if "anisotropy" in values:
        yield _number("Anisotropic", values["anisotropy"].factor)
    if "ior" in values:
        yield from _reflectance(values["ior"], values["specular"], values["specular_color"])


def _reflectance(ior: Value, weight: Value, color: Value) -> Iterator[SocketValue]:
    """What a tint has above 1 goes into the level, from where the exporter takes it back."""
    excess = max(float(np.max(color.factor)), 1.0)
    tint = np.divide(color.factor, excess)
    if not np.isclose(ior.factor, 1.5) and not color.texture:
        tint = np.minimum(tint, _NEARLY_WHITE)
    level = float(np.multiply(weight.factor, excess / 2))
    yield SocketValue("IOR", "ior", ior)
    yield SocketValue("Specular IOR Level", "specular", replace(weight, factor=level))
    yield SocketValue("Specular Tint", "specular_color", replace(color, factor=tuple(tint)))


def _number(socket: str, value: float | tuple[float, ...]) -> SocketValue:
    return SocketValue(socket, "ior", Value(value))
