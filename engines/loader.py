"""The kinds of departure that a loader makes, and a material read with some of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from ..brdf.parameters import Parameters
from ..gltf.channels import Channel
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.properties import PROPERTIES
from ..gltf.surface import Points
from ..gltf.textures import Texture, Transform

ANISOTROPY = PROPERTIES["anisotropy"].owner
COAT = PROPERTIES["clearcoat"].owner
DIFFUSE_TRANSMISSION = PROPERTIES["diffuse_transmission"].owner
EMISSIVE_STRENGTH = PROPERTIES["emissive_strength"].owner
FILM = PROPERTIES["iridescence"].owner
IOR = PROPERTIES["ior"].owner
SHEEN = PROPERTIES["sheen_color"].owner
SPECULAR = PROPERTIES["specular"].owner
TRANSMISSION = PROPERTIES["transmission"].owner
VOLUME = PROPERTIES["thickness"].owner

Textures = Mapping[str, Texture]
"""A material's textures, by field."""

_DEFAULTS = Parameters()


@dataclass(frozen=True, eq=False)
class Departure:
    sentence: str
    """What the engine does, for an artist: "{engine} ignores sheen"."""
    advice: str = field(default="", kw_only=True)
    """What the artist can do about it, short of doing without."""


@dataclass(frozen=True, eq=False)
class Ignores(Departure):
    """Leaves an extension's fields at their defaults."""

    extension: str
    beside: str = ""
    """It does so only in a material that has this extension too."""

    @property
    def fields(self) -> tuple[str, ...]:
        return fields_of(self.extension)

    def applies(self, material: Material) -> bool:
        return uses(material, self.extension) and (not self.beside or uses(material, self.beside))


@dataclass(frozen=True, eq=False)
class Remaps(Departure):
    """Looks some textures up in another way, or drops them."""

    change: Callable[[Textures], Textures]


@dataclass(frozen=True, eq=False)
class Misreads(Departure):
    """Gives some fields other values, in the materials that it applies to."""

    fields: tuple[str, ...]
    """The one that an artist would look at comes first."""
    applies: Callable[[Material, Primitive], bool]
    change: Callable[[Parameters, Material, Points], Parameters]


@dataclass(frozen=True, eq=False)
class Caveat(Departure):
    """Shows only on back faces, where a check does not look, so it is told but not measured."""

    fields: tuple[str, ...]
    applies: Callable[[Material, Primitive], bool]


@dataclass(frozen=True, eq=False)
class Misplays(Departure):
    """Plays some animation channels of materials in another way, or not at all."""

    applies: Callable[[Channel], bool]
    change: Callable[[Channel], Channel | None] = lambda channel: None


def too_many_uv_sets(sentence: str, count: int) -> Misreads:
    """Nothing is drawn of a material that has a texture on any but the first `count` sets."""

    def applies(material: Material, primitive: Primitive) -> bool:
        used = (texture.tex_coord for texture in material.textures.values())
        return any(index >= count and primitive.has(f"TEXCOORD_{index}") for index in used)

    return Misreads(
        sentence,
        ("alpha",),
        applies,
        lambda p, *_: replace(p, alpha=np.zeros(1, np.float32)),
        advice="Remove the UV maps that the mesh does not use.",
    )


class _TurnedFirst(Transform):
    @property
    def linear(self) -> np.ndarray:
        return np.diag(self.scale) @ Transform(rotation=self.rotation).linear


def _turn_first(maps: Textures) -> Textures:
    def turned(texture: Texture) -> Texture:
        transform = texture.transform
        if not transform.rotation or transform.scale[0] == transform.scale[1]:
            return texture
        return replace(texture, transform=_TurnedFirst(*astuple(transform)))

    return {field: turned(texture) for field, texture in maps.items()}


TURNS_FIRST = Remaps("{engine} turns a texture before it stretches it", _turn_first)


KEEPS_STATED_UV_SETS = Remaps(
    "{engine} ignores the UV map that a texture's transform names",
    lambda maps: {f: replace(t, tex_coord=t.stated_tex_coord or 0) for f, t in maps.items()},
)


def fields_of(extension: str) -> tuple[str, ...]:
    return tuple(row.field for row in PROPERTIES.values() if row.owner == extension)


def uses(material: Material, extension: str) -> bool:
    return extension in (material.json.get("extensions") or {})


def at_defaults(p: Parameters, fields: Iterable[str]) -> Parameters:
    values: dict[str, Any] = {name: getattr(_DEFAULTS, name) for name in fields}
    if "clearcoat_normal" in values:
        values["clearcoat_normal"] = p.normal  # so that the two share their angles
    return replace(p, **values)


def in_use(p: Parameters, extension: str) -> bool:
    """Whether these values need the extension."""
    leading = (name for name in fields_of(extension) if not PROPERTIES[name].gate)
    return any((getattr(p, name) != getattr(_DEFAULTS, name)).any() for name in leading)


class LoadedMaterial(Material):
    """A material of the file after some departures. Its `json` is still the file's."""

    def __init__(self, specified: Material, departures: Sequence[Departure]) -> None:
        vars(self).update(vars(specified))
        self.specified, self._departures = specified, departures
        self._changed: dict[Departure, tuple[str, ...]] = {}
        for departure in departures:
            before = self.textures
            if isinstance(departure, Ignores) and departure.applies(specified):
                self.textures = {f: t for f, t in before.items() if f not in departure.fields}
                self._changed[departure] = departure.fields
            elif isinstance(departure, Remaps):
                self.textures = after = dict(departure.change(before))
                self._changed[departure] = tuple(f for f in before if after.get(f) != before[f])

    def changed_fields(self, primitive: Primitive) -> dict[Departure, tuple[str, ...]]:
        changed = {d: self._changed_by(d, primitive) for d in self._departures}
        return {departure: fields for departure, fields in changed.items() if fields}

    def at(self, points: Points, as_cycles: bool = False) -> Parameters:
        p = super().at(points, as_cycles)
        for departure in self.changed_fields(points.instance.primitive):
            if isinstance(departure, Ignores):
                p = at_defaults(p, departure.fields)
            elif isinstance(departure, Misreads):
                p = departure.change(p, self, points)
        return p

    def _changed_by(self, departure: Departure, primitive: Primitive) -> tuple[str, ...]:
        if isinstance(departure, Misreads | Caveat) and departure.applies(self, primitive):
            return departure.fields
        return self._changed.get(departure, ())


def specified(material: Material) -> Material:
    """The material as the specification reads it, whether or not it has been loaded."""
    return material.specified if isinstance(material, LoadedMaterial) else material
