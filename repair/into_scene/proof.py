"""Measures whether additions do in the scene what their plan did in the file."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import bpy

from ...gltf.document import Document, load
from ...probe.prober import Prober
from ...verify.check import check_export
from ...verify.options import VerifyOptions
from ...verify.result import FileResult, MaterialResult
from ..stock import export_open_file
from .additions import Additions
from .applying import apply_at_once
from .marks import by_name


def prove(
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
    for checked in check_export(
        stock.document, stock.prober, stock.options, of_copies, is_fresh=True
    ).materials:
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
