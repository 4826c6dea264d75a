"""The list of materials, and the chosen one in full."""

from typing import Any

import bpy

from ..session import materials, results, settings
from ..verify.options import ignored_on
from ..verify.result import Finding, Pictures
from . import heat_map, previews
from .text import inner_width, paragraph, sentence

_VERDICT_ICONS = {"fail": "CANCEL", "unchecked": "QUESTION", "pass": "CHECKMARK"}
_SEVERITY_ICONS = {"error": "CANCEL", "warning": "ERROR", "note": "INFO"}
_ICON_UNIT = 20


class GLTF_BRDF_UL_results(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str
    ) -> None:
        entry = results.entries.get(item.name)
        if not entry:
            return
        result = entry.check.result
        row = layout.row()
        row.active = not entry.stale
        mark = row.row()
        mark.alert = result.verdict == "fail" and not entry.stale
        mark.label(icon="FILE_REFRESH" if entry.stale else _VERDICT_ICONS[result.verdict])
        row.label(text=item.name, translate=False)
        loss = row.row()
        loss.alignment = "RIGHT"
        loss.label(text="stale" if entry.stale else _number(result.export_loss))


def draw_results(context: Any, layout: Any) -> None:
    state = settings.sidebar()
    verdicts = [entry.check.result.verdict for entry in results.entries.values()]
    heading = layout.row()
    heading.label(text=results.tally(verdicts))
    loss = heading.row()
    loss.alignment = "RIGHT"
    loss.label(text="Loss")
    rows = min(max(len(verdicts), 2), 5)
    layout.template_list("GLTF_BRDF_UL_results", "", state, "rows", state, "active_row", rows=rows)
    buttons = layout.row(align=True)
    buttons.operator("gltf_brdf.fix", text="Fix All")
    buttons.operator("gltf_brdf.open_report")
    if key := results.active_key():
        _draw_material(context, layout, key, results.entries[key])


def _draw_material(context: Any, layout: Any, key: str, entry: results.Entry) -> None:
    result = entry.check.result
    box = layout.box()
    box.label(text=key, icon="MATERIAL", translate=False)
    if entry.stale:
        paragraph(context, box, "It has changed since it was checked.")
        box.operator("gltf_brdf.verify", text="Verify Again", icon="FILE_REFRESH").material = key
    else:
        paragraph(context, box, _summary(entry.check))
    if result.pictures:
        _draw_pictures(context, box, result.pictures)

    buttons = box.column(align=True)
    row = buttons.row(align=True)
    if entry.repaired or entry.stale or result.verdict == "fail":
        row.operator("gltf_brdf.fix", text="Fix Again" if entry.repaired else "Fix").material = key
    if entry.repaired:
        row.operator("gltf_brdf.restore").material = key
    row = buttons.row(align=True)
    row.operator("gltf_brdf.select_objects", text="Select")
    if result.loss_maps:
        row.prop(settings.sidebar(), "show_heat_map", toggle=True)
        if settings.sidebar().show_heat_map:
            paragraph(context, box, heat_map.LEGEND)
    for step in entry.check.repair.steps if entry.check.repair else ():
        paragraph(context, box, step)

    material = materials.named(key)
    ignored = ignored_on(material) if material else set()
    just_repaired = entry.check.repair and entry.check.repair.applied
    for index, finding in enumerate(result.findings):
        if just_repaired and finding.severity == "warning":
            continue  # A trace of what was repaired, within the tolerance.
        _draw_finding(context, layout.box(), key, index, finding, finding.code in ignored)


def _summary(check: results.Check) -> str:
    result, repair, tolerance = check.result, check.repair, check.options.tolerance
    loss = _number(result.export_loss)
    if result.verdict == "unchecked":
        return f"Only {result.coverage:.0%} of its surface could be checked."
    if repair and repair.applied:
        return f"Repaired: its loss went from {_number(repair.loss_before)} to {loss}."
    if result.verdict == "fail":
        if (result.export_loss or 0) <= tolerance:
            return "It will not export correctly."
        return f"It will look different in glTF. Its loss is {loss}; up to {tolerance:g} passes."
    if (result.export_loss or 0) > tolerance:
        return "It passes because its findings are ignored."
    if any(finding.code == "MODEL_GAP" for finding in result.findings):
        return "It exports as well as it can, but glTF shades it visibly differently."
    return "It will look the same in glTF."


def _draw_pictures(context: Any, layout: Any, pictures: Pictures) -> None:
    row = layout.row(align=True)
    scale = min(inner_width(context) / 2 / _ICON_UNIT, 10)
    for title, icon in zip(("Blender", "glTF"), previews.icons(pictures), strict=True):
        column = row.column(align=True)
        column.template_icon(icon, scale=scale)
        caption = column.row()
        caption.alignment = "CENTER"
        caption.label(text=title)


def _draw_finding(
    context: Any, box: Any, key: str, index: int, finding: Finding, ignored: bool
) -> None:
    title = f"{finding.input} (ignored)" if ignored else finding.input
    box.label(text=title, icon=_SEVERITY_ICONS[finding.severity])
    paragraph(context, box, sentence(finding.message))
    paragraph(context, box, finding.remedy)
    row = box.row(align=True)
    if finding.node_path:
        row.operator("gltf_brdf.show_node").finding = index
    if ignored or finding.severity != "note":
        button = row.operator("gltf_brdf.ignore", text="Stop Ignoring" if ignored else "Ignore")
        button.material, button.code, button.ignore = key, finding.code, not ignored


def _number(loss: float | None) -> str:
    return "–" if loss is None else f"{loss:.1f}"
