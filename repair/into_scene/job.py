"""Plans a repair of a scene and proves it. It takes over this Blender, so it runs in the worker."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...blendfile import open_blend, save_blend
from ...exporter.pose import exported_pose
from ...exporter.settings import for_checking, options_for, uncompressed
from ...gltf.scene import Instance
from ...progress import Progress, part, silent
from ...verify.options import VerifyOptions
from ..account import account
from ..options import FixOptions
from ..plan.permissions import Permissions
from ..repairing import repair
from ..result import FixResult
from ..stock import export_open_file
from .additions import Additions
from .applying import apply_at_once
from .carry import carry
from .earlier import earlier_repairs
from .migration import migrate
from .proof import keeping_shapes, prove
from .restoring import restore
from .results import as_carried, with_better
from .trace import Trace, trace_objects

_NOT_PROVED = "no copy of it would both look the same in Blender and export so"
_NOT_A_MATERIAL = "it changes how the export is written"
_NEEDS_THE_FILE = "it needs changes to the mesh that only the exported file can take"


def fix_scene_job(
    path: Path, options: VerifyOptions, fix: FixOptions, progress: Progress = silent
) -> tuple[FixResult, Additions]:
    """Each look through Cycles spoils the open file, so every stage opens it anew."""
    progress(0.0, "Opening the file")
    open_blend(path)
    earlier = earlier_repairs(options)
    named = options.materials and tuple(dict.fromkeys(earlier.get(n, n) for n in options.materials))
    settings = uncompressed(for_checking(options_for(bpy.context.scene, options.export_options)))
    options = replace(options, materials=named, export_options=settings, against=None)

    if fix.textures == "ktx2":  # Blender cannot read it. An export in Fix mode encodes it then.
        fix = replace(fix, textures="auto")

    def take_back_earlier() -> None:
        restore(material for material in bpy.data.materials if material.name_full in earlier)

    def reopen_unrepaired() -> None:
        open_blend(path)
        take_back_earlier()

    def superseded(result: FixResult) -> tuple[str, ...]:
        settled = _settled(result)
        return tuple(name for name, original in earlier.items() if original in settled)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        take_back_earlier()
        traces = trace_objects(exported_pose(settings, bpy.context.scene.frame_current).modifiers)
        progress(0.02, "Exporting")
        stock = export_open_file(options, scratch, may_apply=False)
        repaired = repair(stock, options, fix, part(progress, 0.05, 0.7), _permissions(traces))
        result = account(stock, repaired, str(path), options)

        progress(0.75, "Checking the repaired scene")
        reopen_unrepaired()
        assignments, reasons = carry(stock.document, repaired.plan, traces)
        tried, reshaping = keeping_shapes(Additions(tuple(assignments), superseded(result)), path)
        assignments, proved = list(tried.assignments), {}
        reasons |= reshaping
        if assignments:
            is_partial = any(one.material.original in reasons for one in assignments)
            carriers = tuple({one.object for one in assignments})
            scope = replace(options, objects=carriers) if is_partial else options
            proved = prove(path, tried, result.check, scope, scratch, reopen_unrepaired)
        originals = {one.material.original for one in assignments}
        reasons |= dict.fromkeys(originals - proved.keys(), _NOT_PROVED)

        if again := _worth_another_plan(result) - proved.keys():  # as an export will make it
            reopen_unrepaired()
            some = replace(options, materials=tuple(sorted(again)))
            stock = export_open_file(some, scratch, may_apply=False)
            repaired = repair(stock, some, fix, part(progress, 0.85, 1.0))
            result, better = with_better(result, account(stock, repaired, str(path), some))
            reasons |= dict.fromkeys(better, _NEEDS_THE_FILE)

    applied = {one.name for one in result.repairs if one.applied}
    reasons |= dict.fromkeys(applied - proved.keys() - reasons.keys(), _NOT_A_MATERIAL)
    # Objects outside the scope were not looked at, and may still need an earlier mark.
    judged = _settled(result) if options.objects is None else reasons
    return as_carried(result, proved, reasons), Additions(
        tuple(one for one in assignments if one.material.original in proved),
        superseded(result),
        at_export={name: name in reasons for name in judged},
    )


def fix_into_copy(
    path: Path,
    output: Path,
    options: VerifyOptions,
    fix: FixOptions,
    progress: Progress = silent,
) -> FixResult:
    """Saves the repaired scene as another .blend file."""
    result, additions = fix_scene_job(path, options, fix, part(progress, 0, 0.95))
    open_blend(path)
    migrate()
    apply_at_once(additions)
    save_blend(output, relative_remap=True)
    return result


def _worth_another_plan(result: FixResult) -> set[str]:
    """The materials that still fail, although Fix can act on what is wrong with them."""
    failing = {one.name for one in result.check.materials if one.verdict == "fail"}
    return {
        one.name
        for one in (result.before.materials if result.before else ())
        if one.name in failing and any(f.fixable and f.severity == "error" for f in one.findings)
    }


def _settled(result: FixResult) -> set[str]:
    """The materials that pass or have a repair, and so need no earlier one."""
    passing = {one.name for one in result.check.materials if one.verdict == "pass"}
    return passing | {one.name for one in result.repairs if one.applied}


def _permissions(traces: Mapping[str, list[Trace]]) -> Permissions:
    def polygons(instance: Instance, objects: tuple[str, ...]) -> np.ndarray | None:
        own = traces.get(objects[0], []) if len(objects) == 1 else []
        number, count = instance.primitive.address[1], len(instance.primitive.triangles)
        fits = number < len(own) and len(own[number].polygons) == count
        return own[number].polygons if fits else None

    return Permissions(polygons, takes_first_uv_set=False, divides_faces=False)
