"""Verify and Fix."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..api.reports import ReportFiles
from ..api.verify import verify_job
from ..errors import BrdfError
from ..repair.options import FixOptions
from ..repair.result import FixResult, MaterialRepair
from ..session import background, materials, results, settings
from ..session.background import Task
from ..session.properties import given, with_options
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, Report
from ..worker import blender_version
from .job import JobOperator

if TYPE_CHECKING:
    from ..repair.plan import Plan


_THIS_RUN_ONLY = frozenset({"SKIP_SAVE"})
"""An option that is not given is the scene's."""


def _report_path(form: str) -> Any:
    return StringProperty(
        name=f"{form} Report",
        description=f"Also write the report to this file, as {form}",
        options={"SKIP_SAVE"},
    )


@with_options(VerifyOptions, *settings.CHECK_SETTINGS, flags=_THIS_RUN_ONLY)
class _Check(JobOperator):
    """What Verify and Fix share: which materials to take, and where the report goes."""

    scope: EnumProperty(name="Scope", items=settings.SCOPES, options={"SKIP_SAVE"})
    material: StringProperty(
        name="Material", description="Only the material with this name", options={"SKIP_SAVE"}
    )
    json_path: _report_path("JSON")
    html_path: _report_path("HTML")
    junit_path: _report_path("JUnit")

    def prepare(self, context: Any) -> VerifyOptions:
        self._report_files().check([])
        options = settings.of(context.scene).verify_options(**given(self.properties, VerifyOptions))
        options = replace(options, pictures=bool(self.html_path) or not bpy.app.background)
        if self.material or self.scope == "MATERIAL":
            key = materials.key_of(chosen_material(context, self.material))
            names = tuple(material.name_full for material in materials.by_key()[key])
            options = replace(options, materials=names)
        elif self.scope == "SELECTION":
            options = replace(options, objects=selected_names(context))
        self._options = options
        self._states = results.fingerprints()
        return options

    def publish(self, file: FileResult, repairs: tuple[MaterialRepair, ...] = ()) -> None:
        """Shows the results in the sidebar, and writes the reports that were asked for."""
        options = self._options
        repair_of = {repair.name: repair for repair in repairs}
        checks = [results.Check(m, options, repair_of.get(m.name)) for m in file.materials]
        whole_scene = options.materials is None and options.objects is None
        results.store(checks, self._states, whole_scene=whole_scene)
        self._report_files().write(report_of_open_file(file, options), repairs)

    def _report_files(self) -> ReportFiles:
        paths = {"json": self.json_path, "html": self.html_path, "junit": self.junit_path}
        return ReportFiles(**{form: absolute(path) for form, path in paths.items() if path})


class GLTF_BRDF_OT_verify(_Check):
    """Measure whether each material will look the same in glTF, and find out why not"""

    bl_idname = "gltf_brdf.verify"
    bl_label = "Verify"

    def start(self, context: Any) -> Task:
        return background.on_open_file(verify_job, self.prepare(context))

    def finish(self, context: Any, result: FileResult) -> None:
        self.publish(result)
        if result.error:
            raise BrdfError(result.error)
        verdicts = [material.verdict for material in result.materials]
        self.report({"INFO" if set(verdicts) == {"pass"} else "WARNING"}, results.tally(verdicts))


@with_options(FixOptions, "size", *settings.FIX_SETTINGS, flags=_THIS_RUN_ONLY)
class GLTF_BRDF_OT_fix(_Check):
    """Repair what fails, so that it exports faithfully. The original material stays in the file"""

    bl_idname = "gltf_brdf.fix"
    bl_label = "Fix"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Task:
        from ..repair.blend import plan_blend

        own = given(self.properties, FixOptions)
        fix = settings.of(context.scene).fix_options(**{k: v for k, v in own.items() if v})
        return background.on_open_file(plan_blend, self.prepare(context), fix.size)

    def finish(self, context: Any, result: tuple[FixResult, "Plan"]) -> None:
        from ..repair.apply import apply

        fixed, plan = result
        repaired = {repair.name for repair in fixed.repairs if repair.applied}
        restored = (
            material for material in bpy.data.materials if material.name_full in plan.restores
        )
        keys = repaired | set(map(materials.key_of, restored))
        now = results.fingerprints(keys)
        if changed := sorted(key for key in keys if now.get(key) != self._states.get(key)):
            raise BrdfError(f'"{changed[0]}" changed while it was being fixed: press Fix again')
        with object_mode(context):
            apply(plan)
        self._states |= results.fingerprints(keys)
        self.publish(fixed.check, fixed.repairs)
        verdicts = [material.verdict for material in fixed.check.materials]
        message = f"{len(repaired)} repaired. {results.tally(verdicts)}"
        self.report({"INFO" if set(verdicts) == {"pass"} else "WARNING"}, message)


def selected_names(context: Any) -> tuple[str, ...]:
    if not context.view_layer.objects.selected:
        raise BrdfError("select the objects first")
    return tuple(obj.name_full for obj in context.view_layer.objects.selected)


def chosen_material(context: Any, name: str) -> bpy.types.Material:
    """The material with that name, or the active one if the name is empty."""
    if name:
        material = materials.named(name)
        problem = f'there is no material named "{name}"'
    else:
        active = context.view_layer.objects.active
        material = active and active.active_material
        problem = "there is no active material: click an object that has one"
    if not material:
        raise BrdfError(problem)
    return material


def report_of_open_file(file: FileResult, options: VerifyOptions) -> Report:
    file = replace(file, path=bpy.data.filepath or "untitled.blend")
    return Report(blender_version(), options.formulas, options.tolerance, (file,))


def absolute(path: str) -> Path:
    """A path as Blender's fields hold it, where "//" is the open file's folder."""
    return Path(bpy.path.abspath(path)).expanduser().absolute()


@contextmanager
def object_mode(context: Any) -> Iterator[None]:
    """Other modes keep their own copy of the mesh, and an undo history of that alone."""
    active = context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    if mode == "OBJECT":
        yield
        return
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
        bpy.ops.ed.undo_push(message="Change Materials")
    finally:
        bpy.ops.object.mode_set(mode=mode)


classes = (GLTF_BRDF_OT_verify, GLTF_BRDF_OT_fix)
