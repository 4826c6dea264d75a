"""The kinds of departure that a loader makes, and a material read with some of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..brdf.parameters import Parameters
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.properties import PROPERTIES
from ..gltf.surface import Points
from ..gltf.textures import Texture

Maps = Mapping[str, Texture]
"""A material's textures, by field."""

_DEFAULTS = Parameters()


@dataclass(frozen=True, eq=False)
class Departure:
    sentence: str
    """What the engine does, for an artist: "Godot reads only the first UV map"."""


@dataclass(frozen=True, eq=False)
class Remaps(Departure):
    """Looks some textures up in another way, or drops them."""

    change: Callable[[Maps], Maps]


@dataclass(frozen=True, eq=False)
class Misreads(Departure):
    """Gives some fields other values, in the materials that it applies to."""

    fields: tuple[str, ...]
    applies: Callable[[Material, Primitive], bool]
    change: Callable[[Parameters, Material, Points], Parameters]


@dataclass(frozen=True, eq=False)
class Ignores(Departure):
    """Leaves an extension's fields at their defaults."""

    extension: str

    @property
    def fields(self) -> tuple[str, ...]:
        return fields_of(self.extension)


@dataclass(frozen=True, eq=False)
class Caveat(Departure):
    """Shows only where a check does not look, so it is told but not measured."""

    fields: tuple[str, ...]
    applies: Callable[[Material, Primitive], bool]


def fields_of(extension: str) -> tuple[str, ...]:
    return tuple(row.field for row in PROPERTIES.values() if row.owner == extension)


def uses(material: Material, extension: str) -> bool:
    return extension in (material.json.get("extensions") or {})


def at_defaults(p: Parameters, fields: Sequence[str]) -> Parameters:
    values: dict[str, Any] = {field: getattr(_DEFAULTS, field) for field in fields}
    if "clearcoat_normal" in values:
        values["clearcoat_normal"] = p.normal  # so that the two share their angles
    return replace(p, **values)


def is_default(p: Parameters, field: str) -> bool:
    return bool(np.all(getattr(p, field) == getattr(_DEFAULTS, field)))


class LoadedMaterial(Material):
    """A material of the file after some departures. Its `json` is still the file's."""

    def __init__(self, specified: Material, departures: Sequence[Departure]) -> None:
        vars(self).update(vars(specified))
        self.specified, self._departures = specified, departures
        self._remapped: dict[Departure, set[str]] = {}
        for departure in departures:
            before = self.textures
            if isinstance(departure, Ignores):
                self.textures = {f: t for f, t in before.items() if f not in departure.fields}
            elif isinstance(departure, Remaps):
                self.textures = dict(departure.change(before))
                self._remapped[departure] = {f for f in before if self.textures.get(f) != before[f]}

    def changed_fields(self, primitive: Primitive) -> dict[Departure, set[str]]:
        changed = {d: self._changed_by(d, primitive) for d in self._departures}
        return {departure: fields for departure, fields in changed.items() if fields}

    def at(self, points: Points, *lookup: Any) -> Parameters:
        p = super().at(points, *lookup)
        for departure in self.changed_fields(points.instance.primitive):
            if isinstance(departure, Ignores):
                p = at_defaults(p, departure.fields)
            elif isinstance(departure, Misreads):
                p = departure.change(p, self, points)
        return p

    def _changed_by(self, departure: Departure, primitive: Primitive) -> set[str]:
        match departure:
            case Ignores() if uses(self, departure.extension):
                return set(departure.fields)
            case Misreads() | Caveat() if departure.applies(self, primitive):
                return set(departure.fields)
        return self._remapped.get(departure, set())


def specified(material: Material) -> Material:
    """The material as the specification reads it, whether or not it has been loaded."""
    return material.specified if isinstance(material, LoadedMaterial) else material
