"""Pictures of one BRDF: half-angle slices of its lobes, a lit sphere and a polar plot."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...brdf import slices
from ...brdf.algebra import Vector, vector
from ...brdf.color import luminance
from ...brdf.formulas import FORMULAS, Formulas
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...brdf.slices import Pairs
from ...errors import BrdfError
from ...imaging.images import png_bytes, write_image
from ...imaging.plot import polar_plot
from ...outputs import file_stems
from ..lighting.sky import Sky
from ..options import SliceOptions
from .sheet import sheet
from .sphere import matcap_png, on_disc, under_sky

POINTS = 256
"""How many points of a surface are read to find the typical one."""

Measure = Callable[[Pairs], Vector]
"""The BRDF that Cycles gives."""

_LOBES = {
    "brdf": ("All lobes", "the whole BRDF"),
    "cycles": ("Cycles", "the whole BRDF as Cycles shades it"),
    "specular": ("Specular", "the base's specular lobe, before the coat dims it"),
    "clearcoat": ("Clearcoat", "the coat's lobe with its weight"),
    "diffuse": ("Diffuse", "the diffuse lobe, before the coat dims it"),
    "sheen": ("Sheen", "the sheen lobe, before the coat dims it"),
}
_MATTE = 1 / math.pi
"""The BRDF of white paper."""
_SLICE_AXES = "theta_h is 0 to 90 degrees from the left, theta_d from the bottom; phi_d is 90"


@dataclass(frozen=True)
class SlicedMaterial:
    """One material at one point."""

    name: str
    parameters: Parameters
    measure: Measure | None = None


def require_materials(names: Iterable[str] | None, known: Collection[str]) -> None:
    if not known:
        raise BrdfError("the file uses no materials")
    for name in names or ():
        if name not in known:
            listed = ", ".join(f'"{other}"' for other in sorted(known)[:10])
            more = " and others" * (len(known) > 10)
            raise BrdfError(f'no material is named "{name}"; there are {listed}{more}')


def write_slices(
    materials: Iterable[SlicedMaterial],
    folder: Path,
    options: SliceOptions,
    panorama: np.ndarray | None,
) -> list[Path]:
    """The spheres stand under the panorama, or else under one light."""
    written: list[Path] = []
    sky = None if panorama is None else Sky(panorama)
    materials, named = itertools.tee(materials)
    for material, stem in zip(materials, file_stems(one.name for one in named), strict=True):
        written += _write(material, folder / (f"{stem}_slice" if stem else "slice"), options, sky)
    return written


def _write(
    material: SlicedMaterial, stem: Path, options: SliceOptions, sky: Sky | None
) -> list[Path]:
    size, angle, formulas = options.size, options.angle, FORMULAS[options.formulas]
    written: list[Path] = []
    tiles: dict[str, np.ndarray] = {}

    def add(name: str, label: str, pixels: np.ndarray, white: float, **notes: str) -> None:
        notes |= {"material": material.name, "formulas": formulas.name}
        written.extend(write_image(Path(f"{stem}_{name}.{options.format}"), pixels, notes))
        tiles[label] = np.concatenate([pixels[:3] / white, pixels[3:]])

    if sky:
        spheres = under_sky(material.parameters, sky, size, formulas)
        white, lit = 1.0, f"under {Path(str(options.environment)).name}, seen from the front"
    else:
        pairs = slices.sphere(size, angle)
        lobes, cosine = _lobes(material, pairs, formulas), np.maximum(pairs.light[2], 0)
        spheres = {lobe: lobes[lobe] * cosine for lobe in ("brdf", "cycles") if lobe in lobes}
        white, lit = _MATTE, f"times N.L, for a light {angle:g} degrees from the eye"
    for lobe, colors in spheres.items():
        name = "sphere" if lobe == "brdf" else f"{lobe}_sphere"
        label, holds = name.replace("_", " ").capitalize(), f"{_LOBES[lobe][1]} {lit}"
        add(name, label, on_disc(colors, size), white / 2**options.exposure, holds=holds)
    written.append(matcap := Path(f"{stem}_matcap.png"))
    matcap.write_bytes(matcap_png(tiles["Sphere"], material.parameters, formulas))

    for lobe, values in _lobes(material, slices.half_difference(size), formulas).items():
        label, holds = _LOBES[lobe]
        pixels = values.reshape(3, size, size)
        add(lobe, label, pixels, _MATTE, holds=f"{holds}, in 1/sr", axes=_SLICE_AXES)

    pairs, angles = slices.polar(angle)
    lobes = _lobes(material, pairs, formulas)
    curves = {_LOBES[lobe][0]: luminance(values) for lobe, values in lobes.items() if values.any()}
    title = f"{material.name[:60]}: " * bool(material.name) + f"{formulas.name} formulas"
    plot = polar_plot(angles, curves, angle, title)
    svg, overview = Path(f"{stem}_polar.svg"), Path(f"{stem}.png")
    svg.write_text(plot.svg(), encoding="utf-8")
    overview.write_bytes(png_bytes(sheet(plot, tiles)))
    return [overview, svg, *written]


def _lobes(material: SlicedMaterial, pairs: Pairs, formulas: Formulas) -> dict[str, Vector]:
    """What `_LOBES` lists, where the material has it, as colours."""
    up, along = vector(0, 0, 1), vector(1, 0, 0)
    p = replace(material.parameters, normal=up, clearcoat_normal=up, anisotropy_direction=along)
    shading = Shading(p, pairs.light, pairs.view, formulas)
    lobes = {"brdf": shading.brdf}
    if material.measure:
        lobes["cycles"] = material.measure(pairs)
    lobes |= {"specular": shading.specular.brdf, "clearcoat": shading.clearcoat.brdf}
    lobes["diffuse"] = shading.diffuse
    if np.any(p.sheen_color):
        lobes["sheen"] = shading.sheen
    reflects = np.broadcast_to((pairs.light[2] > 0) & (not p.unlit), pairs.light.shape)
    return {
        lobe: np.where(reflects, values, 0).astype(np.float32) for lobe, values in lobes.items()
    }
