"""Turns the faults that were measured on one material into findings, one for each cause."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ...engines.loader import specified
from ...probe.material.shader import ShaderGraph
from ...probe.material.tree import Node
from ..compare.faults import SURFACE, Fault, FaultKind
from ..compare.metric import VISIBLE
from ..defects import Defect, DefectKind
from ..measure.scene import Measured, Measurement
from ..result import SEVERITIES, Finding, Severity
from ..verdict import severities, share_affected
from .codes import Cause, finding
from .diagnosis import diagnose
from .modifiers import UnappliedModifiers

_NOTICEABLE = 0.01  # a value that is off by less is rounding, and not worth a note


@dataclass(frozen=True)
class _Occurrence:
    """One cause of a fault on one surface."""

    loss: float
    severity: Severity
    cause: Cause
    fault: Fault
    part: Measured

    @property
    def input(self) -> str:
        return SURFACE if self.cause.is_whole else self.fault.input


def measured_findings(
    shader: ShaderGraph,
    measurement: Measurement,
    unapplied: UnappliedModifiers,
    tolerance: float,
    ignored: Collection[str],
) -> tuple[list[Finding], list[Defect]]:
    """Each finding comes from the surface where its cause does most."""
    groups: dict[tuple[str, str, Node | None], list[_Occurrence]] = defaultdict(list)
    defects: dict[Defect, None] = {}
    occurrences = _occurrences(shader, measurement, unapplied, tolerance, ignored)
    for each in sorted(occurrences, key=lambda o: (SEVERITIES.index(o.severity), -o.loss)):
        group = groups[each.input, each.cause.code, each.cause.node]
        group.append(each)
        if kind := DefectKind.__members__.get(each.cause.code):
            surface, told = each.part.surface, (each.cause.message, group[0].severity)
            where = specified(surface.material), (surface.instance.primitive,)
            defects[Defect(kind, *where, *told, each.fault.field)] = None

    whole_area, findings = sum(part.area for part in measurement.measured), []
    for (name, code, node), group in groups.items():
        worst = group[0]
        share = min(_area_above(group, min(tolerance, worst.loss / 2)) / whole_area, 1.0)
        loss = worst.part.loss if worst.cause.is_whole else worst.loss
        findings.append(finding(code, worst.severity, worst.cause.message, name, node, loss, share))
    return findings, list(defects)


def _occurrences(
    shader: ShaderGraph,
    measurement: Measurement,
    unapplied: UnappliedModifiers,
    tolerance: float,
    ignored: Collection[str],
) -> Iterator[_Occurrence]:
    """A fault is excused only if the user ignores every one of its causes."""
    known: dict[object, list[Cause]] = {}
    for part in sorted(measurement.measured, key=lambda part: -part.loss):
        surface, faults = part.surface, tuple(filter(_is_worth_telling, part.faults))
        if part.loss > tolerance and not faults:  # no one input shows it
            faults = (Fault(FaultKind.SHADER, SURFACE, 0, part.loss),)
        causes = []
        for fault in faults:  # copies of a surface have the same causes
            key = surface.material, surface.instance.primitive, fault.kind, fault.input, fault.field
            if key not in known:
                known[key] = diagnose(fault, shader, part, unapplied)
            causes.append(known[key])
        excused = [all(cause.code in ignored for cause in own) for own in causes]
        graded = severities(replace(part.outcome, faults=faults), excused, tolerance)
        for fault, own, (loss, severity) in zip(faults, causes, graded, strict=True):
            if loss > 1e-4:
                yield from (_Occurrence(loss, severity, cause, fault, part) for cause in own)


def _is_worth_telling(fault: Fault) -> bool:
    if not 1e-4 < fault.loss <= VISIBLE / 2:
        return fault.loss > VISIBLE / 2
    if fault.wanted is None or fault.held is None:
        return fault.kind != FaultKind.SHADER
    return abs(fault.wanted - fault.held).mean() > _NOTICEABLE


def _area_above(group: list[_Occurrence], level: float) -> float:
    areas: dict[int, float] = defaultdict(float)
    for each in group:
        part = each.part
        area = share_affected(part.even, part.outcome, each.fault, level) * part.area
        areas[id(part)] = max(areas[id(part)], area)
    return sum(areas.values())
