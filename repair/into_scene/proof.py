"""Measures whether additions do in the scene what their plan did in the file."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import bpy

from ...blendfile import open_blend
from ...gltf.document import Document, load
from ...probe.prober import Prober
from ...probe.snapshot.scene import shown_modifiers
from ...verify.check import check_export
from ...verify.options import VerifyOptions
from ...verify.result import FileResult, MaterialResult
from ..stock import export_open_file
from .additions import Additions
from .applying import apply_at_once
from .marks import by_name
from .shapes import choosy_objects, reshaping, shapes


def keeping_shapes(additions: Additions, path: Path) -> tuple[Additions, dict[str, str]]:
    """Leaves out the repairs that would change what a modifier makes, as by Material Selection.

    Also gives the reason for each such material.
    """
    left_out: dict[str, str] = {}
    while additions.assignments and choosy_objects():
        open_blend(path)
        before = shapes()
        apply_at_once(additions)
        blamed = dict(reshaping(before, shapes()))
        dropped = {one.material.original for one in additions.assignments} & blamed.keys()
        if not dropped:
            break
        left_out |= {m: f'a modifier of "{blamed[m]}" tells it from a copy' for m in dropped}
        kept = (one for one in additions.assignments if one.material.original not in dropped)
        additions = replace(additions, assignments=tuple(kept))
    return additions, left_out


def prove(
    path: Path,
    additions: Additions,
    planned: FileResult,
    options: VerifyOptions,
    scratch: Path,
    reopen_unrepaired: Callable[[], None],
) -> dict[str, MaterialResult]:
    """The results of the originals whose repairs do in the file at `path` what was planned.

    The artist sees modifiers even if the export lacks them. So a bake that was made without them
    must also be right with them.
    """
    open_blend(path)
    objects = by_name(bpy.data.objects)
    modified = [one for one in additions.assignments if shown_modifiers(objects[one.object])]
    proved = _borne_out(additions, planned, options, scratch, reopen_unrepaired)
    if modified and not options.export_options.get("export_apply"):
        open_blend(path)
        applied = replace(
            options,
            export_options={**options.export_options, "export_apply": True},
            objects=tuple({one.object for one in modified}),
        )
        alike = _borne_out(additions, planned, applied, scratch, reopen_unrepaired)
        unlike = {one.material.original for one in modified} - alike.keys()
        proved = {name: result for name, result in proved.items() if name not in unlike}
    return proved


def _borne_out(
    additions: Additions,
    planned: FileResult,
    options: VerifyOptions,
    scratch: Path,
    reopen_unrepaired: Callable[[], None],
) -> dict[str, MaterialResult]:
    """Applies the additions to the open file, and has the stock exporter export it.

    That export is measured against the originals, which shows that it is right, and against the
    copies, which shows that they look in Blender as the originals did. Returns the first result,
    for the originals that bear both out.
    """
    originals = apply_at_once(additions)
    options = replace(options, pictures=False)
    stock = export_open_file(options, scratch, may_apply=False)

    of_copies = replace(options, materials=tuple(originals))
    copies = defaultdict(list)
    for checked in check_export(stock.document, stock.prober, stock.options, of_copies).materials:
        copies[originals[checked.result.name]].append(checked.result)

    reopen_unrepaired()
    of_originals = replace(options, materials=tuple(copies))
    check = check_export(_renamed(stock.document, originals), Prober(), stock.options, of_originals)
    results = (checked.result for checked in check.materials)
    goals = {material.name: material for material in planned.materials}
    return {
        result.name: result
        for result in results
        if _bears_out(result, copies[result.name], goals[result.name], options.tolerance)
    }


def _renamed(document: Document, originals: Mapping[str, str]) -> Document:
    """The same file, in which each copy has the name of its original."""
    renamed, materials = load(document.path), by_name(bpy.data.materials)
    for material in renamed.json.get("materials", ()):
        if material["name"] in originals:
            material["name"] = materials[originals[material["name"]]].name
    return renamed


def _bears_out(
    result: MaterialResult, copies: list[MaterialResult], planned: MaterialResult, tolerance: float
) -> bool:
    if planned.verdict != "fail":
        is_sound = all(one.verdict in (planned.verdict, "pass") for one in (result, *copies))
        return is_sound and not _left_undone(result, planned)
    # What cannot be repaired must still show in the copy, which is then as far from the export.
    loss, own = result.export_loss or 0, max(copy.export_loss or 0 for copy in copies)
    return loss <= 1.05 * (planned.export_loss or 0) + 0.3 and abs(loss - own) <= tolerance


def _left_undone(result: MaterialResult, planned: MaterialResult) -> set[str]:
    """The warnings that are no matter of loss, and that the plan was rid of."""
    found = {
        f.code for f in result.findings if f.severity == "warning" and f.fixable and not f.loss
    }
    return found - {finding.code for finding in planned.findings}
