"""The nearest glTF material to any sum of closures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, max3, mix, saturate
from ...brdf.material import dielectric_f0
from ...brdf.microfacet import f0_of
from ...brdf.parameters import Parameters
from ...gltf.surface import Points
from ..material.closure import EMISSION, GLOSSY, PRINCIPLED, TRANSPARENT, Closure
from ..material.shader import ShaderGraph
from ..query import Sample
from .mixture import Mixture
from .translate import glow, mean3, parameters_of, reflectors, transparency

_PLAIN_F0 = 0.04
_TINT_DEPTH = 1.15  # Cycles raises Coat Tint to 1 / cosine inside the coat; this is its mean
_FAINT = np.float32(4 / 255)
_SMALL = 1e-6


def nearest_parameters(sample: Sample) -> Parameters:
    """The glTF values that come closest to a material at the sample's points.

    This is exact for one Principled BSDF with nothing that glTF lacks, and for the glTF PBR group.
    What lies inside the body is left to `volume.nearest_volume`.
    """
    closures = sample.closures()
    parts = [
        (closure.weight, _with_coat_folded(parameters_of(closure, sample.points), closure))
        for closure in reflectors(closures)
    ]
    return assemble(parts, closures, sample.points.normal, sample.shader)


def lobe_of_closure(closure: Closure, points: Points) -> Parameters:
    """The values that shade most like one reflecting closure, with no thought of a file."""
    p = _with_coat_folded(parameters_of(closure, points), closure)
    if closure.kind != GLOSSY:
        return p
    # It has no Fresnel term, and nor has a dielectric whose F0 is its F90.
    peak, flat = np.maximum(max3(p.base_color), _SMALL), Parameters.of(metallic=0, ior=0)
    p = replace(p, specular=peak, specular_color=p.base_color / peak)
    return replace(p, base_color=0 * p.base_color, metallic=flat.metallic, ior=flat.ior)


def is_masked(shader: ShaderGraph) -> bool:
    """Whether a mask chooses among its shaders, as it does where paint is worn down to metal."""
    bodies = [
        leaf
        for leaf in shader.leaves
        if not leaf.is_volume and leaf.kind not in (EMISSION, TRANSPARENT)
    ]
    ways = [{share for share in leaf.shares if isinstance(share[0], int)} for leaf in bodies]
    return any(way != ways[0] for way in ways)


def assemble(
    parts: Sequence[tuple[Scalar, Parameters]],
    closures: Sequence[Closure],
    normal: Vector,
    shader: ShaderGraph | None = None,
) -> Parameters:
    """One material from weighted reflecting parts, and the closures' emission and transparency."""
    if len(closures) == len(parts) == 1 and np.all(parts[0][0] == 1):
        return parts[0][1]
    # glTF fades emission with alpha, so a clear surface that glows needs a little of it.
    alpha = np.clip(1 - mean3(transparency(closures)), _FAINT * (max3(glow(closures)) > 0), 1)
    seen = np.maximum(alpha, _SMALL)
    shares = [weight * p.alpha / seen for weight, p in parts]
    materials = [p for _, p in parts]
    emitted = (share * p.emissive_color for share, p in zip(shares, materials, strict=True))
    emission = sum(emitted, glow(closures) / seen)
    if not parts:
        body = Parameters.of(base_color=(0, 0, 0), metallic=0, specular=0)
        body = replace(body, normal=normal, clearcoat_normal=normal)
    elif len(parts) == 1 and np.all(abs(shares[0] - 1) * alpha < 1e-3):
        body = materials[0]
    else:
        # Where nothing is seen, the values still fill texels that filtering will touch.
        weights = [_filled(share, alpha > 0, 1 / len(parts)) for share in shares]
        has_glossy = bool(shader and any(leaf.kind == GLOSSY for leaf in shader.leaves))
        body = Mixture(weights, materials, bool(shader and is_masked(shader)), has_glossy).fitted()
    return replace(body, alpha=alpha, emissive_color=emission)


def _filled(share: Scalar, is_seen: np.ndarray, otherwise: float) -> Scalar:
    """The share where it is seen, and elsewhere its mean."""
    share, is_seen = np.broadcast_arrays(share, is_seen)
    return np.where(is_seen, share, share[is_seen].mean() if is_seen.any() else otherwise)


def needs_normals(shader: ShaderGraph) -> bool:
    """Whether they have a part in its other values, as they do where a coat may trade places."""
    return any(np.any(leaf.inputs.get("Coat IOR", 1.5) != 1.5) for leaf in shader.leaves)


def _with_coat_folded(p: Parameters, closure: Closure) -> Parameters:
    """Moves the effects of Coat Tint and Coat IOR into parameters that glTF has."""
    if closure.kind != PRINCIPLED or not np.any(p.clearcoat):
        return p
    if np.any(closure.inputs["Coat Tint"] != 1):
        tint = mix(1.0, np.maximum(closure.inputs["Coat Tint"], 0) ** _TINT_DEPTH, p.clearcoat)
        p = replace(
            p,
            base_color=p.base_color * tint,
            specular_color=p.specular_color * tint,
            emissive_color=p.emissive_color * tint,
        )
    if np.all(closure.inputs["Coat IOR"] == 1.5):
        return p

    coat_f0 = p.clearcoat * f0_of(np.maximum(closure.inputs["Coat IOR"], 1))
    weight = saturate(coat_f0 / _PLAIN_F0)
    dimming = (1 - coat_f0) / (1 - weight * _PLAIN_F0)
    dimmed = replace(p, clearcoat=weight, base_color=p.base_color * dimming)
    if not np.allclose(p.normal, p.clearcoat_normal, atol=1e-3):
        return dimmed
    # glTF's coat cannot reflect more than 4 %, but its dielectric can: the two trade places.
    trades = (coat_f0 > 1.25 * _PLAIN_F0) & (p.metallic < 0.5) & (p.transmission == 0)
    base_f0 = mean3(dielectric_f0(p.ior, p.specular_color)) * p.specular * (1 - coat_f0)
    traded = {
        "base_color": p.base_color,
        "roughness": p.clearcoat_roughness,
        "specular": 1.0,
        "specular_color": coat_f0 / np.maximum(f0_of(p.ior), _SMALL),
        "clearcoat": saturate(base_f0 / _PLAIN_F0),
        "clearcoat_roughness": p.roughness,
    }
    values: dict[str, Any] = {f: np.where(trades, v, getattr(dimmed, f)) for f, v in traded.items()}
    return replace(dimmed, **values)
