"""The small buttons beside a result: Restore, Ignore, Select Objects, Show Node and Open Report."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..errors import BrdfError
from ..repair.originals import original_of, restore
from ..session import materials, results
from ..ui import editors
from ..ui.text import sentence
from ..verify.explain.codes import CODES
from ..verify.result import FileResult, Finding
from .verify import chosen_material, object_mode, report_of_open_file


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
        repaired = [
            material
            for material in bpy.data.materials
            if original_of(material)
            and self.material in ("", material.name_full, materials.key_of(material))
        ]
        if not repaired:
            self.report({"WARNING"}, "There is no repaired material to restore")
            return {"CANCELLED"}
        with object_mode(context):
            restore(repaired)
        results.review(set(results.entries))
        return {"FINISHED"}


class GLTF_BRDF_OT_ignore(bpy.types.Operator):
    bl_idname = "gltf_brdf.ignore"
    bl_label = "Ignore"
    bl_options = {"UNDO"}

    material: StringProperty(name="Material", description="Its name. Empty takes the active one")
    code: StringProperty(name="Code", description="The finding's code, such as NODE_SKIPPED")
    ignore: BoolProperty(name="Ignore", default=True, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.ignore:
            return "Accept this kind of finding on this material. It is saved in the file"
        return "Let this kind of finding fail the material again"

    def execute(self, context: Any) -> Any:
        try:
            if self.code not in CODES:
                raise BrdfError(f"unknown finding code {self.code!r}")
            key = materials.key_of(chosen_material(context, self.material))
            materials.set_ignored(key, self.code, self.ignore)
        except BrdfError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        entry = results.entries.get(key)
        if entry and self.ignore and not entry.stale:  # The outcome is known without measuring.
            result = entry.check.result
            result = replace(result, findings=tuple(map(self._accepted, result.findings)))
            check = replace(entry.check, result=result)
            results.store([check], results.fingerprints({key}), whole_scene=False)
        results.review({key})
        return {"FINISHED"}

    def _accepted(self, finding: Finding) -> Finding:
        return replace(finding, severity="note") if finding.code == self.code else finding


class _OnResult(bpy.types.Operator):
    """Acts on the material that is chosen in the list."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not results.active():
            cls.poll_message_set("Press Verify first")
        return bool(results.active())

    def select_objects(self, context: Any) -> bpy.types.Object | None:
        """Selects the material's objects, and makes the worst active, with that material."""
        key = results.active_key() or ""
        selectable = {
            obj.name_full: obj
            for obj in context.view_layer.objects
            if obj.visible_get() and not obj.hide_select
        }
        names = results.entries[key].check.result.objects
        objects = [selectable[name] for name in names if name in selectable]
        if not objects:
            return None
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for obj in list(context.view_layer.objects.selected):
            obj.select_set(False)
        for obj in objects:
            obj.select_set(True)
        worst = context.view_layer.objects.active = objects[0]
        for index, slot in enumerate(worst.material_slots):
            if slot.material and materials.key_of(slot.material) == key:
                worst.active_material_index = index
        return worst


class GLTF_BRDF_OT_select_objects(_OnResult):
    """Select the objects that use this material"""

    bl_idname = "gltf_brdf.select_objects"
    bl_label = "Select Objects"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> Any:
        if self.select_objects(context):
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
        findings = results.entries[key].check.result.findings
        path = findings[self.finding].node_path if self.finding < len(findings) else ()
        self.select_objects(context)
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
        from ..api.reports import ReportFiles

        checks = [results.entries[row.name].check for row in context.window_manager.gltf_brdf.rows]
        file = FileResult("", materials=tuple(check.result for check in checks))
        page = Path(bpy.app.tempdir, "gltf-brdf-report.html")  # Blender empties it on quitting.
        try:
            ReportFiles(html=page).write(report_of_open_file(file, checks[0].options))
        except BrdfError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        return bpy.ops.wm.url_open(url=page.as_uri())


classes = (
    GLTF_BRDF_OT_restore,
    GLTF_BRDF_OT_ignore,
    GLTF_BRDF_OT_select_objects,
    GLTF_BRDF_OT_show_node,
    GLTF_BRDF_OT_open_report,
)
