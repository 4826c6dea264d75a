"""Pictures of one BRDF: half-angle slices of its lobes, a lit sphere and a polar plot."""

import itertools
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...brdf import slices
from ...brdf.algebra import Vector, vector
from ...brdf.color import luminance
from ...brdf.formulas import Formulas
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...brdf.slices import Pairs
from ...errors import BrdfError
from ...imaging.images import png_bytes, write_image
from ...imaging.plot import polar_plot
from ...outputs import file_stems
from .sheet import sheet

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
_SLICE_AXES = "theta_h is 0 to 90 degrees from the left, theta_d from the bottom; phi_d is 90"


@dataclass(frozen=True)
class SliceOptions:
    size: int
    angle: float
    formulas: Formulas
    suffix: str


@dataclass(frozen=True)
class Subject:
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


def write_slices(subjects: Iterable[Subject], folder: Path, options: SliceOptions) -> list[Path]:
    written: list[Path] = []
    subjects, named = itertools.tee(subjects)
    stems = file_stems(subject.name for subject in named)
    for subject, stem in zip(subjects, stems, strict=True):
        written += _write(subject, folder, f"{stem}_slice" if stem else "slice", options)
    return written


def _write(subject: Subject, folder: Path, stem: str, options: SliceOptions) -> list[Path]:
    size, angle, formulas = options.size, options.angle, options.formulas
    written: list[Path] = []
    tiles: dict[str, np.ndarray] = {}

    def add(name: str, label: str, pixels: np.ndarray, **notes: str) -> None:
        notes |= {"material": subject.name, "formulas": formulas.name}
        written.extend(write_image(folder / f"{stem}_{name}{options.suffix}", pixels, notes))
        tiles[label] = pixels

    pairs, mask = slices.sphere(size, angle)
    lobes = _lobes(subject, pairs, formulas)
    for lobe, name in (("brdf", "sphere"), ("cycles", "cycles_sphere")):
        if lobe in lobes:
            pixels = np.zeros((4, size, size), np.float32)
            pixels[:3, mask], pixels[3] = lobes[lobe] * np.maximum(pairs.light[2], 0), mask
            holds = f"{_LOBES[lobe][1]} times N.L, for a light {angle:g} degrees from the eye"
            add(name, name.replace("_", " ").capitalize(), pixels, holds=holds)

    for lobe, values in _lobes(subject, slices.half_difference(size), formulas).items():
        label, holds = _LOBES[lobe]
        pixels = values.reshape(3, size, size)
        add(lobe, label, pixels, holds=f"{holds}, in 1/sr", axes=_SLICE_AXES)

    pairs, angles = slices.polar(angle)
    lobes = _lobes(subject, pairs, formulas)
    curves = {_LOBES[lobe][0]: luminance(values) for lobe, values in lobes.items() if values.any()}
    title = f"{subject.name[:60]}: " * bool(subject.name) + f"{formulas.name} formulas"
    plot = polar_plot(angles, curves, angle, title)
    svg, overview = folder / f"{stem}_polar.svg", folder / f"{stem}.png"
    svg.write_text(plot.svg(), encoding="utf-8")
    overview.write_bytes(png_bytes(sheet(plot, tiles)))
    return [overview, svg, *written]


def _lobes(subject: Subject, pairs: Pairs, formulas: Formulas) -> dict[str, Vector]:
    """What `_LOBES` lists, where the material has it, as colours."""
    up, along = vector(0, 0, 1), vector(1, 0, 0)
    p = replace(subject.parameters, normal=up, clearcoat_normal=up, anisotropy_direction=along)
    shading = Shading(p, pairs.light, pairs.view, formulas)
    lobes = {"brdf": shading.brdf}
    if subject.measure:
        lobes["cycles"] = subject.measure(pairs)
    lobes |= {"specular": shading.specular.brdf, "clearcoat": shading.clearcoat.brdf}
    lobes["diffuse"] = shading.diffuse
    if np.any(p.sheen_color):
        lobes["sheen"] = shading.sheen
    reflects = np.broadcast_to((pairs.light[2] > 0) & (not p.unlit), pairs.light.shape)
    return {
        lobe: np.where(reflects, values, 0).astype(np.float32) for lobe, values in lobes.items()
    }


from ...brdf.parameters import typical_point as typical_point  # noqa: E402
