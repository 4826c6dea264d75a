"""Turns the measurement of one material into its findings and its result."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...engines.loader import specified
from ...gltf.properties import PROPERTIES
from ...probe.closure import GLTF_PBR, PRINCIPLED
from ...probe.shader import Leaf, ShaderGraph
from ...probe.tree import Node, upstream_nodes
from ..compare.faults import SURFACE, Fault, FaultKind
from ..compare.metric import VISIBLE
from ..measure import Measured, Measurement
from ..options import VerifyOptions, ignored_on
from ..result import Finding, MaterialResult, Severity
from .codes import CODES
from .diagnosis import diagnose
from .engine import with_loader_findings
from .rules import breaches

_SEVERITIES = ("error", "warning", "note")
_NOTICEABLE = 0.01  # a value that is off by less is rounding, and not worth a note


def conclude(
    key: ShaderGraph | str, measurement: Measurement, options: VerifyOptions
) -> MaterialResult:
    shader = key if isinstance(key, ShaderGraph) else None
    findings = list(_coverage_findings(shader, measurement))
    ignored = set(options.ignore)
    if shader:
        ignored |= ignored_on(shader.material.properties)
        measured = list(_measured_findings(shader, measurement, options.tolerance))
        if measured and shader.material.output_is_skipped:  # then no input is at fault
            measured = [_skipped_output(shader, measurement, max(measured, key=lambda f: f.loss))]
        measured = _with_loader(measured, shader, measurement, options)
        findings += _with_missing_images(measured, shader) if measurement.measured else []
        findings += _animation_findings(shader)
    findings += _rule_findings(shader, measurement, {(f.input, f.severity) for f in findings})
    findings = [replace(f, severity="note") if f.code in ignored else f for f in findings]
    findings.sort(key=lambda f: (_SEVERITIES.index(f.severity), -round(f.loss, 2), f.input, f.code))

    losses = defaultdict(float, {surface.owner.name: 0.0 for surface in measurement.surfaces})
    for part in measurement.measured:
        for owner in (part.surface.owner, *part.surface.twins):
            losses[owner.name] = max(losses[owner.name], part.loss)
    area = sum(part.area for part in measurement.measured)
    return MaterialResult(
        name=shader.material.name_full if shader else str(key),
        export_loss=max(losses.values())
        if measurement.measured or not measurement.missed
        else None,
        model_gap=measurement.gap,
        coverage=area / (area + measurement.missed_area) if measurement.missed_area else 1.0,
        complete=not measurement.missed,
        findings=tuple(findings),
        objects=tuple(sorted(filter(None, losses), key=lambda name: (-losses[name], name))),
    )


def _finding(
    code: str,
    severity: Severity,
    message: str,
    name: str = SURFACE,
    node: Node | None = None,
    loss: float = 0.0,
    area: float = 0.0,
) -> Finding:
    path = node.path if node else ()
    return Finding(code, severity, name, path, loss, area, message, CODES[code].remedy)


def _measured_findings(
    shader: ShaderGraph, measurement: Measurement, tolerance: float
) -> Iterator[Finding]:
    """One for each input, or cause outside the inputs, from the surface where it is worst."""
    groups: dict[tuple[str, FaultKind | None], list[tuple[float, Fault, Measured]]] = defaultdict(
        list
    )
    for part in measurement.measured:
        for fault in part.faults:
            loss = min(fault.losses.worst, part.loss)  # faults can make up for each other
            if loss > VISIBLE / 2 or (loss > 1e-4 and _is_noticeable(fault)):
                kind = fault.kind if fault.input == SURFACE else None
                groups[fault.input, kind].append((loss, fault, part))

    # Small faults can add up to a failure. The largest of them then answers for it.
    largest = max((loss for group in groups.values() for loss, _, _ in group), default=0.0)
    fails = any(part.loss > tolerance for part in measurement.measured)
    whole_area = sum(part.area for part in measurement.measured)
    if fails and not groups:
        worst = max(measurement.measured, key=lambda part: part.loss)
        fault = Fault(FaultKind.SHADER, SURFACE, 0, worst.total)
        groups[SURFACE, None].append((worst.loss, fault, worst))
    for (name, _), group in groups.items():
        loss, fault, part = max(group, key=lambda entry: entry[0])
        is_error = loss > tolerance or (fails and loss == largest)
        severity: Severity = "error" if is_error else "warning" if loss > VISIBLE else "note"
        level = min(tolerance, loss / 2)
        areas: dict[int, float] = defaultdict(float)
        for _, other, where in group:
            areas[id(where)] = max(areas[id(where)], other.losses.share_above(level) * where.area)
        cause = diagnose(fault, shader, part.surface)
        share = min(sum(areas.values()) / whole_area, 1.0)
        yield _finding(cause.code, severity, cause.message, name, cause.node, loss, share)


def _skipped_output(shader: ShaderGraph, measurement: Measurement, worst: Finding) -> Finding:
    assert shader.output is not None
    message = f"Cycles renders through {shader.output.title}, and the exporter does not read it."
    loss = max(part.loss for part in measurement.measured)
    node = shader.output
    return _finding("OUTPUT_SKIPPED", worst.severity, message, SURFACE, node, loss, worst.area)


def _is_noticeable(fault: Fault) -> bool:
    if fault.wanted is None or fault.held is None:
        return fault.kind != FaultKind.SHADER
    return abs(fault.wanted - fault.held).mean() > _NOTICEABLE


def _main_leaf(shader: ShaderGraph | None) -> Leaf | None:
    mains = [
        leaf for leaf in (shader.leaves if shader else ()) if leaf.kind in (PRINCIPLED, GLTF_PBR)
    ]
    return mains[0] if len(mains) == 1 else None


def _input_of(main: Leaf | None, field: str | None) -> str:
    if not (main and field):
        return SURFACE
    row = PROPERTIES[field]
    socket = row.label if main.kind == GLTF_PBR else row.principled
    return socket if socket in main.inputs else SURFACE


def _with_loader(
    findings: list[Finding], shader: ShaderGraph, measurement: Measurement, options: VerifyOptions
) -> list[Finding]:
    uses = [(part.surface.material, part.surface.instance) for part in measurement.measured]
    loss = max((part.loss for part in measurement.measured), default=0.0)
    input_of = partial(_input_of, _main_leaf(shader))
    return with_loader_findings(findings, uses, options, loss, input_of)


def _with_missing_images(findings: list[Finding], shader: ShaderGraph) -> list[Finding]:
    """A missing image takes the place of whatever was measured on its input."""
    main = _main_leaf(shader)
    missing: dict[tuple[str, Node], Finding] = {}
    for socket in shader.computed_inputs:
        name = socket.name if main and socket.node == main.node else SURFACE
        for node in upstream_nodes(socket):
            reason = node.image.problem if node.image else "has no image"
            if node.kind not in ("TexImage", "TexEnvironment") or not reason:
                continue
            measured = next((f for f in findings if f.input == name), None)
            loss, area = (measured.loss, measured.area) if measured else (0.0, 1.0)
            message = f"{node.title} {reason}."
            missing[name, node] = _finding(
                "MISSING_IMAGE", "error", message, name, node, loss, area
            )
    replaced = {name for name, _ in missing}
    return [*missing.values(), *(f for f in findings if f.input not in replaced)]


def _rule_findings(
    shader: ShaderGraph | None, measurement: Measurement, known: set[tuple[str, Severity]]
) -> Iterator[Finding]:
    main = _main_leaf(shader)
    pairs = dict.fromkeys(
        (specified(surface.material), surface.instance.primitive)
        for surface in measurement.surfaces
    )
    for breach in dict.fromkeys(breach for pair in pairs for breach in breaches(*pair)):
        name = _input_of(main, breach.field)
        # glTF packs two inputs into one texture, and only the one that has an image lacks its UVs.
        is_bystander = main and name in main.inputs and not isinstance(main.inputs[name], int)
        if breach.code == "NO_UV_MAP" and (is_bystander or (name, "error") in known):
            continue
        node = main.node if main else None
        yield _finding(breach.code, breach.severity, breach.message, name, node, area=1.0)


def _animation_findings(shader: ShaderGraph) -> Iterator[Finding]:
    if shader.material.is_animated:
        yield _finding("ANIMATED", "note", "it is animated, and was checked at the exported frame.")


def _coverage_findings(shader: ShaderGraph | None, measurement: Measurement) -> Iterator[Finding]:
    if shader and shader.obstacle and measurement.missed:
        message = f"what {shader.obstacle.title} does cannot be measured in Cycles."
        yield _finding("NOT_MEASURABLE", "warning", message, node=shader.obstacle)
    elif measurement.missed:
        names = sorted(
            {surface.owner.name or surface.instance.names[0] for surface in measurement.missed}
        )
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        message = f'the exported surface of "{names[0]}"{more} was not found in the scene.'
        yield _finding("NOT_MEASURED", "warning", message)
    elif not measurement.measured:
        yield _finding(
            "NO_SURFACE", "note", "it is used only on points, lines or faces of no area."
        )
