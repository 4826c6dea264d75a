"""Turns the measurement of one material into its findings and its result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ...engines.loader import specified
from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...probe.material.closure import socket_for
from ...probe.material.references import BrokenReference, Missing, broken_references
from ...probe.material.shader import ShaderGraph
from ...probe.material.tree import Node, upstream_nodes
from ...probe.scene.inventory import Inventory
from ..compare.faults import SURFACE
from ..defects import Defect, DefectKind
from ..match.surfaces import Surface
from ..measure.scene import Measurement
from ..options import VerifyOptions, ignored_on
from ..result import Finding, MaterialResult
from .codes import finding, listed, settled, without_fix
from .culling import culling_defects, inside_out_findings
from .engine import gap_findings, with_loader_findings
from .measured import measured_findings
from .modifiers import UnappliedModifiers
from .remarks import is_told_for_the_file, remarks
from .rules import file_defects

_MISSING_CODES = {
    Missing.IMAGE: "MISSING_IMAGE",
    Missing.LIBRARY: "MISSING_LIBRARY",
    Missing.ATTRIBUTE: "MISSING_ATTRIBUTE",
}


@dataclass(frozen=True)
class CheckedMaterial:
    """A material's result, and what lies behind it."""

    result: MaterialResult
    shader: ShaderGraph | None
    measurement: Measurement
    defects: tuple[Defect, ...] = ()
    """Leaving out those that the user ignores."""
    broken: tuple[BrokenReference, ...] = ()
    """With any of these, Blender itself does not show the material as it was meant."""


@dataclass(frozen=True)
class Surroundings:
    """What is known of the scene and the file around the materials."""

    inventory: Inventory
    unapplied: UnappliedModifiers = field(default_factory=UnappliedModifiers)
    meshes: Mapping[int, Sequence[Primitive]] = field(default_factory=dict)
    """The primitives of each node."""


def conclude(
    key: ShaderGraph | str, measurement: Measurement, around: Surroundings, options: VerifyOptions
) -> CheckedMaterial:
    """`key` is a material's shader, or its name in the file if Blender does not have it."""
    shader = key if isinstance(key, ShaderGraph) else None
    ignored = options.ignored_with(around.inventory.properties)
    findings: list[Finding] = []
    defects: list[Defect] = []
    broken: list[BrokenReference] = []
    if shader:
        ignored |= ignored_on(shader.material.properties)
        broken = _broken(shader, measurement.missed, around.inventory)
        findings, defects = measured_findings(
            shader, measurement, around.unapplied, options.tolerance, ignored
        )
        findings = _with_loader(findings, shader, measurement, options)
        findings = [f for f in findings if not is_told_for_the_file(f, shader)]
        if not any(found.severity == "error" for found in findings):
            findings += gap_findings(measurement.gap, options.target, "Cycles")
        findings += list(remarks(shader))
        findings += inside_out_findings(measurement.surfaces)
        findings += (_broken_finding(reference, shader) for reference in broken)
        findings += _modifier_findings(shader, measurement, around.unapplied, findings)
    findings += _coverage_findings(shader, measurement, around)

    faulty = {f.input for f in findings if f.severity == "error"}
    for defect in _unmeasured_defects(shader, measurement, around, faulty):
        defects.append(defect)
        findings += _defect_findings(defect, shader, faulty)
    findings = [without_fix(f) if broken else f for f in findings]
    result = _result(shader.name if shader else str(key), measurement, settled(findings, ignored))
    kept = tuple(defect for defect in defects if defect.kind.name not in ignored)
    return CheckedMaterial(result, shader, measurement, kept, tuple(broken))


def _result(name: str, measurement: Measurement, findings: tuple[Finding, ...]) -> MaterialResult:
    losses = defaultdict(float, {surface.owner.name: 0.0 for surface in measurement.surfaces})
    for part in measurement.measured:
        for copy in (part.surface, *part.surface.twins):
            losses[copy.owner.name] = max(losses[copy.owner.name], part.loss)
    area = sum(part.area for part in measurement.measured)
    is_known = measurement.measured or not measurement.missed
    return MaterialResult(
        name,
        export_loss=max(losses.values(), default=0.0) if is_known else None,
        model_gap=measurement.gap,
        coverage=area / (area + measurement.missed_area) if measurement.missed_area else 1.0,
        complete=not measurement.missed,
        findings=findings,
        objects=tuple(sorted(filter(None, losses), key=lambda name: (-losses[name], name))),
        is_cut_short=measurement.is_cut_short,
        frame=measurement.frame,
    )


def _modifier_findings(
    shader: ShaderGraph,
    measurement: Measurement,
    unapplied: UnappliedModifiers,
    known: list[Finding],
) -> list[Finding]:
    """Those that were not measured already."""

    def holders(surfaces: Sequence[Surface]) -> set[str]:
        return {name for s in surfaces for copy in (s, *s.twins) for name in copy.owner.holders}

    lost = unapplied.findings_on(shader, holders(measurement.surfaces), holders(measurement.missed))
    told = tuple(found.message for found in known)
    return [found for found in lost if not found.message.startswith(told)]


def _input_of(shader: ShaderGraph | None, field: str) -> str:
    main = shader.main if shader else None
    socket = socket_for(field, main.kind) if main and field else None
    return socket if main and socket in main.inputs else SURFACE


def _with_loader(
    findings: list[Finding], shader: ShaderGraph, measurement: Measurement, options: VerifyOptions
) -> list[Finding]:
    uses = [(part.surface.material, part.surface.instance) for part in measurement.measured]
    return with_loader_findings(
        findings, uses, options, measurement.loss, partial(_input_of, shader)
    )


def _broken(
    shader: ShaderGraph, missed: list[Surface], inventory: Inventory
) -> list[BrokenReference]:
    """One for each node, however many objects lack what it needs."""
    found = (b for s in missed for b in broken_references(shader, inventory, s.owner.holders))
    return list({reference.node: reference for reference in found}.values())


def _broken_finding(broken: BrokenReference, shader: ShaderGraph) -> Finding:
    main: Node | None = shader.main.node if shader.main else None
    fed = (
        s.name
        for s in shader.computed_inputs
        if s.node is main and broken.node in upstream_nodes(s)
    )
    message = f"{broken.node.title if broken.node else 'it'} {broken.problem}."
    code = _MISSING_CODES[broken.missing]
    return finding(code, "error", message, next(fed, SURFACE), broken.node, area=1.0)


def _unmeasured_defects(
    shader: ShaderGraph | None, measurement: Measurement, around: Surroundings, faulty: set[str]
) -> Iterator[Defect]:
    uses: dict[Material, dict[Primitive, Sequence[Primitive]]] = defaultdict(dict)
    for surface in measurement.surfaces:
        mesh = around.meshes.get(surface.instance.node, ())
        uses[specified(surface.material)][surface.instance.primitive] = mesh
    has_wrong_alpha = not faulty.isdisjoint(("Alpha", SURFACE))  # the right one may need blending
    for material, meshes in uses.items():
        for defect in file_defects(material, list(meshes)):
            if not (defect.alpha_mode and has_wrong_alpha):
                yield defect
        if shader and material.json:
            yield from culling_defects(
                shader, material, meshes, around.inventory.renders_with_cycles
            )


def _defect_findings(
    defect: Defect, shader: ShaderGraph | None, faulty: set[str]
) -> Iterator[Finding]:
    name, main = _input_of(shader, defect.field), shader.main if shader else None
    # glTF packs two inputs into one texture, and only the one that has an image lacks its UVs.
    is_bystander = main and name in main.inputs and not isinstance(main.inputs[name], int)
    if not (defect.kind == DefectKind.NO_UV_MAP and (is_bystander or name in faulty)):
        node = main.node if main and defect.field else None
        is_setting = defect.kind in (DefectKind.SIDEDNESS, DefectKind.CUTOUT_THINS)
        fixable = not is_setting or defect.double_sided is not None or bool(defect.alpha_mode)
        yield finding(
            defect.kind.name, defect.severity, defect.message, name, node, area=1.0, fixable=fixable
        )


def _coverage_findings(
    shader: ShaderGraph | None, measurement: Measurement, around: Surroundings
) -> Iterator[Finding]:
    def is_explained(surface: Surface) -> bool:
        holders = surface.owner.holders
        return shader is not None and bool(
            surface.is_inside_out
            or broken_references(shader, around.inventory, holders)
            or around.unapplied.changed_attributes(shader, holders)
        )

    missed = [surface for surface in measurement.missed if not is_explained(surface)]
    if missed and shader and shader.obstacle:
        message = f"what {shader.obstacle.title} does cannot be measured in Cycles."
        yield finding("NOT_MEASURABLE", "warning", message, node=shader.obstacle)
    elif missed:
        names = sorted({surface.owner.name or surface.instance.name for surface in missed})
        is_coarse = all(surface.pose and surface.instance.gap for surface in missed)
        problem = (
            "is simplified too far to be matched" if is_coarse else "was not found in the scene"
        )
        message = f"the exported surface of {listed(names)} {problem}."
        yield finding("NOT_MEASURED", "warning", message)
    elif not (measurement.measured or measurement.missed):
        yield finding("NO_SURFACE", "note", "it is used only on points, lines or faces of no area.")
