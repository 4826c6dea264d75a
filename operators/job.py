"""The base of the operators whose work is done by a background Blender."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..errors import BrdfError
from ..session.background import Task
from ..session.settings import redraw
from ..ui.text import sentence

_POLL_SECONDS = 0.05


@dataclass
class Running:
    """The one job that the window is waiting for."""

    task: Task
    timer: bpy.types.Timer
    step: str = "Starting"
    share: float = 0.0

    def note_progress(self, share: float, step: str) -> None:
        self.share, self.step = share, step
        redraw()


running: Running | None = None


def stop() -> None:
    """Ends the running job, if there is one, and leaves nothing of it."""
    global running
    job, running = running, None
    if job:
        job.task.close()
        bpy.context.window_manager.event_timer_remove(job.timer)
        redraw()


class JobOperator(bpy.types.Operator):
    """From a click it runs behind the window, until Esc. From a script it finishes first.

    Between `start` and `finish` the user may edit or undo, so keep names, never data.
    """

    def start(self, context: Any) -> Task:
        raise NotImplementedError

    def finish(self, context: Any, result: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if running:
            cls.poll_message_set("Wait for the running job, or press Esc to cancel it")
        return not running

    def execute(self, context: Any) -> Any:
        try:
            with self.start(context) as task:
                self._conclude(context, task)
        except BrdfError as error:
            return self._fail(error)
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> Any:
        global running
        if bpy.app.background:
            return self.execute(context)
        try:
            task = self.start(context)
        except BrdfError as error:
            return self._fail(error)
        timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        self._job = running = Running(task, timer)
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        job = self._job
        if job is not running:  # The Cancel button has stopped it.
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            stop()
            self.report({"INFO"}, f"{self.bl_label} was cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER" or not job.task.poll(job.note_progress):
            return {"PASS_THROUGH"}
        try:
            self._conclude(context, job.task)
        except BrdfError as error:
            return self._fail(error)
        finally:
            stop()
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        """Blender calls this when the window closes or another file is opened."""
        if self._job is running:
            stop()

    def _conclude(self, context: Any, task: Task) -> None:
        self.finish(context, task.wait())
        for message in task.warnings:
            self.report({"WARNING"}, message)

    def _fail(self, error: BrdfError) -> Any:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}


class GLTF_BRDF_OT_cancel(bpy.types.Operator):
    """Stop the running job. Esc does the same"""

    bl_idname = "gltf_brdf.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Any) -> Any:
        stop()
        return {"FINISHED"}


classes = (GLTF_BRDF_OT_cancel,)
