"""What a target's loader loses of a file's material, as findings that say what that engine does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...engines import DEFAULT_TARGET, engine_of, formulas_for
from ...engines.loader import Caveat, Departure, Ignores, LoadedMaterial, specified
from ...gltf import visibility
from ...gltf.document import Document
from ...gltf.extensions import INSTANCING, VISIBILITY
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import scatter
from ..compare.blame import inputs_of
from ..compare.gap import PLAINLY_VISIBLE, formulas_gap
from ..compare.metric import VISIBLE, severity_of
from ..measure.files import Pair, measure_pairs
from ..measure.survey import Outcome
from ..options import VerifyOptions
from ..result import Finding
from .codes import finding

_GAP_POINTS = 64

MaterialUse = tuple[Material, Instance]
"""A material of the file, and a surface that has it."""


@dataclass(frozen=True)
class _Cost:
    """What one departure does alone, on the surface where it does most."""

    departure: Departure
    fields: tuple[str, ...]
    loss: float
    area: float


def refusals(document: Document, options: VerifyOptions) -> list[Finding]:
    """About the whole file: what it cannot do without, and the target cannot read."""
    engine = engine_of(options.target)
    needed = set(document.member("extensionsRequired", list[str], []))
    used = document.member("extensionsUsed", list[str], [])
    if INSTANCING in used:
        needed.add(INSTANCING)  # without it, all copies but one are gone
    if VISIBILITY in used and (visibility.hidden(document) or visibility.switched(document)):
        needed.add(VISIBILITY)  # without it, what is hidden shows
    if not (lacking := sorted(needed & engine.lacks)):
        return []
    message = f"the file needs {', '.join(lacking)}, which {engine.title} cannot read."
    return [finding("ENGINE_REFUSES", "error", message)]


def loader_findings(
    uses: Iterable[MaterialUse], options: VerifyOptions
) -> tuple[float, list[Finding]]:
    """For a file alone: the loss between a material as specified and as loaded, and its causes."""
    uses, engine = _distinct(uses), engine_of(options.target)
    touched = (use for use in uses if engine.departures(use[0], use[1].primitive))
    loss = max((_measured(*use, engine.loader, options).loss for use in touched), default=0.0)
    costs = sorted(_costs(uses, options), key=lambda cost: -cost.loss)
    findings = _notes(uses, options)
    for cost in costs:
        answers = cost is costs[0] and loss > options.tolerance  # small losses can add up
        name = PROPERTIES[cost.fields[0]].label
        findings += _findings(replace(cost, loss=min(cost.loss, loss)), name, answers, options)
    return loss, findings


def shading_gap(uses: Iterable[MaterialUse], options: VerifyOptions) -> float:
    """For a file alone: how far the target's formulas are from the specification's, at worst."""
    engine, gaps = engine_of(options.target), [0.0]
    for material, instance in _distinct(uses):
        p = engine.read(material).at(scatter(instance, _GAP_POINTS))
        gaps.append(float(formulas_gap(p, formulas_for(options.target)).max()))
    return max(gaps)


def gap_findings(gap: float | None, target: str, reference: str) -> list[Finding]:
    """`reference` is what the gap was measured from."""
    if not gap or gap <= PLAINLY_VISIBLE:
        return []
    engine = engine_of(target)
    name = engine.label if target == DEFAULT_TARGET else engine.title
    message = f"{name} shades it visibly differently from {reference} (model gap {gap:.1f})."
    return [finding("MODEL_GAP", "warning", message, fixable=False)]


def with_loader_findings(
    measured: list[Finding],
    uses: Iterable[MaterialUse],
    options: VerifyOptions,
    export_loss: float,
    input_of: Callable[[str], str],
) -> list[Finding]:
    """Findings that were measured on the loaded material, with the loader blamed for its part.

    One stays beside the loader's if its input loses more than a misreading can explain.
    """
    uses = _distinct(uses)
    findings, explained = _notes(uses, options), set()
    for cost in _costs(uses, options):
        inputs = {name for f in cost.fields for name in inputs_of(f)}
        same = [found for found in measured if found.input in inputs and found.loss]
        if isinstance(cost.departure, Ignores) and same:
            worst = max(same, key=lambda found: found.loss)
            cost = replace(cost, loss=worst.loss, area=worst.area)
        cost = replace(cost, loss=min(cost.loss, export_loss))
        if cost.loss > VISIBLE / 2:
            same = [found for found in same if found.loss < cost.loss + options.tolerance]
            explained.update(same)
        answers = any(found.severity == "error" and found in explained for found in same)
        findings += _findings(cost, input_of(cost.fields[0]), answers, options)
    return [*findings, *(found for found in measured if found not in explained)]


def _distinct(uses: Iterable[MaterialUse]) -> list[MaterialUse]:
    """One copy of each surface that has any area, with its material as the file specifies it."""
    copies = {(specified(material), instance.primitive): instance for material, instance in uses}
    return [(material, copy) for (material, _), copy in copies.items() if copy.area]


def _notes(uses: list[MaterialUse], options: VerifyOptions) -> list[Finding]:
    """Without a target, the one departure that sound files most often run into."""
    maps = (texture for material, _ in uses for texture in material.textures.values())
    if options.target != DEFAULT_TARGET or not any(texture.tex_coord for texture in maps):
        return []
    message = (
        "a texture uses a later UV map. Godot 4.6 reads only the first, and 4.7 one for each "
        "material."
    )
    return [finding("OTHER_ENGINE", "note", message)]


def _costs(uses: list[MaterialUse], options: VerifyOptions) -> list[_Cost]:
    worst: dict[Departure, _Cost] = {}
    for material, instance in uses:
        departures = engine_of(options.target).departures(material, instance.primitive)
        for departure, fields in departures.items():
            outcome = _measured(material, instance, [departure], options)
            area = float(np.mean(outcome.at_points > min(options.tolerance, outcome.loss / 2)))
            if departure not in worst or outcome.loss > worst[departure].loss:
                worst[departure] = _Cost(departure, fields, outcome.loss, area)
    return list(worst.values())


def _measured(
    material: Material, instance: Instance, departures: Sequence[Departure], options: VerifyOptions
) -> Outcome:
    pair = Pair(instance, LoadedMaterial(material, departures), material)
    _, outcome = measure_pairs([pair], options.tolerance, options.detail)[pair]
    return outcome


def _findings(cost: _Cost, name: str, answers: bool, options: VerifyOptions) -> list[Finding]:
    """One, or none for what cannot be seen. `answers` says that it is why its material fails."""
    departure, loss = cost.departure, cost.loss
    message = f"{engine_of(options.target).tells(departure)}."
    if isinstance(departure, Caveat):
        return [finding("ENGINE_BACK_FACES", "note", message, name)]
    if loss <= VISIBLE / 2 and not answers:
        return []
    severity = severity_of(loss, answers or loss > options.tolerance)
    code = "ENGINE_IGNORES" if isinstance(departure, Ignores) else "ENGINE_MISREADS"
    message = f"{message} {departure.advice}".strip()
    return [finding(code, severity, message, name, None, loss, cost.area)]
