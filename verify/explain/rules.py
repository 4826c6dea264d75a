"""The specification's own rules for a material, which need only the file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.properties import PROPERTIES, Property
from ..defects import Defect, DefectKind
from ..result import Finding
from .alpha_mode import alpha_mode_defects
from .codes import finding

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


def rule_findings(material: Material, primitives: Sequence[Primitive]) -> Iterator[Finding]:
    """For a file alone, whose inputs go by glTF's names."""
    for defect in file_defects(material, primitives):
        name = PROPERTIES[defect.field].label if defect.field else "Surface"
        yield finding(
            defect.kind.name, defect.severity, defect.message, name, area=1.0, fixable=False
        )


def file_defects(material: Material, primitives: Sequence[Primitive]) -> Iterator[Defect]:
    """`primitives` are all those that have the material."""
    everywhere, extensions = tuple(primitives), material.json.get("extensions", {}).keys()
    for field, message in _out_of_range(material.json):
        yield Defect(DefectKind.OUT_OF_RANGE, material, everywhere, message, field=field)
    for name, excluded in _EXCLUDES.items():
        if name in extensions and (others := sorted(excluded & extensions)):
            message = f"glTF forbids {name} beside {others[0]}."
            yield Defect(DefectKind.EXCLUDED_EXTENSION, material, everywhere, message)
    for name, needed in _NEEDS.items():
        if name in extensions and not needed & extensions:
            message = f"{name} does nothing without {max(needed)}."
            yield Defect(DefectKind.IDLE_EXTENSION, material, everywhere, message, "note")
    if solid := tuple(primitive for primitive in primitives if len(primitive.triangles)):
        yield from _attribute_defects(material, solid)
        yield from _tangent_defects(material, solid)
        yield from alpha_mode_defects(material, solid)


def _attribute_defects(material: Material, primitives: tuple[Primitive, ...]) -> Iterator[Defect]:
    for field, texture in material.textures.items():
        lacking = tuple(p for p in primitives if not p.has(f"TEXCOORD_{texture.tex_coord}"))
        if lacking and _is_used(material, field):
            message = "its texture needs a UV map, and the mesh is exported without that one."
            yield Defect(DefectKind.NO_UV_MAP, material, lacking, message, field=field)
    colors = {p: p.attribute("COLOR_0") for p in primitives if p.has("COLOR_0")}
    if beyond := tuple(p for p, values in colors.items() if values.min() < 0 or values.max() > 1):
        worst = max(
            (end(colors[p]) for p in beyond for end in (np.min, np.max)), key=lambda x: abs(x - 0.5)
        )
        message = f"its vertex colours reach {worst:.4g}, and glTF allows 0 to 1."
        yield Defect(DefectKind.COLORS_OUT_OF_RANGE, material, beyond, message, field="base_color")


def _tangent_defects(material: Material, primitives: tuple[Primitive, ...]) -> Iterator[Defect]:
    lacking = tuple(p for p in primitives if not (p.has("NORMAL") and p.has("TANGENT")))
    if not lacking or "normal" in material.textures:
        return
    kind = DefectKind.NO_TANGENT_SPACE
    message = "viewers cannot orient it: the file has no tangents and no base normal map."
    for field in material.textures.keys() & ("clearcoat_normal", "anisotropy"):
        yield Defect(kind, material, lacking, message, field=field)
    is_anisotropic = PROPERTIES["anisotropy"].owner in material.json.get("extensions", ())
    if is_anisotropic and "anisotropy" not in material.textures:
        # Only a warning: the Khronos validator accepts it, and viewers fall back on the UVs.
        message = "viewers must guess its direction: the file has no tangents or normal map."
        yield Defect(kind, material, lacking, message, "warning", "anisotropy")


def _is_used(material: Material, field: str) -> bool:
    return field != "alpha" or material.alpha_mode != "OPAQUE"


def _owner(json: dict[str, Any], row: Property) -> dict[str, Any]:
    if row.owner.startswith("KHR_"):
        return json.get("extensions", {}).get(row.owner, {})
    return json.get(row.owner, {}) if row.owner else json


def _out_of_range(json: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each field that is, and a message."""

    def check(
        field: str, key: str, value: Any, low: float, high: float
    ) -> Iterator[tuple[str, str]]:
        if np.min(value) < low or np.max(value) > high:
            allowed = f"{low:g} to {high:g}" if np.isfinite(high) else f"at least {low:g}"
            shown = ", ".join(f"{number:.4g}" for number in np.atleast_1d(value))
            yield field, f"{key} is {shown}, and glTF allows {allowed}."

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
    thinnest = _owner(json, PROPERTIES["iridescence"]).get("iridescenceThicknessMinimum", 0)
    yield from check("iridescence_thickness", "iridescenceThicknessMinimum", thinnest, 0, np.inf)
