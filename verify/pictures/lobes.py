"""Plots the specular and clearcoat lobes of one point: Cycles' own against the file's."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...brdf import slices
from ...brdf.algebra import saturate, vector
from ...brdf.color import luminance
from ...brdf.formulas import Formulas
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...imaging.plot import HEIGHT, WIDTH, polar_svg
from ...probe.closure import GLTF_PBR, PRINCIPLED, Closure
from ...probe.standin import StandIn
from ..compare.lighting import UP, Lamp

_VIEW_ANGLE = 40.0
_LAMP = Lamp(0.01)  # a mirror's lobe is too thin to measure
_GLOSSY = ("BsdfAnisotropic", "BsdfMetallic", "BsdfGlass")
_BLACK, _ALONG = (0, 0, 0), vector(1, 0, 0)
_PAIRS, _ANGLES = slices.polar(_VIEW_ANGLE)


def plot_lobes(
    closures: list[Closure], held: Parameters, formulas: Formulas, stand_in: StandIn
) -> Callable[[], str]:
    """Asks Cycles for the lobes. Call the result for an SVG, with a second plot for a clearcoat."""
    closures = _LAMP.soften_closures(
        [closure.levelled().with_inputs({"Alpha": 1}) for closure in closures]
    )
    held = replace(held, normal=UP, clearcoat_normal=UP, anisotropy_direction=_ALONG)
    shading = Shading(_LAMP.soften(held), _PAIRS.light, _PAIRS.view, formulas)
    lobes = {"Specular lobe": (list(_specular(closures)), shading.specular)}
    if (coats := list(_coats(closures))) or held.clearcoat.any():
        lobes["Clearcoat lobe"] = coats, shading.clearcoat
    answers = {
        title: stand_in.reflect(parts, UP, _PAIRS.light, _PAIRS.view)
        for title, (parts, _) in lobes.items()
    }

    def svg() -> str:
        plots = []
        for title, (_, lobe) in lobes.items():
            brdf = np.broadcast_to(lobe.brdf * (not held.unlit), _PAIRS.light.shape)
            curves = {
                "Blender (Cycles)": luminance(answers[title]()) / _PAIRS.light[2],
                f"glTF ({formulas.name})": luminance(brdf),
            }
            plots.append(polar_svg(_ANGLES, curves, _VIEW_ANGLE, title))
        return _side_by_side(plots)

    return svg


def _with(closure: Closure, **fields: object) -> Closure:
    """Sets glTF's parameters on a Principled BSDF or a glTF PBR group."""
    rows = ((PROPERTIES[field], value) for field, value in fields.items())
    is_group = closure.kind == GLTF_PBR
    return closure.with_inputs({r.label if is_group else str(r.principled): v for r, v in rows})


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
