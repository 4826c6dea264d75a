"""What each of Blender's shader nodes means in glTF's parameters, and the way back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, max3, saturate
from ...brdf.color import luminance
from ...brdf.material import dielectric_f0
from ...brdf.parameters import Parameters
from ...brdf.principled import anisotropy_from_gltf, sheen_from_gltf, sheen_to_gltf
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...nodes import OLD_OCCLUSION
from ..material.closure import EMISSION, GLOSSY, GLTF_PBR, PRINCIPLED, TRANSPARENT, Closure, column
from .anisotropy import lobe_of
from .film import film_of, phase_as_thickness

FOREIGN_INPUTS: dict[str, object] = {
    "Coat IOR": 1.5,
    "Coat Tint": (1, 1, 1),
    "Diffuse Roughness": 0,
}
"""Principled inputs that glTF lacks, with the values at which they do nothing."""

_GLASS_CHROMA = 1.3
"""glTF's reflection turns white at grazing angles, so a stronger tint is nearer on the whole."""

_ZERO, _ONE, _BLACK = column(0), column(1), column((0, 0, 0))


def parameters_of(closure: Closure, points: Points) -> Parameters:
    """What one closure's inputs mean in glTF's parameters, leaving out what has no counterpart."""
    inputs = closure.inputs
    if closure.kind == PRINCIPLED:
        return _in_range(_principled(closure))
    if closure.kind == GLTF_PBR:
        values: dict[str, Any] = {
            row.field: inputs[row.label] for row in PROPERTIES.values() if row.label in inputs
        }
        values.setdefault("occlusion", inputs.get(OLD_OCCLUSION))
        values.pop("thickness", None)  # it only says that the glass is solid
        angle = values.pop("anisotropy_direction")
        if np.any(values["anisotropy"]):
            u, v = points.tangent_frame(0)
            values["anisotropy_direction"] = u * np.cos(angle) + v * np.sin(angle)
        return _in_range(Parameters(**values))
    p = _simple(closure, inputs.get("Normal", points.normal))
    return _in_range(replace(p, **film_of(closure, p)) if "Thin Film Thickness" in inputs else p)


def _principled(closure: Closure) -> Parameters:
    inputs = closure.inputs
    values: dict[str, Any] = {
        row.field: inputs[row.principled] for row in PROPERTIES.values() if row.principled
    }
    level = np.maximum(inputs["Specular IOR Level"], 0)
    ior = np.maximum(inputs["IOR"], 1e-5)
    values |= {
        "ior": np.maximum(ior, 1 / ior),  # both reflect alike
        "specular": (level > 0).astype(np.float32) if level.size == 1 else _ONE,
        "specular_color": inputs["Specular Tint"] * (2 * level),  # the level scales F0 alone
    }
    values |= _sheen(inputs["Sheen Tint"] * inputs["Sheen Weight"], inputs["Sheen Roughness"])
    p = Parameters(**values | lobe_of(closure))
    return replace(p, **film_of(closure, p))


def _sheen(color: Vector, roughness: Scalar) -> dict[str, Any]:
    if not np.any(color):
        return {"sheen_color": _BLACK, "sheen_roughness": roughness}
    gain, fitted = sheen_to_gltf(roughness)
    color = color * gain
    return {"sheen_color": color / np.maximum(max3(color), 1), "sheen_roughness": fitted}


def _simple(closure: Closure, normal: Vector) -> Parameters:
    """The BSDFs that are one lobe of the glTF material, or nearly."""
    inputs, kind = closure.inputs, closure.kind
    color = inputs.get("Color", inputs.get("Base Color", _BLACK))
    matte = Parameters(
        color, metallic=_ZERO, specular=_ZERO, normal=normal, clearcoat_normal=normal
    )
    if kind in (GLOSSY, "BsdfMetallic"):
        if "Extinction" in inputs:
            n, k = inputs["IOR"], inputs["Extinction"]
            color = ((n - 1) ** 2 + k * k) / ((n + 1) ** 2 + k * k)
        return replace(matte, base_color=color, metallic=_ONE, specular=_ONE, **lobe_of(closure))
    if kind in ("BsdfGlass", "BsdfRefraction"):
        # These tint at each wall; glTF's base colour is the tint of the way in and out.
        shine = saturate(luminance(color))
        return replace(
            matte,
            base_color=color * color,
            transmission=_ONE,
            roughness=inputs["Roughness"],
            ior=np.maximum(inputs["IOR"], 1),
            specular=shine if kind == "BsdfGlass" else _ZERO,
            specular_color=(color / np.maximum(shine, 1e-3)) ** _GLASS_CHROMA,
        )
    if kind == "BsdfSheen":
        return replace(matte, base_color=_BLACK, **_sheen(color, inputs["Roughness"]))
    if kind == "BsdfTranslucent":
        return replace(matte, diffuse_transmission=_ONE, diffuse_transmission_color=color)
    is_black = kind in ("BsdfRayPortal", "EeveeSpecular")  # as Cycles draws them
    return replace(matte, base_color=_BLACK) if is_black else matte


_CLAMPED = [
    row
    for row in PROPERTIES.values()
    if not row.is_normal and row.minimum >= 0 and row.field not in ("base_color", "emissive_color")
]


def _in_range(p: Parameters) -> Parameters:
    """Clamps as Cycles does, and gathers emission into its colour.

    Cycles lets a base colour pass 1, and so that stays.
    """
    values = {row.field: getattr(p, row.field).clip(row.minimum, row.maximum) for row in _CLAMPED}
    values["base_color"] = np.maximum(p.base_color, 0)
    return plain_emission(replace(p, **values))


def plain_emission(p: Parameters) -> Parameters:
    """The same material with an emissive strength of 1, so that two can be compared."""
    color = (
        np.maximum(p.emissive_color * p.emissive_strength, 0)
        if p.emissive_strength.any()
        else _BLACK
    )
    return replace(p, emissive_color=color, emissive_strength=_ONE)


def reflectors(closures: Sequence[Closure]) -> list[Closure]:
    return [closure for closure in closures if closure.kind not in (EMISSION, TRANSPARENT)]


def transparency(closures: Sequence[Closure]) -> Vector:
    """The share of what lies behind the surface that shows through it."""
    total = _BLACK
    for closure in closures:
        if closure.kind == TRANSPARENT:
            total = total + closure.weight * closure.inputs["Color"]
        elif "Alpha" in closure.inputs:
            total = total + closure.weight * (1 - saturate(closure.inputs["Alpha"]))
    return total


def glow(closures: Sequence[Closure]) -> Vector:
    """The radiance of the Emission shaders."""
    emitters = (c for c in closures if c.kind == EMISSION)
    return sum((c.inputs["Color"] * (c.weight * c.inputs["Strength"]) for c in emitters), _BLACK)


def as_principled(p: Parameters, like: Closure | None = None) -> list[Closure]:
    """The Principled BSDFs that shade as these parameters ask.

    Whatever glTF does not speak of, such as multiple scattering, is set as in `like`.
    """
    if p.diffuse_transmission.any():
        return _with_translucency(p, like)
    settings = dict(like.settings if like else ())
    # Cycles' glass takes no notice of the level, and so the tint must hold all of its colour.
    scale = np.maximum(max3(p.specular_color), np.where(p.transmission > 0.5, _ONE, 1e-6))
    inputs = {
        row.principled: getattr(p, row.field) for row in PROPERTIES.values() if row.principled
    }
    inputs |= {name: column(value) for name, value in FOREIGN_INPUTS.items()}
    inputs["Roughness"], inputs["Anisotropic"] = anisotropy_from_gltf(p.roughness, p.anisotropy)
    sheen_gain, inputs["Sheen Roughness"] = sheen_from_gltf(p.sheen_roughness)
    film = np.maximum(p.iridescence_thickness - phase_as_thickness(p, p.iridescence_ior), 0)
    inputs |= {
        "IOR": np.where(p.ior == 0, 1000, p.ior).astype(np.float32),
        "Specular IOR Level": 0.5 * scale * (p.specular > 0),
        "Specular Tint": p.specular_color / scale,
        "Sheen Weight": max3(p.sheen_color) * sheen_gain,
        "Sheen Tint": p.sheen_color / np.maximum(max3(p.sheen_color), 1e-6),
        "Thin Film Thickness": film * (p.iridescence > 0.5),
        "Tangent": p.anisotropy_direction,
        "Anisotropic Rotation": _ZERO,
        "Subsurface Weight": _ZERO,
        "Thin Wall": like.inputs.get("Thin Wall", _ZERO) if like else _ZERO,
    }
    distribution = "GGX" if settings.get("distribution") in ("GGX", "BECKMANN") else "MULTI_GGX"
    closure = Closure(PRINCIPLED, inputs, _ONE, (("distribution", distribution),))
    if np.all((p.specular == 0) | (p.specular == 1)):
        return without_edge_tint(closure)
    # glTF's specular scales the grazing reflection too, which the level does not.
    matte = _without_reflection(replace(closure, weight=1 - p.specular))
    return [*without_edge_tint(replace(closure, weight=p.specular)), *matte]


def _with_translucency(p: Parameters, like: Closure | None) -> list[Closure]:
    """Diffuse transmission takes its share from the diffuse lobe, under the dielectric's shine."""
    share = p.diffuse_transmission * (1 - p.metallic) * (1 - p.transmission)
    shine = p.specular * max3(dielectric_f0(p.ior, p.specular_color))
    inputs = {"Color": p.diffuse_transmission_color, "Normal": p.normal}
    front = replace(p, base_color=p.base_color * (1 - share), diffuse_transmission=_ZERO)
    back = Closure("BsdfTranslucent", inputs, share * (1 - shine) * p.alpha, ())
    return [*as_principled(front, like), back]


def _without_reflection(closure: Closure) -> list[Closure]:
    """A Principled BSDF whose dielectric reflects nothing. Its glass takes another node."""
    inputs = closure.inputs
    matte = closure.with_inputs({"Specular IOR Level": 0, "Specular Tint": (1, 1, 1)})
    glass = (1 - inputs["Metallic"]) * inputs["Transmission Weight"]
    if not glass.any():
        return [matte]
    metallic = inputs["Metallic"] / np.maximum(1 - glass, 1e-6)
    opaque = matte.with_inputs({"Transmission Weight": 0, "Metallic": metallic})
    lens = {name: inputs[name] for name in ("Roughness", "IOR", "Normal")}
    lens["Color"] = np.sqrt(inputs["Base Color"])
    return [
        replace(opaque, weight=closure.weight * (1 - glass)),
        Closure("BsdfRefraction", lens, closure.weight * glass, (("distribution", "GGX"),)),
    ]


def edge_tint_of(closure: Closure) -> Vector:
    name = "Specular Tint" if closure.kind == PRINCIPLED else "Edge Tint"
    return saturate(closure.inputs.get(name, column((1, 1, 1))))


def without_edge_tint(closure: Closure) -> list[Closure]:
    """A Principled BSDF whose Specular Tint, like glTF's specular colour, spares its metal."""
    metallic = saturate(closure.inputs["Metallic"])
    if not np.any(metallic * (closure.inputs["Specular Tint"] != 1)):
        return [closure]
    metal = closure.with_inputs({"Metallic": 1, "Specular Tint": (1, 1, 1)})
    return [
        replace(metal, weight=closure.weight * metallic),
        replace(closure.with_inputs({"Metallic": 0}), weight=closure.weight * (1 - metallic)),
    ]


def mean3(color: Vector) -> Scalar:
    return dot(color, (1 / 3, 1 / 3, 1 / 3))
