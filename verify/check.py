"""Checks an exported file against the open .blend."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ..engines import engine_of, formulas_for
from ..exporter.pose import exported_pose
from ..gltf.document import Document
from ..gltf.primitive import Primitive
from ..probe.scene.inventory import Inventory
from ..probe.scene.owners import Owner, Owners
from ..probe.scene.pose import Pose
from ..progress import Progress, silent
from .explain.codes import settled
from .explain.engine import refusals
from .explain.findings import CheckedMaterial, Surroundings, conclude
from .explain.modifiers import UnappliedModifiers, find_unapplied
from .explain.unmeasured import with_unmeasured
from .explain.whole_file import dropped_faces, dropped_objects, file_findings
from .match.matching import Match, match_delivered, match_fresh
from .match.surfaces import Surface, posed_instances, without_twins
from .measure import Measurement, measure
from .options import VerifyOptions, require_names
from .result import Finding

if TYPE_CHECKING:
    from ..probe.prober import Prober


@dataclass(frozen=True)
class CheckedFile:
    document: Document
    prober: "Prober"
    materials: list[CheckedMaterial]
    """Worst first."""
    findings: tuple[Finding, ...]
    """About the export as a whole, whichever materials were asked for."""
    unapplied: UnappliedModifiers


def check_export(
    document: Document,
    prober: "Prober",
    export_options: Mapping[str, Any],
    options: VerifyOptions,
    progress: Progress = silent,
    is_fresh: bool = False,
) -> CheckedFile:
    """One prober can check any number of files against its scene.

    `is_fresh` says that the stock exporter has just written it from this scene, and so copied its
    images.
    """
    inventory = prober.inventory
    require_names(options.materials, inventory.materials, "material")
    require_names(options.objects, inventory.objects, "object")
    poses = poses_for(export_options, inventory.frame)
    if export_options.get("export_pointer_animation"):  # the file starts at that frame, and plays
        prober.go_to_frame(poses[0].frame)
    if options.against and not options.just_exported:
        match, unapplied, poses = _delivered(document, prober, export_options, options)
    else:
        unapplied = unapplied_modifiers(document, prober, export_options, options)
        match = (
            match_delivered(document, poses, prober, export_options)  # add-ons may rename and move
            if options.against
            else match_fresh(document, poses[0], prober)
        )
    surfaces = match.surfaces
    around = Surroundings(inventory, unapplied, _meshes(surfaces))
    unclad = [o for o in _unclad(document, poses[0], surfaces, inventory) if _is_chosen(o, options)]
    surfaces = [surface for surface in surfaces if _is_chosen(surface.owner, options)]
    findings = [*file_findings(document, surfaces, unclad, inventory), *unapplied.findings()]
    findings += dropped_objects(document, inventory, options.objects)
    findings += refusals(document, options)
    findings += dropped_faces(surfaces, partial(prober.geometry, poses[0]))

    apart = {name for name, effect in unapplied.effects.items() if effect.attributes}
    surfaces = without_twins([s for s in surfaces if _is_asked_for(s, options)], inventory, apart)
    load = cache(engine_of(options.target).read)
    surfaces = [replace(surface, material=load(surface.material)) for surface in surfaces]
    formulas = formulas_for(options.target, options.formulas)
    measurements = measure(
        document, surfaces, poses, prober, formulas, progress, options.detail, is_fresh
    )

    absent = match.absent_among(options.objects)
    for name in absent:
        measurements.setdefault(prober.shader(name), Measurement())

    ignored = options.ignored_with(inventory.properties)
    checked = [conclude(key, own, around, options) for key, own in measurements.items()]
    checked = [with_unmeasured(c, absent, match.is_certain, ignored) for c in checked]
    checked = [c for c in checked if options.asks_for(c.result.name)]
    checked.sort(key=lambda c: c.result.rank)
    return CheckedFile(document, prober, checked, settled(findings, ignored), unapplied)


def _delivered(
    document: Document, prober: "Prober", export_options: Mapping[str, Any], options: VerifyOptions
) -> tuple[Match, UnappliedModifiers, list[Pose]]:
    """Only the file can tell whether its modifiers were applied, once its objects are known."""
    inventory = prober.inventory
    has_modifiers = any(obj.shown_modifiers for obj in inventory.objects.values())
    applied = {**export_options, "export_apply": True} if has_modifiers else export_options
    poses = poses_for(applied, inventory.frame)
    match = match_delivered(document, poses, prober, export_options)
    placed = cache(lambda: match.as_exported(posed_instances(document, poses[0])))
    unapplied = find_unapplied(
        document, placed, inventory, prober.modifier_effects, None, options.objects, match.modified
    )
    if unapplied.effects and not unapplied.are_in_file:
        poses = poses_for({**export_options, "export_apply": False}, inventory.frame)
        match = match_delivered(document, poses, prober, export_options)
    return match, unapplied, poses


def unapplied_modifiers(
    document: Document, prober: "Prober", export_options: Mapping[str, Any], options: VerifyOptions
) -> UnappliedModifiers:
    """It changes nothing in the scene, which can therefore still be exported again."""
    pose = exported_pose(export_options, prober.inventory.frame)
    placed = partial(posed_instances, document, pose)
    return find_unapplied(
        document, placed, prober.inventory, prober.modifier_effects, pose.modifiers, options.objects
    )


def poses_for(export_options: Mapping[str, Any], frame: int) -> list[Pose]:
    return list(exported_pose(export_options, frame).and_alternatives(frame))


def _is_asked_for(surface: Surface, options: VerifyOptions) -> bool:
    names = [shader.name for shader in surface.shaders]
    return any(map(options.asks_for, names)) if names else options.materials is None


def _is_chosen(owner: Owner, options: VerifyOptions) -> bool:
    return options.objects is None or not (owner.shown | owner.holders).isdisjoint(options.objects)


def _meshes(surfaces: list[Surface]) -> dict[int, list[Primitive]]:
    meshes: dict[int, dict[Primitive, None]] = defaultdict(dict)
    for surface in surfaces:
        meshes[surface.instance.node][surface.instance.primitive] = None
    return {node: list(primitives) for node, primitives in meshes.items()}


def _unclad(
    document: Document, pose: Pose, surfaces: list[Surface], inventory: Inventory
) -> set[Owner]:
    """The owners of faces that have no material, in Blender or in the file."""
    parts = (part for mesh in document.json.get("meshes", ()) for part in mesh["primitives"])
    if all("material" in part for part in parts):
        return set()
    owners, clad = Owners(inventory), {s.position for s in surfaces if not s.is_variant}
    return {
        owners.of((instance.name, *instance.names[1:]))
        for position, instance in enumerate(posed_instances(document, pose))
        if position not in clad and len(instance.primitive.triangles)
    }
