"""The loss of what happens below the surface: subsurface scattering and volumes."""

import math
from collections.abc import Iterator

import numpy as np

from ...brdf.algebra import Vector, saturate
from ...brdf.parameters import Parameters
from ...probe.closure import EMISSION, PRINCIPLED, Closure, column, scatters
from ...probe.query import Sample
from .faults import SURFACE, Fault, FaultKind
from .metric import Losses, appearance, difference

_BACKLIGHTS = np.array([[0.2], [0.8]], np.float32)


def interior_faults(sample: Sample, wanted: Parameters, held: Parameters) -> Iterator[Fault]:
    for closure in filter(scatters, sample.closures()):
        yield _subsurface(closure, _thickness(sample) / 2)
    volumes = sample.closures(volume=True)
    if volumes or np.any(held.thickness * (held.attenuation_color != 1)):
        yield _volume(volumes, _thickness(sample), wanted, held)


def _thickness(sample: Sample) -> float:
    """How far light goes inside: the middle one of the three sides of the surface's box."""
    low, high = sample.points.instance.bounds()
    return max(float(np.median(high - low)), 1e-9)


def _evenly(values: np.ndarray) -> Losses:
    return Losses(values, np.full(len(values), 1 / len(values)))


def _subsurface(closure: Closure, radius: float) -> Fault:
    """Measured where it scatters most, and scaled down elsewhere."""
    from ...probe.subsurface import ball_radiance  # which alone here needs Blender

    is_principled = closure.kind == PRINCIPLED
    strength = closure.weight
    if is_principled:
        strength = strength * saturate(closure.inputs["Subsurface Weight"])
    peak = int(strength.argmax())
    looks = [
        appearance(math.pi * radiance[..., None])
        for radiance in ball_radiance(closure.take(slice(peak, peak + 1)), radius)
    ]
    losses = difference(*looks) * closure.weight.max() * strength / max(strength[peak], 1e-9)
    name = "Subsurface Weight" if is_principled else SURFACE
    return Fault(FaultKind.SUBSURFACE, name, closure.index, _evenly(losses))


def _volume(volumes: list[Closure], depth: float, wanted: Parameters, held: Parameters) -> Fault:
    """Compares a backlight seen through the object, as far as its surface lets one see in."""
    glassy = wanted.alpha * wanted.transmission * (1 - wanted.metallic)
    through, added = column((1, 1, 1)), column((0, 0, 0))
    for closure in volumes:
        transmittance, light = _medium(closure, depth)
        through, added = through * transmittance, added + light
    exported = held.attenuation_color ** (depth / held.attenuation_distance * (held.thickness > 0))
    inside = through[:, None] * _BACKLIGHTS + added[:, None]
    blender = inside * (glassy + 1 - wanted.alpha)
    gltf = (exported[:, None] * glassy + 1 - wanted.alpha) * _BACKLIGHTS
    losses = difference(appearance(blender), appearance(gltf))
    return Fault(FaultKind.VOLUME, SURFACE, volumes[0].index if volumes else None, _evenly(losses))


def _medium(closure: Closure, depth: float) -> tuple[Vector, Vector]:
    """What a volume shader lets through over `depth`, and what it adds under an even grey light."""
    inputs, length = closure.inputs, depth * closure.weight
    color = saturate(inputs.get("Color", column((1, 1, 1))))
    density = np.maximum(inputs.get("Density", column(0)), 0)
    if closure.kind == "VolumeAbsorption":  # in glTF's own terms, as for the surface's inputs
        return color ** (density * length), column((0, 0, 0))
    emitted, scattering, absorption = column((0, 0, 0)), color * density, column((0, 0, 0))
    if closure.kind == EMISSION:
        emitted = inputs["Color"] * inputs["Strength"]
    elif closure.kind == "VolumePrincipled":
        emitted = inputs["Emission Color"] * inputs["Emission Strength"]
        absorption = (1 - color) * (1 - np.sqrt(saturate(inputs["Absorption Color"]))) * density
    elif closure.kind == "VolumeCoefficients":
        emitted, scattering, absorption = (
            inputs[f"{name} Coefficients"] for name in ("Emission", "Scatter", "Absorption")
        )
    extinction = np.maximum(scattering + absorption, 1e-9)
    stopped = -np.expm1(-extinction * length)
    return 1 - stopped, (emitted + 0.5 * scattering) * stopped / extinction
