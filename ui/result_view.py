"""The list of materials, and the chosen one in full."""

from typing import Any

import bpy

from ..report.claims import caveats, statement
from ..report.wording import number
from ..session import results, settings
from ..verify.result import Pictures
from . import heat_map, previews
from .finding_view import draw_file_findings, draw_material_findings
from .text import inner_width, paragraph

_VERDICT_ICONS = {"fail": "CANCEL", "unchecked": "QUESTION", "pass": "CHECKMARK"}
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
        mark.alert = _icon(entry) == _VERDICT_ICONS["fail"]
        mark.label(icon=_icon(entry))
        row.label(text=item.name, translate=False)
        loss = row.row()
        loss.alignment = "RIGHT"
        loss.label(text="stale" if entry.stale else number(result.export_loss))


def draw_results(context: Any, layout: Any) -> None:
    state = settings.sidebar()
    if results.entries:
        heading = layout.row()
        heading.label(text=results.tally(one.check.result for one in results.entries.values()))
        loss = heading.row()
        loss.alignment = "RIGHT"
        loss.label(text="Loss")
        rows = min(max(len(results.entries), 2), 5)
        layout.template_list(
            "GLTF_BRDF_UL_results", "", state, "rows", state, "active_row", rows=rows
        )
    buttons = layout.row(align=True)
    buttons.operator("gltf_brdf.fix", text="Fix All")
    buttons.operator("gltf_brdf.open_report")
    if results.on_file.findings:
        draw_file_findings(context, layout)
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
        paragraph(context, box, summary(entry))
    if entry.drawn.pictures:
        _draw_pictures(context, box, entry.drawn.pictures)

    buttons = box.column(align=True)
    row = buttons.row(align=True)
    has_repair = entry.repaired or entry.repaired_at_export
    is_mendable = any(one.calls_for_fix for one in result.findings)
    if has_repair or entry.stale or is_mendable:
        row.operator("gltf_brdf.fix", text="Fix Again" if has_repair else "Fix").material = key
    if has_repair:
        row.operator("gltf_brdf.restore").material = key
    row = buttons.row(align=True)
    row.operator("gltf_brdf.select_objects", text="Select")
    if result.frame is not None:
        row.operator("gltf_brdf.go_to_frame", text=f"Frame {result.frame}", icon="TIME")
    if entry.drawn.loss_maps:
        row.prop(settings.sidebar(), "show_heat_map", toggle=True)
        if settings.sidebar().show_heat_map:
            paragraph(context, box, heat_map.LEGEND)
    for step in entry.check.repair.steps if entry.check.repair else ():
        paragraph(context, box, step)
    draw_material_findings(context, layout, key, result.findings)


def summary(entry: results.Entry) -> str:
    result, repair, options = entry.check.result, entry.check.repair, entry.check.options
    if entry.repaired_at_export and result.verdict == "fail" and not (repair and repair.applied):
        loss = number(result.export_loss)
        return f"It is repaired at export, unless the mode is Off. As it is, its loss is {loss}."
    frame = "" if result.frame is None else f" That is at frame {result.frame}, its worst."
    return statement(result, options.tolerance, options.target, repair) + frame


def _draw_pictures(context: Any, layout: Any, pictures: Pictures) -> None:
    row = layout.row(align=True)
    scale = min(inner_width(context) / 2 / _ICON_UNIT, 10)
    for title, icon in zip(("Blender", "glTF"), previews.icons(pictures), strict=True):
        column = row.column(align=True)
        column.template_icon(icon, scale=scale)
        caption = column.row()
        caption.alignment = "CENTER"
        caption.label(text=title)


def _icon(entry: results.Entry) -> Any:
    if entry.stale:
        return "FILE_REFRESH"
    result, repair = entry.check.result, entry.check.repair
    if entry.repaired_at_export and not (result.verdict == "fail" and repair):
        return "EXPORT"
    return "ERROR" if caveats(result) else _VERDICT_ICONS[result.verdict]
