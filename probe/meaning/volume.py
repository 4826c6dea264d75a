"""What Blender's volume shaders and solid glass mean in KHR_materials_volume."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import Vector, saturate
from ...gltf.thickness import thickness_of
from ..material.closure import EMISSION, GLTF_PBR, PRINCIPLED, Closure, column
from ..query import Sample

_NOTHING, _WHITE = column((0, 0, 0)), column((1, 1, 1))


@dataclass(frozen=True)
class Medium:
    """What happens to light inside, per metre."""

    absorption: Vector
    scattering: Vector
    emission: Vector


def nearest_volume(sample: Sample) -> dict[str, float | tuple[float, ...]]:
    """The best factors of KHR_materials_volume by field, or none if a thin wall is best.

    The thickness is in the mesh's own space, and the distance in the world's.
    """
    glass = [closure for closure in sample.closures() if transmits(closure)]
    if not glass:
        return {}
    body, volumes = thickness_of(sample.points.instance), sample.closures(volume=True)
    medium = medium_of(volumes)
    # Of the light that is scattered, about half still comes through.
    rate = (medium.absorption + medium.scattering / 2).mean(axis=1)
    if not rate.any():
        is_lens = body.is_solid and any(map(refracts, glass))
        return {"thickness": body.in_mesh} if is_lens else {}
    densities = (np.mean(c.weight * c.inputs.get("Density", 0)) for c in volumes)
    distance = 1 / float(max(sum(densities), rate.max()))
    return {
        "thickness": body.in_mesh,
        "attenuation_color": tuple(np.exp(-rate * distance).tolist()),
        "attenuation_distance": distance,
    }


def transmits(closure: Closure) -> bool:
    weight = closure.inputs.get("Transmission Weight", closure.inputs.get("Transmission", 0))
    return bool(np.any(weight > 0)) or closure.kind in ("BsdfGlass", "BsdfRefraction")


def refracts(closure: Closure) -> bool:
    """Whether it bends the light that it transmits."""
    if closure.kind == GLTF_PBR:
        return transmits(closure) and bool(np.any(closure.inputs.get("Volume Thickness", 0) > 0))
    is_thin = closure.kind == PRINCIPLED and np.all(closure.inputs.get("Thin Wall", 0))
    return transmits(closure) and not is_thin


def medium_of(volumes: Sequence[Closure]) -> Medium:
    """The sum of some volume shaders."""
    rates = [[closure.weight * rate for rate in _rates(closure)] for closure in volumes]
    return Medium(*(sum((own[kind] for own in rates), _NOTHING) for kind in range(3)))


def _rates(closure: Closure) -> tuple[Vector, Vector, Vector]:
    """Absorption, scattering and emission, as Cycles takes them from each node."""
    inputs = closure.inputs
    if closure.kind == EMISSION:
        return _NOTHING, _NOTHING, inputs["Color"] * inputs["Strength"]
    if closure.kind == "VolumeCoefficients":
        absorption, scattering, emission = (
            np.maximum(inputs[f"{name} Coefficients"], 0)
            for name in ("Absorption", "Scatter", "Emission")
        )
        return absorption, scattering, emission
    color, density = saturate(inputs.get("Color", _WHITE)), np.maximum(inputs.get("Density", 0), 0)
    if closure.kind == "VolumeAbsorption":
        return (1 - color) * density, _NOTHING, _NOTHING
    if closure.kind == "VolumePrincipled":
        absorption = (1 - color) * (1 - np.sqrt(saturate(inputs["Absorption Color"]))) * density
        return absorption, color * density, inputs["Emission Color"] * inputs["Emission Strength"]
    return _NOTHING, color * density, _NOTHING
