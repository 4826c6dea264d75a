"""Turns the tally of one material into its findings and its result."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...gltf.properties import PROPERTIES
from ...nodes.graph.links import Place, Port
from ...probe.closure import GLTF_PBR, PRINCIPLED
from ...probe.images import missing_images
from ...probe.shader import Leaf, Shader
from ..compare.blame import SURFACE
from ..compare.comparison import VISIBLE, Fault
from ..measure import Measured, Tally
from ..options import VerifyOptions, ignored_on
from ..result import Finding, MaterialResult, Severity
from .codes import CODES
from .diagnosis import diagnose, title
from .rules import breaches

_SEVERITIES = ("error", "warning", "note")
_NOTICEABLE = 0.01  # a value that is off by less is rounding, and not worth a note


def conclude(key: Shader | str, tally: Tally, options: VerifyOptions) -> MaterialResult:
    shader = key if isinstance(key, Shader) else None
    findings = list(_coverage_findings(shader, tally))
    ignored = set(options.ignore)
    if shader:
        ignored |= ignored_on(shader.material)
        measured = list(_measured_findings(shader, tally, options.tolerance))
        if measured and shader.output_is_skipped:  # then no input is at fault
            measured = [_skipped_output(shader, tally, max(measured, key=lambda f: f.loss))]
        findings += _with_missing_images(measured, shader) if tally.measured else []
        findings += _animation_findings(shader)
    findings += _rule_findings(shader, tally, {(f.input, f.severity) for f in findings})
    findings = [replace(f, severity="note") if f.code in ignored else f for f in findings]
    findings.sort(key=lambda f: (_SEVERITIES.index(f.severity), -round(f.loss, 2), f.input, f.code))

    losses = defaultdict(float, {patch.owner.name: 0.0 for patch in tally.patches})
    for part in tally.measured:
        for owner in (part.patch.owner, *part.patch.twins):
            losses[owner.name] = max(losses[owner.name], part.loss)
    area = sum(part.area for part in tally.measured)
    return MaterialResult(
        name=shader.material.name_full if shader else str(key),
        export_loss=max(losses.values()) if tally.measured or not tally.missed else None,
        model_gap=tally.gap,
        coverage=area / (area + tally.missed_area) if tally.missed_area else 1.0,
        complete=not tally.missed,
        findings=tuple(findings),
        objects=tuple(sorted(filter(None, losses), key=lambda name: (-losses[name], name))),
    )


def _finding(
    code: str,
    severity: Severity,
    message: str,
    name: str = SURFACE,
    place: Place | None = None,
    loss: float = 0.0,
    area: float = 0.0,
) -> Finding:
    path = place.names if place else ()
    return Finding(code, severity, name, path, loss, area, message, CODES[code].remedy)


def _measured_findings(shader: Shader, tally: Tally, tolerance: float) -> Iterator[Finding]:
    """One for each input, or cause outside the inputs, from the surface where it is worst."""
    groups: dict[tuple[str, str], list[tuple[float, Fault, Measured]]] = defaultdict(list)
    for part in tally.measured:
        for fault in part.faults:
            loss = min(fault.losses.worst, part.loss)  # faults can make up for each other
            if loss > VISIBLE / 2 or (loss > 1e-4 and _is_noticeable(fault)):
                kind = fault.kind if fault.input == SURFACE else ""
                groups[fault.input, kind].append((loss, fault, part))

    # Small faults can add up to a failure. The largest of them then answers for it.
    largest = max((loss for group in groups.values() for loss, _, _ in group), default=0.0)
    fails = any(part.loss > tolerance for part in tally.measured)
    whole_area = sum(part.area for part in tally.measured)
    if fails and not groups:
        worst = max(tally.measured, key=lambda part: part.loss)
        groups[SURFACE, ""].append((worst.loss, Fault(SURFACE, "shader", 0, worst.total), worst))
    for (name, _), group in groups.items():
        loss, fault, part = max(group, key=lambda entry: entry[0])
        is_error = loss > tolerance or (fails and loss == largest)
        severity: Severity = "error" if is_error else "warning" if loss > VISIBLE else "note"
        level = min(tolerance, loss / 2)
        areas: dict[int, float] = defaultdict(float)
        for _, other, where in group:
            areas[id(where)] = max(areas[id(where)], other.losses.share_above(level) * where.area)
        cause = diagnose(fault, shader, part.patch)
        share = min(sum(areas.values()) / whole_area, 1.0)
        yield _finding(cause.code, severity, cause.message, name, cause.place, loss, share)


def _skipped_output(shader: Shader, tally: Tally, worst: Finding) -> Finding:
    assert shader.output is not None
    message = f"Cycles renders through {title(shader.output)}, and the exporter does not read it."
    loss = max(part.loss for part in tally.measured)
    place = shader.output
    return _finding("OUTPUT_SKIPPED", worst.severity, message, SURFACE, place, loss, worst.area)


def _is_noticeable(fault: Fault) -> bool:
    if fault.wanted is None or fault.held is None:
        return fault.kind != "shader"
    return abs(fault.wanted - fault.held).mean() > _NOTICEABLE


def _main_leaf(shader: Shader | None) -> Leaf | None:
    mains = [
        leaf for leaf in (shader.leaves if shader else ()) if leaf.kind in (PRINCIPLED, GLTF_PBR)
    ]
    return mains[0] if len(mains) == 1 else None


def _with_missing_images(findings: list[Finding], shader: Shader) -> list[Finding]:
    """A missing image takes the place of whatever was measured on its input."""
    main = _main_leaf(shader)
    ports = [tap for tap in shader.taps if isinstance(tap, Port)]
    if shader.output and shader.displacement:
        ports.append(shader.output.input("Displacement"))
    missing: dict[tuple[str, Place], Finding] = {}
    for port in ports:
        name = port.socket.name if main and port.place == main.place else SURFACE
        for place, reason in missing_images(port):
            measured = next((f for f in findings if f.input == name), None)
            loss, area = (measured.loss, measured.area) if measured else (0.0, 1.0)
            message = f"{title(place)} {reason}."
            missing[name, place] = _finding(
                "MISSING_IMAGE", "error", message, name, place, loss, area
            )
    replaced = {name for name, _ in missing}
    return [*missing.values(), *(f for f in findings if f.input not in replaced)]


def _rule_findings(
    shader: Shader | None, tally: Tally, known: set[tuple[str, Severity]]
) -> Iterator[Finding]:
    main = _main_leaf(shader)
    pairs = dict.fromkeys((patch.material, patch.instance.primitive) for patch in tally.patches)
    for breach in dict.fromkeys(breach for pair in pairs for breach in breaches(*pair)):
        name = SURFACE
        if main and breach.field:
            row = PROPERTIES[breach.field]
            socket = row.label if main.kind == GLTF_PBR else row.principled
            name = socket if socket in main.inputs else SURFACE
        # glTF packs two inputs into one texture, and only the one that has an image lacks its UVs.
        is_bystander = main and name in main.inputs and not isinstance(main.inputs[name], int)
        if breach.code == "NO_UV_MAP" and (is_bystander or (name, "error") in known):
            continue
        place = main.place if main else None
        yield _finding(breach.code, breach.severity, breach.message, name, place, area=1.0)


def _animation_findings(shader: Shader) -> Iterator[Finding]:
    places = [*(leaf.place for leaf in shader.leaves), *(port.place for port in shader.sources)]
    animations = {place.node.id_data.animation_data for place in places if place} - {None}
    if any(animation.action or animation.drivers for animation in animations):
        yield _finding("ANIMATED", "note", "it is animated, and was checked at the exported frame.")


def _coverage_findings(shader: Shader | None, tally: Tally) -> Iterator[Finding]:
    if shader and shader.obstacle and tally.missed:
        message = f"what {title(shader.obstacle)} does cannot be measured in Cycles."
        yield _finding("NOT_MEASURABLE", "warning", message, place=shader.obstacle)
    elif tally.missed:
        names = sorted({patch.owner.name or patch.instance.names[0] for patch in tally.missed})
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        message = f'the exported surface of "{names[0]}"{more} was not found in the scene.'
        yield _finding("NOT_MEASURED", "warning", message)
    elif not tally.measured:
        yield _finding(
            "NO_SURFACE", "note", "it is used only on points, lines or faces of no area."
        )
