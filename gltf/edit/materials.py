"""Sets a material's values, row by row from the property table."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..properties import PROPERTIES, Property
from .editor import Json, extension, put, set_extension

UNLIT = "KHR_materials_unlit"

_PBR = "pbrMetallicRoughness"
_OWNERS = dict.fromkeys(row.owner for row in PROPERTIES.values() if row.owner.startswith("KHR_"))
_WEIGHTS = {
    PROPERTIES[field].owner: PROPERTIES[field]
    for field in (
        "clearcoat",
        "sheen_color",
        "anisotropy",
        "iridescence",
        "transmission",
        "diffuse_transmission",
        "thickness",
    )
}
"""For each extension, the row that turns all of it off at its default of zero."""


def texture_infos(material: Json) -> Iterator[Json]:
    """Those of the material itself and of the extensions that are known."""
    for owner in (material, material.get(_PBR, {}), *(extension(material, n) for n in _OWNERS)):
        yield from (info for key, info in owner.items() if key.endswith("Texture"))


def set_values(
    material: Json, factors: Mapping[str, Any], textures: Mapping[str, Json], animated: bool = False
) -> None:
    """Gives each field of `factors` that factor, and its texture info or else no texture.

    If the material is `animated`, an extension that does nothing now may do so later, and stays.
    """
    rows = [PROPERTIES[field] for field in factors]
    for row in rows:
        _owner(material, row).pop(row.texture or "", None)
    for row in rows:
        owner, factor = _owner(material, row), _plain(factors[row.field])
        if row.field in textures and row.texture:
            owner[row.texture] = dict(textures[row.field])
        _set_factor(owner, row, factor)
    put(material, _PBR, material.get(_PBR, {}), {})
    _drop_idle(material, {row.owner for row in rows}, animated)


def set_alpha_mode(material: Json, mode: str) -> None:
    put(material, "alphaMode", mode, "OPAQUE")
    material.pop("alphaCutoff", None)


def set_unlit(material: Json, unlit: bool) -> None:
    set_extension(material, UNLIT, {} if unlit else None)
    for name in _OWNERS if unlit else ():
        set_extension(material, name, None)


def _owner(material: Json, row: Property) -> Json:
    if not row.owner:
        return material
    parent = material if row.owner == _PBR else material.setdefault("extensions", {})
    return parent.setdefault(row.owner, {})


def _set_factor(owner: Json, row: Property, factor: Any) -> None:
    if row.factor is None:
        if row.texture in owner:
            put(owner[row.texture], "scale" if row.is_normal else "strength", factor, 1)
    elif row.factor == "baseColorFactor":
        *color, alpha = owner.get(row.factor, [1, 1, 1, 1])
        rgba = [*factor, alpha] if row.is_color else [*color, factor]
        put(owner, row.factor, rgba, [1, 1, 1, 1])
    else:
        put(owner, row.factor, factor, _plain(row.default))
    if row.field == "iridescence_thickness":  # its texture blends from the minimum to the factor
        from_zero = row.texture in owner or factor < 100
        put(owner, "iridescenceThicknessMinimum", 0 if from_zero else None)


def _drop_idle(material: Json, changed: set[str], animated: bool) -> None:
    def drop(field: str) -> None:
        set_extension(material, PROPERTIES[field].owner, None)

    def has(field: str) -> bool:
        return bool(extension(material, PROPERTIES[field].owner))

    for name in changed & _OWNERS.keys():
        body = extension(material, name)
        if not body or (name in _WEIGHTS and _WEIGHTS[name].factor not in body):
            set_extension(material, name, None)
    if animated:
        return
    if not any(material.get("emissiveFactor", ())):
        drop("emissive_strength")
    if not (has("transmission") or has("diffuse_transmission")):
        drop("thickness")
    if not has("thickness") and changed & _WEIGHTS.keys():
        set_extension(material, "KHR_materials_dispersion", None)


def _plain(factor: Any) -> Any:
    """Python's own numbers, with the digits that a float32 has."""
    return [_plain(x) for x in factor] if np.ndim(factor) else float(f"{float(factor):.7g}")
