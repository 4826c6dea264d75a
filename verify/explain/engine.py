"""What a target's loader loses of a file's material, as findings that say what that engine does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...brdf.formulas import SPEC
from ...engines import DEFAULT_TARGET, engine_of
from ...engines.godot import FIRST_UV_SET
from ...engines.loader import Caveat, Departure, Ignores, LoadedMaterial, specified
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from ..compare import lighting
from ..compare.blame import SURFACE
from ..compare.comparison import VISIBLE, formula_losses
from ..compare.metric import Losses, appearance, difference
from ..options import VerifyOptions
from ..result import Finding, Severity
from .codes import finding as new_finding

_POINTS, _GAP_POINTS = 1024, 64

Use = tuple[Material, Instance]
"""A material of the file, and a surface that has it."""


@dataclass(frozen=True)
class _Cost:
    """What one departure does to one surface."""

    fields: set[str]
    losses: Losses


def loader_findings(uses: Iterable[Use], options: VerifyOptions) -> tuple[float, list[Finding]]:
    """For a file alone: the loss between a material as specified and as loaded, and its causes."""
    uses, engine = _distinct(uses), engine_of(options.target)
    loss = max(
        (
            _losses(material, engine.loader, scatter(instance, _POINTS)).worst
            for material, instance in uses
            if engine.departures(material, instance.primitive)
        ),
        default=0.0,
    )
    findings = [f for f, _ in _findings(uses, options, loss, lambda field: PROPERTIES[field].label)]
    if loss > options.tolerance and findings:  # small losses can add up: the largest answers
        largest = max(findings, key=lambda finding: finding.loss)
        findings = [replace(f, severity="error") if f is largest else f for f in findings]
    return loss, findings


def shading_gap(uses: Iterable[Use], options: VerifyOptions) -> float:
    """For a file alone: how far the target's formulas are from the specification's, at worst."""
    engine, gaps = engine_of(options.target), [0.0]
    for material, instance in _distinct(uses):
        p = engine.read(material).at(scatter(instance, _GAP_POINTS))
        p = lighting.Frame(p).parameters(p)
        looks = (appearance(lighting.by_formulas(p, f)) for f in (SPEC, engine.formulas))
        gaps.append(float(difference(*looks).max()))
    return max(gaps)


def with_loader_findings(
    measured: list[Finding],
    uses: Iterable[Use],
    options: VerifyOptions,
    export_loss: float,
    input_of: Callable[[str], str],
) -> list[Finding]:
    """Findings that were measured on the loaded material, with the loader blamed for its part.

    A finding stays beside the loader's if its input loses more than the loader can explain.
    """
    found = list(_findings(_distinct(uses), options, export_loss, input_of))
    findings, explained = [], set()
    for finding, inputs in found:
        same = [f for f in measured if f.input in inputs and finding.loss]
        explained |= {f for f in same if f.loss < finding.loss + options.tolerance}
        answers = any(f.severity == "error" and f in explained for f in same)
        findings.append(replace(finding, severity="error") if answers else finding)
    return [*findings, *(finding for finding in measured if finding not in explained)]


def _distinct(uses: Iterable[Use]) -> list[Use]:
    """One copy of each surface that has any area, with its material as the file specifies it."""
    copies = {(specified(material), instance.primitive): instance for material, instance in uses}
    return [(material, copy) for (material, _), copy in copies.items() if copy.areas().any()]


def _findings(
    uses: list[Use], options: VerifyOptions, most: float, input_of: Callable[[str], str]
) -> Iterator[tuple[Finding, set[str]]]:
    """Each departure that matters, with the inputs that it changes. None loses more than `most`."""
    if options.target == DEFAULT_TARGET:
        if any(texture.tex_coord for material, _ in uses for texture in material.textures.values()):
            message = f"a texture uses a later UV map, and {FIRST_UV_SET.sentence}."
            yield new_finding("OTHER_ENGINE", "note", message, SURFACE), set()
        return

    for departure, cost in _costs(uses, options.target).items():
        inputs = [input_of(field) for field in PROPERTIES if field in cost.fields]
        message, loss = departure.sentence + ".", min(cost.losses.worst, most)
        code = "ENGINE_IGNORES" if isinstance(departure, Ignores) else "ENGINE_MISREADS"
        if isinstance(departure, Caveat):
            yield new_finding("ENGINE_BACK_FACES", "note", message, inputs[0]), set()
        elif loss > VISIBLE / 2:
            severity: Severity = (
                "error" if loss > options.tolerance else "warning" if loss > VISIBLE else "note"
            )
            area = cost.losses.share_above(min(options.tolerance, loss / 2))
            yield new_finding(code, severity, message, inputs[0], None, loss, area), set(inputs)


def _costs(uses: list[Use], target: str) -> dict[Departure, _Cost]:
    """Each departure alone, on the surface where it is worst."""
    worst: dict[Departure, _Cost] = {}
    for material, instance in uses:
        departures = engine_of(target).departures(material, instance.primitive)
        for departure, fields in departures.items():
            cost = _Cost(fields, _losses(material, [departure], scatter(instance, _POINTS)))
            known = worst.get(departure, cost)
            worst[departure] = max(known, cost, key=lambda c: c.losses.worst)
    return worst


def _losses(material: Material, departures: Sequence[Departure], points: Points) -> Losses:
    loaded = LoadedMaterial(material, departures)
    values = np.broadcast_to(formula_losses(material.at(points), loaded.at(points)), len(points))
    return Losses(values, np.full(len(points), 1 / len(points)))
