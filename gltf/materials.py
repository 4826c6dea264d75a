"""A material's parameters at surface points, read row by row from the property table."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
import pygltflib

from ..brdf.algebra import Vector, mix, normalize
from ..brdf.parameters import Parameters
from ..errors import BrdfError
from . import extensions, schema
from .animated import fields_at
from .channels import channels_of
from .document import Document
from .properties import PROPERTIES, Property
from .surface import Points
from .textures import Sampling, Texture, read_slot

Played = Mapping[str, list[float]]
"""The values of a material's channels at some time, by their paths."""
_AT_REST: Played = {}


def read(document: Document, index: int | None, played: Played = _AT_REST) -> "Material":
    """One of the document's materials. None gives the default one."""
    key = "material", index, *(tuple(values) for values in played.values())
    return document.once(key, lambda: Material(document, index, played))


class Material:
    """Values outside the specification's ranges are read as they stand."""

    def __init__(self, document: Document, index: int | None, played: Played = _AT_REST) -> None:
        self.document, self.index = document, index
        self.json: dict[str, Any] = {}
        if index is not None:
            self.json = _without_nulls(document.get("materials", index))
        for path, values in played.items():
            self.json = _with_value(self.json, path.split("/"), values if values[1:] else values[0])
        channels = () if index is None else channels_of(document).get(index, ())
        self.driven = frozenset(f for channel in channels for f in fields_at(channel.path))
        """The fields that the file animates."""
        self._where = where = document.where("materials", index or 0)
        unnamed = "Default" if index is None else f"Material_{index}"
        self.name: str = schema.member(self.json, "name", str, "", where) or unnamed
        self.double_sided: bool = schema.member(self.json, "doubleSided", bool, False, where)
        self.alpha_cutoff: float = schema.member(self.json, "alphaCutoff", float, 0.5, where)
        self.alpha_mode: str = schema.member(self.json, "alphaMode", str, pygltflib.OPAQUE, where)
        if self.alpha_mode not in pygltflib.MATERIAL_ALPHAMODES:
            raise BrdfError(f"{where}.alphaMode must be OPAQUE, MASK or BLEND")
        self._extensions = schema.member(self.json, "extensions", dict, {}, where)
        self.unknown_extensions = self._extensions.keys() - extensions.ON_MATERIALS

        self.textures: dict[str, Texture] = {}
        """The fields that have a texture."""
        self._factors: dict[str, np.ndarray] = {}
        self._strengths: dict[str, float] = {}
        for row in PROPERTIES.values():
            owner = self._owner(row)
            self._factors[row.field] = np.array(self._factor(row, owner), np.float32)[..., None]
            if row.texture and owner.get(row.texture) is not None:
                slot, at = owner[row.texture], f"{where}.{row.texture}"
                self.textures[row.field] = read_slot(document, slot, at)
                key = "scale" if row.is_normal else "strength"
                self._strengths[row.field] = schema.member(slot, key, float, 1.0, at)
        film = self._owner(PROPERTIES["iridescence_thickness"])
        self._thinnest = schema.member(film, "iridescenceThicknessMinimum", float, 100.0, where)

    def at(self, points: Points, as_cycles: bool = False) -> Parameters:
        """`as_cycles` filters sRGB before decoding it, and lets a strength raise a normal's Z."""
        sampling = Sampling(points, as_cycles)
        values: dict[str, Any] = dict(self._factors)
        values["normal"] = values["clearcoat_normal"] = points.normal
        for field in self.textures:
            if field != "anisotropy_direction" and self._varies(field):
                values[field] = self._textured(PROPERTIES[field], points, sampling)

        if points.instance.primitive.has("COLOR_0"):
            values["base_color"] = values["base_color"] * points.color[:3]
            values["alpha"] = values["alpha"] * points.color[3]
        if self.alpha_mode == pygltflib.OPAQUE:
            values["alpha"] = np.ones(1, np.float32)
        elif self.alpha_mode == pygltflib.MASK:
            values["alpha"] = (values["alpha"] >= self.alpha_cutoff).astype(np.float32)

        del values["anisotropy_direction"]  # its factor is an angle
        if self._factors["anisotropy"].any():
            values["anisotropy_direction"] = self._anisotropy_direction(points, sampling)
        return Parameters(**values, unlit="KHR_materials_unlit" in self._extensions)

    def blended(self) -> "Material":
        """A copy whose alpha is not cut off."""
        changed = copy(self)
        changed.alpha_mode = pygltflib.BLEND
        return changed

    def with_values(
        self, values: Mapping[str, tuple[float | tuple[float, ...], Texture | None]]
    ) -> "Material":
        """A copy with another factor and texture for some fields. Its `json` is still the file's.

        The factor of a normal map is its scale, and that of occlusion its strength.
        """
        changed = copy(self)
        changed.textures = {f: t for f, t in self.textures.items() if f not in values}
        changed._factors, changed._strengths = dict(self._factors), dict(self._strengths)
        for field, (factor, texture) in values.items():
            if PROPERTIES[field].factor:
                changed._factors[field] = np.array(factor, np.float32)[..., None]
            else:
                changed._strengths[field] = float(np.mean(factor))
            if texture:
                changed.textures[field] = texture
        if "iridescence_thickness" in values:
            changed._thinnest = 0.0
        return changed

    def factor(self, field: str) -> float | tuple[float, ...]:
        """As `with_values` takes it."""
        if PROPERTIES[field].factor is None:
            return self._strengths.get(field, 1.0)
        numbers = self._factors[field][..., 0].tolist()
        return tuple(numbers) if isinstance(numbers, list) else numbers

    def _owner(self, row: Property) -> dict[str, Any]:
        if not row.owner:
            return self.json
        parent = self._extensions if row.owner.startswith("KHR_") else self.json
        return schema.member(parent, row.owner, dict, {}, self._where)

    def _factor(self, row: Property, owner: dict[str, Any]) -> Any:
        if row.factor is None or owner.get(row.factor) is None:
            return row.default
        value, where = owner[row.factor], f"{self._where}.{row.factor}"
        if row.factor == "baseColorFactor":
            rgba = schema.sized(schema.decode(list[float], value, where), (1.0,) * 4, where)
            return rgba[:3] if row.is_color else rgba[3]
        if isinstance(row.default, tuple):
            return schema.sized(schema.decode(list[float], value, where), row.default, where)
        return schema.decode(float, value, where)

    def _varies(self, field: str) -> bool:
        """Whether the field's texture has any effect."""
        if field == "alpha" and self.alpha_mode == pygltflib.OPAQUE:
            return False
        return field == "iridescence_thickness" or bool(self._factors[field].any())

    def _textured(self, row: Property, points: Points, sampling: Sampling) -> np.ndarray:
        texture, factor = self.textures[row.field], self._factors[row.field]
        texel = sampling.read(texture, row.channels, srgb=row.is_color)
        if row.is_normal:
            tangent_space = 2 * texel - 1
            tangent_space[:2] *= self._strengths[row.field]
            if sampling.as_cycles:
                tangent_space[2] = mix(
                    1.0, tangent_space[2], np.clip(self._strengths[row.field], 0, 1)
                )
            return points.mapped_normal(tangent_space, texture.tex_coord)
        if row.field == "occlusion":
            return mix(1.0, texel[0], self._strengths[row.field])
        if row.field == "iridescence_thickness":
            return mix(self._thinnest, factor, texel[0])
        return factor * (texel if row.is_color else texel[0])

    def _anisotropy_direction(self, points: Points, sampling: Sampling) -> Vector:
        own = self.textures.get("anisotropy_direction")
        x, y = (1.0, 0.0) if own is None else 2 * sampling.read(own, "RG") - 1
        rotation = self._factors["anisotropy_direction"]
        cos, sin = np.cos(rotation), np.sin(rotation)
        framing = self.textures.get("normal", own)
        tangent, bitangent = points.tangent_frame(framing.tex_coord if framing else 0)
        return normalize(tangent * (x * cos - y * sin) + bitangent * (x * sin + y * cos))


def _with_value(body: dict[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    """A channel cannot bring in a texture that the material lacks."""
    key, *further = keys
    inner: Any = body.get(key, None if key.endswith("Texture") else {})
    if further and not isinstance(inner, dict):
        return body
    return body | {key: _with_value(inner, further, value) if further else value}


def _without_nulls(body: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    """Some writers put null for what is absent. No property lies deeper than a texture's slot."""
    return {
        key: _without_nulls(value, depth - 1) if depth and isinstance(value, dict) else value
        for key, value in body.items()
        if value is not None
    }
