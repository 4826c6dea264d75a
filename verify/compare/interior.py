"""The loss of what happens below the surface: subsurface scattering, volumes and refraction."""

import math
from collections.abc import Iterator

import numpy as np

from ...brdf.algebra import Scalar, Vector, saturate
from ...brdf.parameters import Parameters
from ...gltf.thickness import Thickness, thickness_of
from ...probe.material.closure import GLTF_PBR, PRINCIPLED, Closure, scatters
from ...probe.meaning.volume import Medium, medium_of, refracts
from .faults import SURFACE, Fault, FaultKind
from .metric import broad_loss, rms_difference
from .paired import PairedSamples

_STRIPES = np.array([[0], [0.25], [0.5], [0.75]], np.float32)
"""Where the eye meets a backdrop whose stripes are as far apart as the body is thick."""

_AMBIENT = 0.5

AS_GOOD = (0.5, 1.5)
"""No one thickness is right from every side. These multiples of the typical one bend as well."""


def interior_faults(paired: PairedSamples) -> Iterator[Fault]:
    assert paired.sample
    wanted, held = paired.wanted, paired.held
    closures, volumes = paired.closures, paired.sample.closures(volume=True)
    scattering, lens = list(filter(scatters, closures)), next(filter(refracts, closures), None)
    if not (scattering or volumes or lens or np.any(held.thickness)):
        return
    body = thickness_of(paired.points.instance)
    for closure in scattering:
        yield _subsurface(closure, body.thinnest / 2)

    depth = held.thickness * body.scale
    if volumes or np.any(depth * (held.attenuation_color != 1)):
        exported = held.attenuation_color ** (depth / held.attenuation_distance)
        loss = _volume_loss(medium_of(volumes), body.typical, wanted, exported)
        yield Fault(FaultKind.VOLUME, SURFACE, volumes[0].index if volumes else None, loss)
    if lens:
        name = {PRINCIPLED: "Transmission Weight", GLTF_PBR: "Volume Thickness"}.get(lens.kind)
        yield Fault(
            FaultKind.THICKNESS, name or SURFACE, lens.index, _bending_loss(body, wanted, depth)
        )


def _subsurface(closure: Closure, radius: float) -> Fault:
    """Measured where it scatters most, and scaled down elsewhere."""
    from ...probe.cycles.subsurface import ball_radiance  # which alone here needs Blender

    is_principled = closure.kind == PRINCIPLED
    strength = closure.weight
    if is_principled:
        strength = strength * saturate(closure.inputs["Subsurface Weight"])
    peak = int(strength.argmax())
    balls = ball_radiance(closure.take(slice(peak, peak + 1)), radius)
    losses = rms_difference(*(math.pi * radiance[..., None] for radiance in balls))
    losses = losses * closure.weight.max() * strength / max(strength[peak], 1e-9)
    name = "Subsurface Weight" if is_principled else SURFACE
    return Fault(FaultKind.SUBSURFACE, name, closure.index, _evenly(losses))


def _volume_loss(medium: Medium, depth: float, p: Parameters, exported: Vector) -> float:
    """Of a backdrop seen through the body. `exported` is what the file's volume lets through."""
    extinction = np.maximum(medium.absorption + medium.scattering, 1e-9)
    stopped = -np.expm1(-extinction * depth)
    added = (medium.emission + _AMBIENT * medium.scattering) * stopped / extinction
    backdrop = _backdrop(0, 1)
    inside = (1 - stopped)[:, None] * backdrop + added[:, None]
    blender = _seen(p, inside) + inside * (1 - p.alpha)
    gltf = _seen(p, exported[:, None] * backdrop) + backdrop * (1 - p.alpha)
    return _evenly(rms_difference(blender, gltf))


def _bending_loss(body: Thickness, p: Parameters, depth: Scalar) -> float:
    """Of a backdrop that the body shifts, seen at 45°. `depth` is the file's thickness."""
    least, most = (body.typical * multiple for multiple in AS_GOOD)
    error = depth - np.clip(depth, least if body.is_solid else 0, most)
    bend = np.sin(math.pi / 4 - np.arcsin(math.sqrt(0.5) / np.maximum(p.ior, 1)))
    # A sheet's thickness says nothing of its size, and so it may be off by several.
    shift = np.minimum(np.abs(error) * bend / (body.typical * (1 if body.is_solid else 6)), 0.5)
    contrast = np.exp(-10 * p.roughness**4)  # frosted glass blurs the stripes away
    return _evenly(rms_difference(*(_seen(p, _backdrop(at, contrast)) for at in (0, shift))))


def _backdrop(shift: Scalar, contrast: Scalar) -> np.ndarray:
    return _AMBIENT * (1 + 0.6 * contrast * np.sin(math.tau * (_STRIPES + shift)))


def _seen(p: Parameters, behind: np.ndarray) -> Vector:
    """The surface in an even light, with `behind` showing through as far as it is glass."""
    glassy = p.transmission * (1 - p.metallic)
    return p.base_color[:, None] * (behind * glassy + _AMBIENT * (1 - glassy)) * p.alpha


def _evenly(values: np.ndarray) -> float:
    return broad_loss(values, len(values))
