"""The specification's own rules for a material, which need no measurement."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.properties import PROPERTIES, Property
from ..result import Severity

_UNLIT, _SPECULAR_GLOSSINESS = "KHR_materials_unlit", "KHR_materials_pbrSpecularGlossiness"
_LIT = {row.owner for row in PROPERTIES.values() if row.owner.startswith("KHR_")}
_LIT.add("KHR_materials_dispersion")
_EXCLUDES = {
    _UNLIT: _LIT | {_SPECULAR_GLOSSINESS},
    _SPECULAR_GLOSSINESS: _LIT - {PROPERTIES["emissive_strength"].owner},
}
_NEEDS = {
    PROPERTIES["thickness"].owner: {
        PROPERTIES["transmission"].owner,
        PROPERTIES["diffuse_transmission"].owner,
    },
    "KHR_materials_dispersion": {PROPERTIES["thickness"].owner},
}


@dataclass(frozen=True)
class Breach:
    code: str
    field: str | None
    message: str
    severity: Severity = "error"


def breaches(material: Material, primitive: Primitive) -> Iterator[Breach]:
    extensions = material.json.get("extensions", {}).keys()
    yield from _ranges(material.json)
    for name, excluded in _EXCLUDES.items():
        if name in extensions and (others := sorted(excluded & extensions)):
            yield Breach("EXCLUDED_EXTENSION", None, f"glTF forbids {name} beside {others[0]}.")
    for name, needed in _NEEDS.items():
        if name in extensions and not needed & extensions:
            message = f"{name} does nothing without {max(needed)}."
            yield Breach("IDLE_EXTENSION", None, message, "note")
    if not len(primitive.triangles):
        return

    for field, texture in material.textures.items():
        if not primitive.has(f"TEXCOORD_{texture.tex_coord}") and _is_used(material, field):
            message = "its texture needs a UV map, and the mesh is exported without that one."
            yield Breach("NO_UV_MAP", field, message)
    if not (
        "normal" in material.textures or (primitive.has("NORMAL") and primitive.has("TANGENT"))
    ):
        message = "viewers cannot orient it: the file has no tangents and no base normal map."
        if "clearcoat_normal" in material.textures:
            yield Breach("NO_TANGENT_SPACE", "clearcoat_normal", message)
        if PROPERTIES["anisotropy"].owner in extensions:
            # Only a warning: the Khronos validator accepts it, and viewers fall back on the UVs.
            message = "viewers must guess its direction: the file has no tangents or normal map."
            yield Breach("NO_TANGENT_SPACE", "anisotropy", message, "warning")


def _is_used(material: Material, field: str) -> bool:
    return field != "alpha" or material.alpha_mode != "OPAQUE"


def _owner(json: dict[str, Any], row: Property) -> dict[str, Any]:
    if row.owner.startswith("KHR_"):
        return json.get("extensions", {}).get(row.owner, {})
    return json.get(row.owner, {}) if row.owner else json


def _ranges(json: dict[str, Any]) -> Iterator[Breach]:
    def check(field: str, key: str, value: Any, low: float, high: float) -> Iterator[Breach]:
        if np.min(value) < low or np.max(value) > high:
            allowed = f"{low:g} to {high:g}" if np.isfinite(high) else f"at least {low:g}"
            shown = ", ".join(f"{number:.4g}" for number in np.atleast_1d(value))
            yield Breach("OUT_OF_RANGE", field, f"{key} is {shown}, and glTF allows {allowed}.")

    for field, row in PROPERTIES.items():
        value = _owner(json, row).get(row.factor or "")
        if value is None or (field == "ior" and value == 0):  # 0 stands for an infinite IOR
            continue
        if row.factor == "baseColorFactor":
            value = value[3] if field == "alpha" else value[:3]
        low = 1e-30 if field == "attenuation_distance" else row.minimum
        yield from check(field, row.factor or "", value, low, row.maximum)
    strength = json.get("occlusionTexture", {}).get("strength", 1)
    yield from check("occlusion", "the occlusion strength", strength, 0, 1)
    yield from check("alpha", "alphaCutoff", json.get("alphaCutoff", 0), 0, np.inf)
