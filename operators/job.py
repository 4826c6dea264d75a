"""The base of the operators whose work is done by a background Blender."""

from typing import Any

import bpy

from ..errors import BrdfError
from ..session import foreground
from ..session.tasks import Run, Task
from ..ui.text import sentence


class JobOperator(bpy.types.Operator):
    """From a click it runs behind the window, until Esc. From a script it finishes first.

    Between `start` and `finish` the user may edit or undo, so keep names, never data.
    """

    is_exclusive = False
    """Whether the user has to leave the scene alone until it has ended."""
    on_escape = ""

    def start(self, context: Any) -> Task:
        raise NotImplementedError

    def finish(self, context: Any, result: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if foreground.run:
            cls.poll_message_set("Wait for the running job, or press Esc to cancel it")
        return not foreground.run

    def execute(self, context: Any) -> Any:
        try:
            self._run: Run = Run(self.start(context))
            self._run.finish()
            return self._conclude(context)
        except BrdfError as error:
            return self._fail(error)

    def invoke(self, context: Any, event: Any) -> Any:
        if bpy.app.background:
            return self.execute(context)
        try:
            self._run = Run(self.start(context))
            if self._run.advance():  # It takes the scene as it is at the click.
                return self._conclude(context)
        except BrdfError as error:
            return self._fail(error)
        foreground.begin(self._run, context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if self._run is not foreground.run:  # The Cancel button has stopped it.
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS" and self._run.step.is_waiting:
            foreground.stop()
            self.report({"INFO"}, self.on_escape or f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        try:
            if event.type == "TIMER" and foreground.advance():
                return self._conclude(context)
        except BrdfError as error:
            return self._fail(error)
        is_editing = not self._run.step.is_waiting  # The user may not do so at the same time.
        is_input = not event.type.startswith("TIMER")
        return {
            "RUNNING_MODAL" if is_input and (self.is_exclusive or is_editing) else "PASS_THROUGH"
        }

    def cancel(self, context: Any) -> None:
        """Blender calls this when the window closes or another file is opened."""
        if self._run is foreground.run:
            foreground.stop()

    def _conclude(self, context: Any) -> Any:
        for message in self._run.warnings:
            self.report({"WARNING"}, message)
        self.finish(context, self._run.result)
        return {"FINISHED"}

    def _fail(self, error: BrdfError) -> Any:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}


class GLTF_BRDF_OT_cancel(bpy.types.Operator):
    """Stop the running job. Esc does the same"""

    bl_idname = "gltf_brdf.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Any) -> Any:
        foreground.stop()
        return {"FINISHED"}


classes = (GLTF_BRDF_OT_cancel,)
