"""How the fields of one texture are written, and what a viewer will read from that."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pygltflib

from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...gltf.textures import Sampler, Texture, Transform
from ...probe.meaning.translate import plain_emission
from ..textures.files import Candidate
from ..textures.packing import pack_of
from .division import VertexColors
from .layouts import Layout
from .parts import Copy, Part, Values
from .tiles import Tile

Factor = float | tuple[float, ...]


class _Decoding:
    texture: Candidate | None

    @cached_property
    def _texels(self) -> np.ndarray:
        assert self.texture
        return self.texture.texels()

    def _lookup(self, tex_coord: int, transform: Transform, sampler: Sampler) -> Texture:
        no_document: Any = None
        return _Unsaved(no_document, 0, tex_coord, transform, sampler, codes=self._texels)


@dataclass(frozen=True, eq=False)
class Map(_Decoding):
    """Fields that vary: a texture, vertex colours or both, times a factor for each part."""

    fields: tuple[str, ...]
    scales: Mapping[Part, Values]
    layout: Layout | None = None
    texture: Candidate | None = None
    colors: Mapping[Part, VertexColors] = field(default_factory=dict)
    tile: Tile | None = None

    @property
    def is_own(self) -> bool:
        """Whether its image is the user's, which a check lets be read as Cycles reads it."""
        return bool(self.texture and self.texture.file.own)

    def at(self, part: Part, points: Points) -> Parameters:
        """Only the fields of its pack mean anything."""
        pack, copy, layout = pack_of(self.fields[0]), part.copies[0], self.layout
        colors = self.colors[part].at(points) if self.colors else 1
        if part.keeps_colors:
            colors = colors * points.color[:3]
        texture = None
        if layout and self.texture:
            texture = self._lookup(layout.tex_coord, layout.transform, layout.sampler)
            points = layout.place(part, points)
        values = {
            name: (factor, texture) for name, factor in factors(part, copy, pack, [self]).items()
        }
        material = part.stock.with_values(values)
        material.textures = {name: t for name, t in material.textures.items() if name in pack}
        is_opaque = "alpha" not in self.fields and np.all(copy.means.get("alpha", 1) > 0.998)
        material.alpha_mode = pygltflib.OPAQUE if is_opaque else pygltflib.BLEND
        p = material.at(points.uncolored(), as_cycles=self.is_own)
        return plain_emission(replace(p, base_color=p.base_color * colors))


@dataclass(frozen=True, eq=False)
class KeptMap(_Decoding):
    """A texture that stays where the exporter put it, though it may be encoded anew."""

    fields: tuple[str, ...]
    texture: Candidate

    def at(self, part: Part, points: Points) -> Parameters:
        stock = part.stock
        values = {
            name: (stock.factor(name), self._lookup(t.tex_coord, t.transform, t.sampler))
            for name, t in stock.textures.items()
            if name in self.fields and t.image == self.texture.file.index
        }
        return plain_emission(stock.with_values(values).at(points, as_cycles=True))


@dataclass(frozen=True)
class _Unsaved(Texture):
    codes: Any = field(default=None, compare=False)

    def texels(self) -> np.ndarray:
        return self.codes


def factors(
    part: Part, copy: Copy, fields: Iterable[str], maps: Iterable[Map]
) -> dict[str, Factor]:
    """glTF's factors for one copy of a part. A field that no map holds is a constant."""
    scales = {name: m.scales[part][name] for m in maps for name in m.fields}
    found: dict[str, Factor] = {}
    for name in fields:
        row = PROPERTIES[name]
        value = scales[name] * copy.gains[name] if name in scales else copy.means[name]
        if name == "anisotropy_direction":
            found[name] = (
                0.0 if name in scales else round(math.atan2(*(2 * value[::-1] - 1)), 4) % math.tau
            )
        elif row.is_normal:
            found[name] = float(value[0]) if name in scales else 1.0
        elif name == "emissive_color":
            found["emissive_strength"] = strength = max(float(value.max()), 1.0)
            found[name] = tuple((value / strength).tolist())
        else:
            numbers = value.clip(row.minimum, row.maximum).tolist()
            found[name] = tuple(numbers) if row.is_color else numbers[0]
    return found
