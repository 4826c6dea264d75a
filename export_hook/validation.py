"""Checks each glTF export, and warns, blocks or repairs as the scene's export mode says."""

import inspect
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..api.fix import fix_job
from ..api.verify import verify_job
from ..errors import BrdfError
from ..session import background, results, settings
from ..verify.result import FileResult, MaterialResult, Verdict

_LISTED = 5
_NOT_FOR_THE_WORKER = (
    "filepath",
    "check_existing",
    "filter_glob",
    "ui_tab",
    "will_save_settings",
    "gltf_export_id",
)


class Validation:
    """The exporter makes one for each export, before it has touched the scene or any file."""

    def __init__(self) -> None:
        self._diverted: tempfile.TemporaryDirectory[str] | None = None
        self._refusal: str | None = None
        self._is_replaced = False
        # A worker has the exporter's hooks but no settings, so a check never triggers another.
        if not hasattr(bpy.types.Scene, "gltf_brdf"):
            return
        self._settings = settings.of(bpy.context.scene)
        self._mode = self._settings.export_mode
        if self._mode == "OFF" or not any(material.users for material in bpy.data.materials):
            return
        self._operator = _running_export()
        if self._operator.export_materials != "EXPORT":  # They are left out on purpose.
            return
        arguments = self._operator.as_keywords(ignore=_NOT_FOR_THE_WORKER)
        arguments["export_use_gltfpack"] = False  # Its path is a preference, which workers lack.
        self._options = self._settings.verify_options(export_options=arguments)
        try:
            file = self._verify()
        except BrdfError as error:
            if self._mode == "WARN":
                self._warn(f"The materials could not be checked: {error}")
            else:
                self._refuse(f"the materials could not be checked: {error}")
        else:
            self._judge(file)

    def pre_export_hook(self, export_settings: dict[str, Any]) -> None:
        """An export cannot be cancelled without a traceback, but it can be sent elsewhere."""
        if self._refusal or self._is_replaced:
            self._diverted = tempfile.TemporaryDirectory(prefix="gltf-brdf-")
            folder = Path(self._diverted.name)
            export_settings["gltf_filepath"] = str(folder / Path(self._operator.filepath).name)
            export_settings["gltf_animations"] = False  # Sampling them would move the frame.
            export_settings["gltf_filedirectory"] = f"{folder}/"
            export_settings["gltf_texturedirectory"] = f"{folder}/"

    def post_export_hook(self, export_settings: dict[str, Any]) -> None:
        if self._diverted:
            self._diverted.cleanup()
        if self._refusal:
            self._operator.report({"ERROR"}, self._refusal)

    def _verify(self) -> FileResult:
        states = results.fingerprints()
        with background.on_open_file(verify_job, self._options) as worker:
            file: FileResult = worker.wait()
        if file.error:
            raise BrdfError(file.error)
        checks = [results.Check(material, self._options) for material in file.materials]
        results.store(checks, states, whole_scene=True)
        return file

    def _judge(self, file: FileResult) -> None:
        failing = [material for material in file.materials if material.verdict == "fail"]
        self._warn_about(file, "unchecked", "could not be checked")
        if failing and self._mode == "BLOCK":
            self._refuse(_describe(failing, "would look different"))
        elif failing and self._mode == "FIX":
            self._is_replaced = True
            self._options = replace(self._options, materials=tuple(m.name for m in failing))
            self._export_repaired()  # Now, before the exporter has left the scene on another frame.
        else:
            self._warn_about(file, "fail", "will look different")

    def _export_repaired(self) -> None:
        output = Path(self._operator.filepath).absolute()
        try:
            with background.on_open_file(
                fix_job, output, self._options, self._settings.fix_options()
            ) as worker:
                fixed = worker.wait()
        except BrdfError as error:
            self._refuse(str(error))
            return
        count = sum(repair.applied for repair in fixed.repairs)
        self._operator.report({"INFO"}, f"glTF BRDF: {_materials(count)} repaired in {output.name}")
        self._warn_about(fixed.check, "fail", "will still look different")

    def _warn_about(self, file: FileResult, verdict: Verdict, fate: str) -> None:
        if found := [material for material in file.materials if material.verdict == verdict]:
            self._warn(_describe(found, fate))

    def _warn(self, message: str) -> None:
        self._operator.report({"WARNING"}, f"glTF BRDF: {message}")

    def _refuse(self, reason: str) -> None:
        self._refusal = f"glTF BRDF wrote no file: {reason}"
        if not self._operator.options.is_invoke:  # No dialog: a script wants the exception now.
            raise BrdfError(self._refusal)


def _running_export() -> Any:
    """The export operator that is calling. Its hooks are told neither of it nor its arguments."""
    frame = inspect.currentframe()
    while frame:
        caller = frame.f_locals.get("self")
        if isinstance(caller, bpy.types.Operator):
            return caller
        frame = frame.f_back
    raise BrdfError("validation must be called by the glTF exporter")


def _describe(found: list[MaterialResult], fate: str) -> str:
    names = [_with_inputs(material) for material in found[:_LISTED]]
    more = [f"and {len(found) - _LISTED} more"] if len(found) > _LISTED else []
    return f"{_materials(len(found))} {fate}: {', '.join(names + more)}"


def _with_inputs(material: MaterialResult) -> str:
    inputs = dict.fromkeys(f.input for f in material.findings if f.severity == "error")
    return f"{material.name} ({', '.join(inputs)})" if inputs else material.name


def _materials(count: int) -> str:
    return f"{count} material{'' if count == 1 else 's'}"
