"""Plans a repair of a scene and proves it. It takes over this Blender, so it runs in the worker."""

import tempfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blendfile import open_blend
from ...errors import BrdfError
from ...exporter.settings import for_checking, options_for, uncompressed
from ...exporter.sources import source_files
from ...gltf.scene import Instance
from ...progress import Progress, part, silent
from ...verify.options import VerifyOptions
from ...verify.result import MaterialResult
from ..account import account
from ..into_file.deliver import refuse_to_overwrite
from ..options import FixOptions
from ..plan.freedom import Freedom
from ..repairing import repair
from ..result import FixResult, MaterialRepair
from ..stock import export_open_file
from .additions import Additions
from .applying import apply_at_once
from .carry import carry
from .marks import is_untouched, original_of
from .proof import prove
from .restoring import restore, wearers_of
from .stand_ins import any_stand_in
from .trace import Trace, trace_objects

_NOT_PROVED = "no copy of it would both look the same in Blender and export so"
_NO_MATERIAL = "it changes how the export is written"


def fix_scene_job(
    path: Path, options: VerifyOptions, fix: FixOptions, progress: Progress = silent
) -> tuple[FixResult, Additions]:
    progress(0.0, "Opening the file")
    open_blend(path)
    earlier = _earlier_repairs(options)
    named = options.materials and tuple(dict.fromkeys(earlier.get(n, n) for n in options.materials))
    plain = uncompressed(for_checking(options_for(bpy.context.scene, options.export_options)))
    options = replace(options, materials=named, export_options=plain, against=None)

    def reopen_unrepaired() -> None:
        open_blend(path)
        restore(material for material in bpy.data.materials if material.name_full in earlier)

    with tempfile.TemporaryDirectory() as scratch:
        restore(material for material in bpy.data.materials if material.name_full in earlier)
        traces = trace_objects(bool(plain.get("export_apply")))
        progress(0.02, "Exporting")
        stock = export_open_file(options, Path(scratch), may_apply=False)
        outcome = repair(stock, options, fix, part(progress, 0.05, 0.7), _freedom(traces))
        result = account(outcome, str(path), options)
        planned = {material.name: material for material in result.check.materials}
        applied = {one.name for one in result.repairs if one.applied}
        settled = applied | {name for name, one in planned.items() if one.verdict == "pass"}
        additions = Additions(superseded=tuple(n for n, own in earlier.items() if own in settled))

        proved: dict[str, MaterialResult] = {}
        reasons: dict[str, str] = {}
        if applied:
            progress(0.75, "Checking the repaired scene")
            reopen_unrepaired()
            assignments, reasons = carry(stock.document, outcome.plan, traces)
            additions = replace(additions, assignments=tuple(assignments))
        if additions.assignments:
            open_blend(path)
            is_partial = any(one.material.original in reasons for one in assignments)
            carriers = tuple({one.object for one in assignments})
            scope = replace(options, objects=carriers) if is_partial else options
            proved = prove(additions, planned, scope, Path(scratch), reopen_unrepaired)

    for one in additions.assignments:
        if one.material.original not in proved:
            reasons[one.material.original] = _NOT_PROVED
    reasons |= dict.fromkeys(applied - proved.keys() - reasons.keys(), _NO_MATERIAL)
    # Objects outside the scope were not looked at, and may still need an earlier mark.
    judged = settled if options.objects is None else reasons
    return _as_carried(result, proved, reasons), replace(
        additions,
        assignments=tuple(a for a in additions.assignments if a.material.original in proved),
        at_export={name: name in reasons for name in judged},
    )


def fix_into_copy(
    path: Path,
    output: Path,
    options: VerifyOptions,
    fix: FixOptions,
    progress: Progress = silent,
    reports: Collection[Path] = (),
) -> FixResult:
    """Saves the repaired scene as another .blend file."""
    open_blend(path)
    refuse_to_overwrite([output, *reports], source_files())
    result, additions = fix_scene_job(path, options, fix, part(progress, 0, 0.95))
    open_blend(path)
    apply_at_once(additions)
    bpy.context.preferences.filepaths.save_version = 0
    try:  # Blender writes beside the target and renames, and makes relative paths right for it.
        output.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(output), copy=True, relative_remap=True)
    except (OSError, RuntimeError) as error:
        raise BrdfError(f"cannot write {output}: {str(error).strip().splitlines()[0]}") from error
    return result


def _earlier_repairs(options: VerifyOptions) -> dict[str, str]:
    """The repairs that are to be made again, with the original of each.

    One that has been edited since is the user's own material, and is taken as it stands.
    """
    found = set(filter(is_untouched, bpy.data.materials))
    untouched = [m for m in bpy.data.materials if m in found and original_of(m) not in found]
    objects: dict[Any, list[Any]] = {material: [] for material in untouched}
    for users in wearers_of(untouched).values():
        for obj in users:
            for slot in obj.material_slots:
                objects.get(slot.material, []).append(obj)

    def is_chosen(material: Any) -> bool:
        names = {material.name_full, original_of(material).name_full}
        if options.materials is not None and names.isdisjoint(options.materials):
            return False
        wearers = {obj.name_full for obj in objects[material]}
        is_within = options.objects is None or (bool(wearers) and wearers <= set(options.objects))
        return is_within and not any_stand_in(objects[material])

    return {m.name_full: original_of(m).name_full for m in untouched if is_chosen(m)}


def _freedom(traces: Mapping[str, list[Trace]]) -> Freedom:
    def polygons(instance: Instance, objects: tuple[str, ...]) -> np.ndarray | None:
        own = traces.get(objects[0], []) if len(objects) == 1 else []
        number, count = instance.primitive.address[1], len(instance.primitive.triangles)
        fits = number < len(own) and len(own[number].polygons) == count
        return own[number].polygons if fits else None

    return Freedom(polygons, takes_first_uv_set=False, divides_faces=False)


def _as_carried(
    result: FixResult, proved: Mapping[str, MaterialResult], reasons: Mapping[str, str]
) -> FixResult:
    """The losses become those of the scene's own export, where that holds the whole repair."""
    losses = {name: one.export_loss for name, one in proved.items() if name not in reasons}

    def told(repair: MaterialRepair) -> MaterialRepair:
        if repair.name not in reasons:
            return replace(repair, loss_after=losses.get(repair.name, repair.loss_after))
        share = "Some objects are" if repair.name in proved else "It is"
        step = f"{share} repaired at export, because {reasons[repair.name]}."
        return replace(repair, steps=(*repair.steps, step), at_export=True)

    materials = tuple(
        replace(one, export_loss=losses.get(one.name, one.export_loss))
        for one in result.check.materials
    )
    check = replace(result.check, materials=materials, sizes=None)
    return replace(result, repairs=tuple(map(told, result.repairs)), check=check)
