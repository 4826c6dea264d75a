"""The nearest glTF material to any sum of closures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..brdf.algebra import Scalar, Vector, max3, mix, normalize, saturate
from ..brdf.material import dielectric_f0
from ..brdf.microfacet import f0_of
from ..brdf.parameters import DIRECTIONS, Parameters
from ..gltf.properties import PROPERTIES
from .closure import PRINCIPLED, Closure, column
from .query import Sample
from .translate import glow, literal, mean3, reflectors, transparency

_PLAIN_F0 = 0.04
_TINT_DEPTH = 1.15  # Cycles raises Coat Tint to 1 / cosine inside the coat; this is its mean
_FAINT = np.float32(4 / 255)
_SMALL = 1e-6


def nearest_parameters(sample: Sample, *, tinted_specular: bool = False) -> Parameters:
    """What glTF can say of a material at the sample's points.

    This is exact for one Principled BSDF with nothing that glTF lacks, and for the glTF PBR group.
    `tinted_specular` is described at `blend`.
    """
    closures = sample.closures()
    parts = [
        (closure.weight, _with_coat_folded(literal(closure, sample.points), closure))
        for closure in reflectors(closures)
    ]
    return assemble(parts, closures, sample.points.normal, tinted_specular=tinted_specular)


def assemble(
    parts: Sequence[tuple[Scalar, Parameters]],
    closures: Sequence[Closure],
    normal: Vector,
    *,
    tinted_specular: bool = False,
) -> Parameters:
    """One material from weighted reflecting parts, and the closures' emission and transparency."""
    if len(closures) == len(parts) == 1 and np.all(parts[0][0] == 1):
        return parts[0][1]
    # glTF fades emission with alpha, so a clear surface that glows needs a little of it.
    alpha = np.clip(1 - mean3(transparency(closures)), _FAINT * (max3(glow(closures)) > 0), 1)
    seen = np.maximum(alpha, _SMALL)
    shares = [(weight * p.alpha / seen, p) for weight, p in parts]
    emission = sum((share * p.emissive_color for share, p in shares), glow(closures) / seen)
    if not parts:
        body = Parameters.of(base_color=(0, 0, 0), metallic=0, specular=0)
        body = replace(body, normal=normal, clearcoat_normal=normal)
    elif len(parts) == 1 and np.all(abs(shares[0][0] - 1) * alpha < 1e-3):
        body = parts[0][1]
    else:
        # Where nothing is seen, the values still fill texels that filtering will touch.
        body = blend(
            [(np.where(alpha > 0, s, 1 / len(parts)), p) for s, p in shares], tinted_specular
        )
    return replace(body, alpha=alpha, emissive_color=emission)


def blend(parts: Sequence[tuple[Scalar, Parameters]], tinted_specular: bool) -> Parameters:
    """Sums the lobes of several materials, and gives each lobe the shape of its brightest part.

    glTF's metal and dielectric share one colour. That suits a mask between them. Where the two
    are truly mixed, `tinted_specular` keeps both colours by making the metal's a specular colour.
    """

    def total(amounts: Sequence[Scalar]) -> Scalar:
        return sum(weight * amount for (weight, _), amount in zip(parts, amounts, strict=True))

    def mean(field: str, amounts: Sequence[Scalar]) -> np.ndarray:
        amounts = [amount + _SMALL for amount in amounts]
        values = [getattr(p, field) * a for p, a in zip(materials, amounts, strict=True)]
        result = total(values) / np.maximum(total(amounts), _SMALL**2)
        return normalize(result) if field in DIRECTIONS else result

    materials = [p for _, p in parts]
    everything = [1.0] * len(parts)
    clear = [(1 - p.metallic) * p.specular for p in materials]
    clear_f0 = [
        c * dielectric_f0(p.ior, p.specular_color) for c, p in zip(clear, materials, strict=True)
    ]
    metal_f0 = [p.metallic * p.base_color for p in materials]
    shine = [mean3(a + b) for a, b in zip(clear_f0, metal_f0, strict=True)]
    through = [(1 - p.metallic) * p.transmission for p in materials]
    gloss = [s + t for s, t in zip(shine, through, strict=True)]

    gates = {"clearcoat": gloss, "sheen_color": gloss, "anisotropy": gloss, "iridescence": gloss}
    gates = {gate: [np.atleast_2d(getattr(p, gate)).max(0) for p in materials] for gate in gates}
    values: dict[str, Any] = {
        f: mean(f, gates[row.gate]) for f, row in PROPERTIES.items() if row.gate in gates
    }
    values |= {field: mean(field, gloss) for field in ("roughness", "anisotropy", "iridescence")}
    values |= {field: mean(field, everything) for field in ("normal", "occlusion")}
    values["clearcoat"] = saturate(total([p.clearcoat for p in materials]))
    values["sheen_color"] = saturate(total([p.sheen_color for p in materials]))
    values["transmission"] = mean("transmission", [1 - p.metallic for p in materials])
    refracting = [p.ior for p in materials if np.any(p.transmission)]
    values["ior"] = ior = refracting[0] if refracting else column(1.5)

    metallic = mean("metallic", everything)
    if tinted_specular:
        f0 = saturate(total(clear_f0) + total(metal_f0))
        specular = np.maximum(saturate(total(clear) + total(list(map(max3, metal_f0)))), max3(f0))
        under = total(
            [
                (1 - p.metallic - max3(f)) * p.base_color
                for p, f in zip(materials, clear_f0, strict=True)
            ]
        )
        base_color, metallic = under / np.maximum(1 - max3(f0), 0.02), column(0)
    else:
        rest = np.maximum(1 - metallic, _SMALL)
        f0, specular = total(clear_f0) / rest, saturate(total(clear) / rest)
        base_color = total([p.base_color for p in materials])
    color = f0 / np.maximum(specular * f0_of(ior), _SMALL**2)
    has_specular = (specular > 1e-3) & (metallic < 0.999)
    return Parameters(
        base_color=saturate(base_color),
        metallic=metallic,
        specular=np.where(metallic < 0.999, specular, np.float32(1)),
        specular_color=np.where(has_specular, color, np.float32(1)),
        **values,
    )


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
