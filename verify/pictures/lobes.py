"""Plots the specular and clearcoat lobes of one point: Cycles' own against the file's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...brdf import slices
from ...brdf.algebra import saturate, vector
from ...brdf.color import luminance
from ...brdf.formulas import Formulas
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...imaging.plot import HEIGHT, WIDTH, polar_svg
from ...probe.material.closure import GLTF_PBR, PRINCIPLED, Closure, Reflector, socket_for
from ..compare.lamp import Lamp
from ..compare.lighting import UP

_VIEW_ANGLE = 40.0
_LAMP = Lamp(0.01)  # a mirror's lobe is too thin to measure
_SPECULAR, _COAT = "Specular lobe", "Clearcoat lobe"
_GLOSSY = ("BsdfAnisotropic", "BsdfMetallic", "BsdfGlass")
_BLACK, _ALONG = (0, 0, 0), vector(1, 0, 0)
_PAIRS, _ANGLES = slices.polar(_VIEW_ANGLE)


def plot_lobes(
    closures: list[Closure], held: Parameters, formulas: Formulas, stand_in: Reflector
) -> Callable[[], str]:
    """Asks Cycles for the lobes. Call the result for an SVG, with a second plot for a clearcoat."""
    closures = _LAMP.soften_closures(
        [closure.levelled().with_inputs({"Alpha": 1}) for closure in closures]
    )
    parts = {_SPECULAR: list(_specular(closures))}
    if (coats := list(_coats(closures))) or held.clearcoat.any():
        parts[_COAT] = coats
    answers = {
        title: stand_in.reflect(own, UP, _PAIRS.light, _PAIRS.view) for title, own in parts.items()
    }

    def svg() -> str:
        cycles = {title: luminance(answer()) / _PAIRS.light[2] for title, answer in answers.items()}
        file = _curves(held, formulas)
        return _plots({"Blender (Cycles)": cycles, f"glTF ({formulas.name})": file}, answers)

    return svg


def plot_both(sides: Mapping[str, tuple[Parameters, Formulas]]) -> str:
    """The same for two glTF materials, each under its name in the legend."""
    has_coat = any(p.clearcoat.any() for p, _ in sides.values())
    curves = {name: _curves(*side) for name, side in sides.items()}
    return _plots(curves, [_SPECULAR, _COAT] if has_coat else [_SPECULAR])


def _curves(p: Parameters, formulas: Formulas) -> dict[str, np.ndarray]:
    p = replace(p, normal=UP, clearcoat_normal=UP, anisotropy_direction=_ALONG)
    shading = Shading(_LAMP.soften(p), _PAIRS.light, _PAIRS.view, formulas)
    return {
        title: luminance(np.broadcast_to(lobe.brdf * (not p.unlit), _PAIRS.light.shape))
        for title, lobe in ((_SPECULAR, shading.specular), (_COAT, shading.clearcoat))
    }


def _plots(sides: Mapping[str, dict[str, np.ndarray]], titles: Iterable[str]) -> str:
    plots = [
        polar_svg(_ANGLES, {name: own[title] for name, own in sides.items()}, _VIEW_ANGLE, title)
        for title in titles
    ]
    return _side_by_side(plots)


def _with(closure: Closure, **fields: object) -> Closure:
    """Sets glTF's parameters on a Principled BSDF or a glTF PBR group."""
    return closure.with_inputs({str(socket_for(f, closure.kind)): v for f, v in fields.items()})


def _specular(closures: list[Closure]) -> Iterator[Closure]:
    """Closures that have the same specular lobe, and no other."""
    for closure in closures:
        if closure.kind in _GLOSSY:
            yield closure
        elif closure.kind in (PRINCIPLED, GLTF_PBR):
            bare = _with(closure, clearcoat=0, sheen_color=_BLACK)
            metallic = saturate(closure.inputs["Metallic"])
            yield replace(_with(bare, metallic=1), weight=closure.weight * metallic)
            dielectric = _with(bare, metallic=0, base_color=_BLACK)
            yield replace(dielectric, weight=closure.weight * (1 - metallic))


def _coats(closures: list[Closure]) -> Iterator[Closure]:
    off = dict.fromkeys(("metallic", "specular", "transmission", "iridescence"), 0)
    for closure in closures:
        if np.any(closure.inputs.get("Coat Weight", closure.inputs.get("Clearcoat", 0))):
            yield _with(closure, base_color=_BLACK, sheen_color=_BLACK, **off)


def _side_by_side(plots: list[str]) -> str:
    width = WIDTH * len(plots)
    placed = (f'<g transform="translate({i * WIDTH})">{plot}</g>' for i, plot in enumerate(plots))
    size = f'viewBox="0 0 {width} {HEIGHT}" width="{width}" height="{HEIGHT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(placed)}</svg>'
