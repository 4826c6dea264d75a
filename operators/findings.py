"""The small buttons beside a result: Restore, Ignore, Select Objects, Show Node and Open Report."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..api.arguments import require_choice
from ..api.reports import ReportFiles
from ..errors import BrdfError
from ..session import commands, materials, results
from ..session.listed import as_listed
from ..ui import editors
from ..ui.text import sentence
from ..verify.explain.codes import CODES, listed
from .verify import chosen_material, report_of_open_file


class GLTF_BRDF_OT_restore(bpy.types.Operator):
    """Put the original back in place of the repaired material"""

    bl_idname = "gltf_brdf.restore"
    bl_label = "Restore"
    bl_options = {"UNDO"}

    material: StringProperty(
        name="Material",
        description="The original or repaired material's name. Empty restores all",
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> Any:
        kept = commands.restore(self.material)
        if kept is None:
            self.report({"WARNING"}, "There is no repaired material to restore")
            return {"CANCELLED"}
        if kept:
            self.report({"INFO"}, f"You have edited {listed(kept)}, so that stays in the file")
        return {"FINISHED"}


class GLTF_BRDF_OT_ignore(bpy.types.Operator):
    bl_idname = "gltf_brdf.ignore"
    bl_label = "Ignore"
    bl_options = {"UNDO"}

    material: StringProperty(name="Material", description="Its name. Empty takes the active one")
    code: StringProperty(name="Code", description="The finding's code, such as NODE_SKIPPED")
    ignore: BoolProperty(name="Ignore", default=True, options={"SKIP_SAVE"})

    on_file: BoolProperty(
        name="On File",
        description="For a finding about the export as a whole, which has no material",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        owner = "scene" if properties.on_file else "material"
        if properties.ignore:
            return f"Accept this kind of finding on this {owner}. It is saved in the file"
        return f"Let this kind of finding fail the {owner} again"

    def execute(self, context: Any) -> Any:
        try:
            require_choice("finding code", self.code, sorted(CODES))
            material = None if self.on_file else chosen_material(context, self.material)
            commands.ignore(material and materials.key_of(material), self.code, self.ignore)
        except BrdfError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        if material and results.is_unfinished(materials.key_of(material)):
            bpy.ops.gltf_brdf.verify("INVOKE_DEFAULT", material=material.name_full)
        return {"FINISHED"}


class _OnResult(bpy.types.Operator):
    """Acts on what the sidebar shows."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        has_results = bool(results.active() or results.on_file.findings)
        if not has_results:
            cls.poll_message_set("Press Verify first")
        return has_results

    def select_wearers(self, context: Any) -> bpy.types.Object | None:
        """Selects the material's objects, and makes the worst active, with that material."""
        entry = results.active()
        worst = _select(context, entry.check.result.objects) if entry else None
        for index, slot in enumerate(worst.material_slots if worst else ()):
            if worst and slot.material and materials.key_of(slot.material) == results.active_key():
                worst.active_material_index = index
        return worst


def _select(context: Any, names: tuple[str, ...]) -> bpy.types.Object | None:
    """Selects those of the objects that can be, and makes the first active."""
    selectable = {
        obj.name_full: obj
        for obj in context.view_layer.objects
        if obj.visible_get() and not obj.hide_select
    }
    objects = [selectable[name] for name in names if name in selectable]
    if not objects:
        return None
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[0]
    return objects[0]


class GLTF_BRDF_OT_go_to_frame(_OnResult):
    """Go to the frame at which this material differs most"""

    bl_idname = "gltf_brdf.go_to_frame"
    bl_label = "Go to Worst Frame"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> Any:
        entry = results.active()
        if entry is None or entry.check.result.frame is None:
            self.report({"WARNING"}, "The chosen material is not animated")
            return {"CANCELLED"}
        commands.go_to_frame(entry.check.result.frame)
        return {"FINISHED"}


class GLTF_BRDF_OT_select_objects(_OnResult):
    """Select the objects concerned"""

    bl_idname = "gltf_brdf.select_objects"
    bl_label = "Select Objects"
    bl_options = {"UNDO"}

    finding: IntProperty(
        name="Finding",
        description="Its place in the findings on the file. Without it, the chosen material",
        min=0,
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> Any:
        if self.properties.is_property_set("finding"):
            chosen = results.on_file.findings[self.finding : self.finding + 1]
            first = _select(context, chosen[0].objects if chosen else ())
        else:
            first = self.select_wearers(context)
        if first:
            return {"FINISHED"}
        self.report({"WARNING"}, "Its objects are hidden, instanced or in another scene")
        return {"CANCELLED"}


class GLTF_BRDF_OT_show_node(_OnResult):
    """Show the node at fault in the Shader Editor"""

    bl_idname = "gltf_brdf.show_node"
    bl_label = "Show Node"
    bl_options = {"UNDO"}

    finding: IntProperty(name="Finding", description="Its place in the material's findings", min=0)

    def execute(self, context: Any) -> Any:
        key = results.active_key() or ""
        findings = results.entries[key].check.result.findings if key else ()
        path = findings[self.finding].node_path if self.finding < len(findings) else ()
        self.select_wearers(context)
        for material in materials.by_key().get(key, []):
            if editors.show_node(context, material, path):
                return {"FINISHED"}
        self.report({"WARNING"}, "The node is no longer there: press Verify")
        return {"CANCELLED"}


class GLTF_BRDF_OT_open_report(_OnResult):
    """Open the results in the web browser, with pictures of every material"""

    bl_idname = "gltf_brdf.open_report"
    bl_label = "Open Report"

    def execute(self, context: Any) -> Any:
        file, fix, options = as_listed()
        page = Path(bpy.app.tempdir, "gltf-brdf-report.html")  # Blender empties it on quitting.
        try:
            ReportFiles(html=page).write(report_of_open_file(file, options), fix)
        except BrdfError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        return bpy.ops.wm.url_open(url=page.as_uri())


classes = (
    GLTF_BRDF_OT_restore,
    GLTF_BRDF_OT_ignore,
    GLTF_BRDF_OT_go_to_frame,
    GLTF_BRDF_OT_select_objects,
    GLTF_BRDF_OT_show_node,
    GLTF_BRDF_OT_open_report,
)
