"""What one glTF file has lost of another, material by material of the original."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...engines import engine_of
from ...gltf import materials
from ...gltf.document import Document, load
from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance, by_node, instances
from ...progress import Progress, silent
from ..compare.metric import VISIBLE
from ..explain.codes import finding, listed, settled, without_fix
from ..explain.differences import cause_of
from ..explain.engine import shading_gap
from ..explain.unmeasured import with_absence, with_unknown_extensions
from ..match.originals import NOWHERE, Named, Originals, lacking
from ..match.pieces import cut, cut_loosely
from ..measure.files import Pair, measure_pairs
from ..measure.survey import Outcome, Survey
from ..options import VerifyOptions
from ..result import FileResult, Finding, MaterialResult
from ..sizes import sizes_of
from ..verdict import severities, share_affected
from .alone import chosen_instances, file_findings, own_findings, users_of
from .pictures import with_pictures

_MOST_OF_IT = 0.7
"""With less of its area in the other file, a surface counts as missing."""


@dataclass
class _Fate:
    """What has become of one of the original's materials."""

    pairs: list[Pair] = field(default_factory=list)
    absent: list[Instance] = field(default_factory=list)


def verify_against(
    path: Path, other: Path, options: VerifyOptions, progress: Progress = silent
) -> FileResult:
    progress(0.0, "Matching the files")
    original, document = load(path), load(other)
    drawn = instances(original)
    chosen = chosen_instances(original, drawn, options)
    users = users_of(original, chosen, options)
    fates, is_doubtful = _fates(original, drawn, document, users)
    results = []
    for done, (material, fate) in enumerate(fates.items()):
        progress(0.3 + 0.7 * done / len(fates), "Comparing materials")
        results.append(_conclude(material, fate, is_doubtful, options))
    return FileResult(
        str(path),
        materials=with_pictures(results, options, path.name),
        findings=file_findings(document, chosen, options),
        sizes=sizes_of(document),
    )


def _fates(
    original: Document,
    sources: list[Instance],
    document: Document,
    users: dict[Material, list[Instance]],
) -> tuple[dict[Material, _Fate], bool]:
    """Also says whether what seems absent may be among surfaces that could not be matched."""
    solid = [instance for instance in sources if instance.area]
    originals = Originals([Named.of(original, instance) for instance in solid])
    drawn = [Named.of(document, instance) for instance in instances(document) if instance.area]
    pieces = defaultdict(list)
    for each, own in zip(drawn, cut(drawn, originals), strict=True):
        for piece in cut_loosely(each, own, originals):
            pieces[piece.original].append(piece.instance)

    numbers = {instance: index for index, instance in enumerate(solid)}
    objects = by_node(solid)
    found = (originals.named[index] for index in pieces if index != NOWHERE)
    lacked, is_ambiguous = lacking(originals.named, found)
    absent = {named.instance for named in lacked}
    fates = {material: _Fate() for material in users}
    for material, fate in fates.items():
        for instance in filter(numbers.__contains__, users[material]):
            source, whole = (originals, numbers[instance]), objects[instance.node]
            pairs = [
                Pair(piece, materials.read(document, index), material, source, whole)
                for piece in pieces.get(numbers[instance], ())
                for index in _in_place_of(material, instance.primitive, piece.primitive)
            ]
            fate.pairs += pairs
            held = sum(piece.area for piece in pieces.get(numbers[instance], ()))
            if instance in absent or 0 < held < _MOST_OF_IT * instance.area:
                fate.absent.append(instance)
    return fates, NOWHERE in pieces or is_ambiguous


def _in_place_of(material: Material, original: Primitive, primitive: Primitive) -> set[int | None]:
    """The materials that `primitive` has when its original has this one."""
    variants = (name for name, index in original.by_variant.items() if index == material.index)
    found = {primitive.by_variant.get(name, primitive.material) for name in variants}
    return found | {primitive.material} if original.material == material.index else found


def _conclude(
    material: Material, fate: _Fate, is_doubtful: bool, options: VerifyOptions
) -> tuple[MaterialResult, Pair | None]:
    """The result, and the surface to draw."""
    matched = [pair for pair in fate.pairs if pair.instance.gap < np.inf]
    measured = _measure(matched, options)
    uses = [(pair.material, pair.instance) for pair in matched]
    loader_loss, findings = own_findings(uses, options)
    findings += (*_findings(measured, options), *_sidedness(matched))
    missed = [pair.original for pair in fate.pairs if pair.instance.gap == np.inf]
    if missed := list(dict.fromkeys(missed + (fate.absent if is_doubtful and fate.pairs else []))):
        message = f"the surface of {listed(_names(missed))} is simplified too far, or is missing."
        findings += (finding("NOT_MEASURED", "warning", message),)

    worst = sorted(measured, key=lambda pair: -round(measured[pair][1].loss, 1))
    loss = max([loader_loss, *(outcome.loss for _, outcome in measured.values())])
    area, missed_area = sum(p.instance.area for p in matched), sum(each.area for each in missed)
    objects = (pair.original.name for pair in (*worst, *fate.pairs))
    result = MaterialResult(
        material.name,
        loss if matched or not missed else None,
        shading_gap(uses, options) if matched else None,
        area / (area + missed_area) if missed else 1.0,
        not missed,
        settled(findings, options.ignore),
        tuple(dict.fromkeys(objects)),
    )
    if fate.absent:
        result = with_absence(result, _names(fate.absent), not is_doubtful, options.ignore)
    both = [material, *(pair.material for pair in fate.pairs)]
    load_as = engine_of(options.target).read
    shown = replace(worst[0], material=load_as(worst[0].material)) if worst else None
    return with_unknown_extensions(result, both, options.ignore), shown


def _measure(pairs: list[Pair], options: VerifyOptions) -> dict[Pair, tuple[Survey, Outcome]]:
    """One of each set of copies. What the user ignores fails nothing, so it ends no search."""
    distinct = {(p.instance.primitive, p.original.primitive, p.material): p for p in pairs}
    limit = math.inf if options.ignore else options.tolerance
    return measure_pairs(list(distinct.values()), limit, options.detail)


def _findings(
    measured: dict[Pair, tuple[Survey, Outcome]], options: VerifyOptions
) -> Iterator[Finding]:
    """One for each input and cause, from where it is worst."""
    found: dict[tuple[str, str], Finding] = {}
    for pair, (survey, outcome) in sorted(measured.items(), key=lambda item: -item[1][1].loss):
        if outcome.loss <= VISIBLE / 2:
            break
        causes = [cause_of(pair, fault.field, survey.even) for fault in outcome.faults]
        excused = [cause.code in options.ignore for cause in causes]
        graded = severities(outcome, excused, options.tolerance)
        for fault, cause, (loss, severity) in zip(outcome.faults, causes, graded, strict=True):
            if severity == "error" or loss > VISIBLE / 2:
                area = share_affected(survey.even, outcome, fault, min(options.tolerance, loss / 2))
                new = finding(cause.code, severity, cause.message, fault.input, None, loss, area)
                key = fault.input, cause.code
                found[key] = min(found.get(key, new), new, key=lambda each: each.rank)
    return map(without_fix, found.values())


def _sidedness(pairs: list[Pair]) -> Iterator[Finding]:
    for pair in pairs:
        if pair.material.double_sided != pair.original_material.double_sided:
            change = "no longer" if pair.original_material.double_sided else "now"
            yield finding("FILES_DIFFER", "warning", f"it is {change} double-sided.", area=1.0)


def _names(instances: list[Instance]) -> list[str]:
    return sorted({instance.name for instance in instances})
