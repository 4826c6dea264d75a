"""Verify and Fix."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..api.reports import ReportFiles
from ..blendfile import source_files
from ..errors import BrdfError
from ..repair.options import FixOptions
from ..repair.result import FixResult
from ..report.claims import headline
from ..session import commands, materials, results, settings
from ..session.properties import given, with_options
from ..session.tasks import Task
from ..ui.text import sentence
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, Report
from ..worker import blender_version
from .job import JobOperator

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
        self._report_files().check(source_files())
        options = settings.of(context.scene).verify_options(**given(self.properties, VerifyOptions))
        options = replace(options, pictures=bool(self.html_path) or not bpy.app.background)
        if self.material or self.scope == "MATERIAL":
            names = materials.names_for(chosen_material(context, self.material))
            options = replace(options, materials=names)
        elif self.scope == "SELECTION":
            options = replace(options, objects=selected_names(context))
        self._options = options
        return options

    def publish(self, file: FileResult, fix: FixResult | None = None) -> None:
        """Writes the reports that were asked for, and sums up in the status bar."""
        report = report_of_open_file(replace(file, scope=self._options.scope), self._options)
        self._report_files().write(report, fix)
        parts = [headline(report.files, report.target, fix), results.tally(file.materials)]
        parts += [sentence(one.message) for one in file.findings if one.severity == "error"][:1]
        message = ". ".join(parts)
        self.report({"INFO" if file.verdicts == {"pass"} else "WARNING"}, message)

    def _report_files(self) -> ReportFiles:
        paths = {"json": self.json_path, "html": self.html_path, "junit": self.junit_path}
        return ReportFiles(**{form: absolute(path) for form, path in paths.items() if path})


class GLTF_BRDF_OT_verify(_Check):
    """Measure whether each material will look the same in glTF, and find out why not"""

    bl_idname = "gltf_brdf.verify"
    bl_label = "Verify"

    def start(self, context: Any) -> Task:
        return commands.verify(self.prepare(context))

    def finish(self, context: Any, result: FileResult) -> None:
        self.publish(result)


@with_options(FixOptions, "size", *settings.FIX_SETTINGS, flags=_THIS_RUN_ONLY)
class GLTF_BRDF_OT_fix(_Check):
    """Repair what fails, so that it exports faithfully. The original material stays in the file"""

    bl_idname = "gltf_brdf.fix"
    bl_label = "Fix"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Task:
        own = {name: value for name, value in given(self.properties, FixOptions).items() if value}
        return commands.fix(self.prepare(context), settings.of(context.scene).fix_options(**own))

    def finish(self, context: Any, result: FixResult) -> None:
        self.publish(result.check, result)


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
        material = materials.active()
        problem = "there is no active material: click an object that has one"
    if not material:
        raise BrdfError(problem)
    return material


def report_of_open_file(file: FileResult, options: VerifyOptions) -> Report:
    file = replace(file, path=bpy.data.filepath or "untitled.blend")
    return Report(blender_version(), options.formulas, options.tolerance, (file,), options.target)


def absolute(path: str) -> Path:
    """A path as Blender's fields hold it, where "//" is the open file's folder."""
    return Path(bpy.path.abspath(path)).expanduser().absolute()


classes = (GLTF_BRDF_OT_verify, GLTF_BRDF_OT_fix)
