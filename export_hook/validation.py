"""Has the file that each glTF export writes checked, as the scene's export mode says."""

from dataclasses import replace
from typing import Any

import bpy

from ..errors import BrdfError
from ..operators import export as window
from ..repair.into_scene.marks import marked_materials
from ..session import commands, foreground, settings, watch
from ..session.snapshot import Snapshot
from ..session.tasks import Run
from . import caller, neighbours
from .modes import Export
from .stage import StagedExport, as_opened

_unfinished: list[StagedExport] = []


def _clear_away() -> None:
    """No hook is told of an export that fails. A window finds out at once, and a script later."""
    while _unfinished:
        _unfinished.pop().close()


class Validation:
    """The exporter makes one for each export, before it has touched the scene or any file."""

    def __init__(self) -> None:
        self._export: Export | None = None
        _clear_away()
        chosen = settings.of(bpy.context.scene)
        if chosen.export_mode == "OFF" or not any(one.users for one in bpy.data.materials):
            return
        if caller.operator().export_materials != "EXPORT":  # They are left out on purpose.
            return
        self._frame = bpy.context.scene.frame_current
        target = as_opened(caller.operator().filepath)
        try:
            stage = (
                StagedExport(target) if chosen.export_mode != "WARN" or marked_materials() else None
            )
        except BrdfError as error:  # Nor could the exporter write there.
            raise BrdfError(f"glTF BRDF wrote no file: {error}") from error
        checking = chosen.verify_options(export_options=caller.arguments())
        checking = replace(checking, just_exported=True)
        commands.warm_up_for_a_first_check()
        self._export = Export(chosen.export_mode, target, checking, stage)
        if stage:
            _unfinished.append(stage)
            bpy.app.timers.register(_clear_away)

    def pre_export_hook(self, export_settings: dict[str, Any]) -> None:
        if self._export and self._export.stage:
            neighbours.divert_between_hooks(export_settings, self._export.stage, first=self)

    def post_export_hook(self, export_settings: dict[str, Any]) -> None:
        export, self._export = self._export, None
        _unfinished.clear()
        if not export:
            return
        if export.stage:
            export.stage.undivert(export_settings)
        export.target = as_opened(export_settings["gltf_filepath"])  # A hook may have changed it.
        written = export.stage.model if export.stage else export.target
        export.options = replace(export.options, against=written)
        try:
            if export.stage:
                export.stage.reach_real_files()
            is_awaited = neighbours.await_the_file(export_settings)
            self._conclude(export, caller.operator(), is_awaited)
        except BrdfError as error:
            rest = ". An Export All stops here" if caller.operator().collection else ""
            caller.cancel(f"{error}{rest}")
        except Exception as error:  # The exporter would only log it, and claim to have finished.
            if export.stage:
                caller.cancel(f"glTF BRDF did not write {export.target.name}: {error!r}")
            raise

    def _conclude(self, export: Export, operator: Any, is_awaited: bool) -> None:
        if bpy.context.scene.frame_current != self._frame:  # Sampling animations has moved it.
            bpy.context.scene.frame_set(self._frame)
        # Blender says at once that a collection was exported, so that has to be true by then.
        cannot_wait = export.stage and (
            is_awaited or foreground.run or not operator.options.is_invoke
        )
        if caller.is_a_script() or cannot_wait:
            run = Run(export.conclude())
            for level, message in run.finish():
                operator.report({level}, message)
            for message in run.warnings:
                operator.report({"WARNING"}, f"glTF BRDF: {message}")
        else:
            watch.exact_state({})
            window.follow(window.Pending(export.conclude(Snapshot.now()), bool(export.stage)))
