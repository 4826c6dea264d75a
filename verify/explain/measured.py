"""Turns the faults that were measured on one material into findings, one for each cause."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ...engines.loader import specified
from ...probe.material.shader import ShaderGraph
from ..compare.faults import SURFACE, Fault, FaultKind
from ..compare.metric import VISIBLE, severity_of
from ..defects import Defect, DefectKind
from ..measure import Measured, Measurement
from ..result import Finding, Severity
from .codes import Cause, finding
from .diagnosis import diagnose
from .modifiers import UnappliedModifiers

_NOTICEABLE = 0.01  # a value that is off by less is rounding, and not worth a note


@dataclass(frozen=True)
class _Occurrence:
    """A fault on one surface."""

    loss: float
    fault: Fault
    part: Measured


def measured_findings(
    shader: ShaderGraph, measurement: Measurement, unapplied: UnappliedModifiers, tolerance: float
) -> tuple[list[Finding], list[Defect]]:
    """Each finding comes from the surface where its input is worst."""
    groups = _by_input(measurement, tolerance)
    # Small faults can add up to a failure. The largest of them then answers for it.
    largest = max((group[0].loss for group in groups), default=0.0)
    fails = any(part.loss > tolerance for part in measurement.measured)
    whole_area = sum(part.area for part in measurement.measured)

    findings: dict[tuple[str, str, tuple[str, ...]], Finding] = {}
    defects: list[Defect] = []
    for group in groups:
        loss, fault, part = group[0].loss, group[0].fault, group[0].part
        severity = severity_of(loss, loss > tolerance or (fails and loss == largest))
        share = min(_area_above(group, min(tolerance, loss / 2)) / whole_area, 1.0)
        cause = diagnose(fault, shader, part, unapplied)
        name = SURFACE if cause.is_whole else fault.input
        loss = max(loss, part.loss) if cause.is_whole else loss
        found = finding(cause.code, severity, cause.message, name, cause.node, loss, share)
        findings.setdefault((name, found.code, found.node_path), found)
        defects += _defects(group, cause, shader, unapplied, severity)
    return list(findings.values()), defects


def _by_input(measurement: Measurement, tolerance: float) -> list[list[_Occurrence]]:
    """A group for each input, or cause outside the inputs. The worst come first, in each too."""
    occurrences = [
        # Faults can make up for each other, so none counts for more than all together.
        _Occurrence(min(fault.losses.worst, part.loss), fault, part)
        for part in measurement.measured
        for fault in part.faults
    ]
    groups = defaultdict(list)
    for each in sorted(filter(_is_worth_telling, occurrences), key=lambda each: -each.loss):
        groups[each.fault.input, each.fault.input == SURFACE and each.fault.kind].append(each)
    worst = max(measurement.measured, key=lambda part: part.loss, default=None)
    if worst and worst.loss > tolerance and not groups:
        return [[_Occurrence(worst.loss, Fault(FaultKind.SHADER, SURFACE, 0, worst.total), worst)]]
    return list(groups.values())


def _is_worth_telling(each: _Occurrence) -> bool:
    fault = each.fault
    if not 1e-4 < each.loss <= VISIBLE / 2:
        return each.loss > VISIBLE / 2
    if fault.wanted is None or fault.held is None:
        return fault.kind != FaultKind.SHADER
    return abs(fault.wanted - fault.held).mean() > _NOTICEABLE


def _area_above(group: list[_Occurrence], level: float) -> float:
    areas: dict[int, float] = defaultdict(float)
    for each in group:
        area = each.fault.losses.share_above(level) * each.part.area
        areas[id(each.part)] = max(areas[id(each.part)], area)
    return sum(areas.values())


def _defects(
    group: list[_Occurrence],
    first_cause: Cause,
    shader: ShaderGraph,
    unapplied: UnappliedModifiers,
    severity: Severity,
) -> Iterator[Defect]:
    """The causes that the repair must know of, for each primitive on which they are found."""
    seen: set[object] = set()
    for each in group:
        surface = each.part.surface
        if (key := (specified(surface.material), surface.instance.primitive)) in seen:
            continue
        cause = diagnose(each.fault, shader, each.part, unapplied) if seen else first_cause
        seen.add(key)
        if kind := DefectKind.__members__.get(cause.code):
            yield Defect(kind, key[0], key[1:], cause.message, severity, each.fault.field)
