"""Checks an exported file against the open .blend."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ..engines import engine_of, formulas_for
from ..exporter.pose import exported_pose
from ..gltf.document import Document
from ..gltf.primitive import Primitive
from ..probe.material.shader import ShaderGraph
from ..probe.scene.inventory import Inventory
from ..probe.scene.owners import Owner, Owners
from ..probe.scene.pose import Pose
from ..progress import Progress, part, silent
from .explain.codes import settled
from .explain.engine import refusals
from .explain.findings import CheckedMaterial, Surroundings, conclude
from .explain.light import light_findings
from .explain.modifiers import UnappliedModifiers, find_unapplied
from .explain.time import with_time_explained
from .explain.unmeasured import with_unmeasured
from .explain.whole_file import (
    dropped_faces,
    dropped_objects,
    file_findings,
    left_out_objects,
    with_tangents_on,
)
from .match.matching import Match, match
from .match.surfaces import Surface, posed_instances, without_twins
from .measure.microrelief import reconsider_microrelief
from .measure.over_time import split_by_time, suspect_frames
from .measure.playback import Playback
from .measure.scene import Measurement, carry_on, glance_at
from .options import VerifyOptions, ignored_on, require_names
from .result import Finding

if TYPE_CHECKING:
    from ..probe.prober import Prober

_OF_ABSENCE = ("MODIFIER_INSTANCES", "NOT_A_MESH", "FACES_DROPPED")
"""These findings on the file already say why it lacks their objects."""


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
) -> CheckedFile:
    """One prober can check any number of files against its scene."""
    inventory = prober.inventory
    require_names(options.materials, inventory.materials, "material")
    require_names(options.objects, inventory.objects, "object")
    poses = poses_for(export_options, inventory.frame)
    if options.against and not options.just_exported:
        matched, unapplied, poses = _delivered(document, prober, export_options, options)
    else:
        unapplied = unapplied_modifiers(document, prober, export_options, options)
        matched = match(document, poses, prober, export_options, bool(options.against))
    surfaces = matched.surfaces
    around = Surroundings(inventory, unapplied, _meshes(surfaces))
    unclad = [o for o in _unclad(document, poses[0], surfaces, inventory) if _is_chosen(o, options)]
    surfaces = [surface for surface in surfaces if _is_chosen(surface.owner, options)]
    findings = [*file_findings(document, surfaces, unclad, inventory), *unapplied.findings()]
    findings += dropped_objects(document, inventory, options.objects)
    findings += refusals(document, options)
    has_lamps = bool(export_options.get("export_lights")) and not options.against
    findings += light_findings(document, options.target, inventory, has_lamps)
    findings += dropped_faces(surfaces, partial(prober.geometry, poses[0]))
    chosen = set(options.objects or inventory.objects)
    findings += left_out_objects(chosen.intersection(matched.left_out))

    apart = {name for name, effect in unapplied.effects.items() if effect.attributes}
    surfaces = without_twins([s for s in surfaces if _is_asked_for(s, options)], inventory, apart)
    engine = engine_of(options.target)
    load = cache(engine.read)
    surfaces = [replace(surface, material=load(surface.material)) for surface in surfaces]
    formulas = formulas_for(options.target, options.formulas)
    ignored = options.ignored_with(inventory.properties)
    told = {name for found in findings if found.code in _OF_ABSENCE for name in found.objects}
    absent = matched.absent_among(chosen - told)

    def concluded(key: ShaderGraph | str, measurement: Measurement) -> CheckedMaterial:
        reconsider_microrelief(measurement, options.tolerance, prober)
        checked = conclude(key, measurement, around, options)
        if checked.result.is_cut_short and checked.result.verdict != "fail":
            # The failure at which it stopped is one that the user ignores.
            carry_on([measurement], math.inf, prober)
            checked = conclude(key, measurement, around, options)
        if checked.result.frame is not None:
            checked = with_time_explained(checked, export_options, engine)
        if export_options.get("export_tangents"):
            findings = tuple(map(with_tangents_on, checked.result.findings))
            checked = replace(checked, result=replace(checked.result, findings=findings))
        return with_unmeasured(checked, absent, matched.is_certain, ignored)

    def check(some: list[Surface], progress: Progress = silent) -> list[CheckedMaterial]:
        first, rest = part(progress, 0, 0.3), part(progress, 0.3, 1)
        found = glance_at(document, some, poses, prober, formulas, options.detail, first)
        carry_on(found.values(), options.tolerance, prober, rest)
        return [concluded(key, measurement) for key, measurement in found.items()]

    def is_held(shader: ShaderGraph) -> bool:
        return "ANIMATED" in ignored | ignored_on(shader.material.properties)

    playback = Playback(document, prober.timeline, engine.play) if engine.plays_pointers else None
    still, animations = split_by_time(surfaces, prober, playback, load, is_held)
    worst = {one.result.name: one for one in check(still, progress)}
    _add_worst_frames(worst, suspect_frames(animations, poses[0], prober), check)
    checked = [*worst.values()]
    checked += (concluded(prober.shader(n), Measurement()) for n in absent if n not in worst)
    checked = [one for one in checked if options.asks_for(one.result.name)]
    checked.sort(key=lambda c: c.result.rank)
    return CheckedFile(document, prober, checked, settled(findings, ignored), unapplied)


def _add_worst_frames(
    worst: dict[str, CheckedMaterial],
    waiting: list[list[list[Surface]]],
    check: Callable[[list[Surface]], list[CheckedMaterial]],
) -> None:
    """All materials take their first frame together, then their second, until they have failed."""
    while waiting:
        for one in check([surface for frames in waiting for surface in frames[0]]):
            known = worst.get(one.result.name, one)
            worst[one.result.name] = min(known, one, key=lambda checked: checked.result.rank)
        failed = {one.shader for one in worst.values() if one.result.verdict == "fail"}
        waiting = [rest for now, *rest in waiting if rest and not failed.issuperset(now[0].shaders)]


def _delivered(
    document: Document, prober: "Prober", export_options: Mapping[str, Any], options: VerifyOptions
) -> tuple[Match, UnappliedModifiers, list[Pose]]:
    """Only the file can tell whether its modifiers were applied, once its objects are known."""
    inventory = prober.inventory
    has_modifiers = any(obj.shown_modifiers for obj in inventory.objects.values())
    applied = {**export_options, "export_apply": True} if has_modifiers else export_options
    poses = poses_for(applied, inventory.frame)
    matched = match(document, poses, prober, export_options, is_delivered=True)
    placed = cache(lambda: matched.as_exported(posed_instances(document, poses[0])))
    effects = prober.modifier_effects
    unapplied = find_unapplied(
        document, placed, inventory, effects, None, options.objects, matched.modified
    )
    if unapplied.effects and not unapplied.are_in_file:
        poses = poses_for({**export_options, "export_apply": False}, inventory.frame)
        matched = match(document, poses, prober, export_options, is_delivered=True)
    return matched, unapplied, poses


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
