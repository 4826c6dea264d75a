"""Sees an export through in a window, once the exporter itself has returned."""

from collections import deque
from typing import Any, NamedTuple

import bpy

from ..session import foreground, watch
from ..session.tasks import Step, Task
from .job import JobOperator

_RETRY_SECONDS = 0.1

Messages = list[tuple[str, str]]
"""Each with its level, as `Operator.report` takes them."""


class Pending(NamedTuple):
    task: Task[Messages]
    is_exclusive: bool


_waiting: deque[Pending] = deque()


class GLTF_BRDF_OT_check_export(JobOperator):
    """Check the materials of the glTF export that has just been made"""

    bl_idname = "gltf_brdf.check_export"
    bl_label = "Checking the export"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(_waiting) and super().poll(context)

    def start(self, context: Any) -> Task:
        task, self.is_exclusive = _waiting.popleft()
        if self.is_exclusive:
            self.on_escape = "The export was cancelled, and no file was written"
        return _after_a_pause(task)

    def finish(self, context: Any, result: Messages) -> None:
        for level, message in result:
            self.report({level}, message)


def _after_a_pause(task: Task[Messages]) -> Task[Messages]:
    """Reports reach the window only once the operator is modal, since a timer has called it."""
    yield Step(0.0, "Starting", is_waiting=True)
    return (yield from task)


def follow(export: Pending) -> None:
    _waiting.append(export)
    if not bpy.app.timers.is_registered(_start_next):
        bpy.app.timers.register(_start_next)


def _start_next() -> float | None:
    if _waiting and not foreground.run:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.gltf_brdf.check_export("INVOKE_DEFAULT")
    return _RETRY_SECONDS if _waiting else None


def _drop_all() -> None:
    _waiting.clear()
    if bpy.app.timers.is_registered(_start_next):
        bpy.app.timers.unregister(_start_next)


watch.on_load.append(_drop_all)
classes = (GLTF_BRDF_OT_check_export,)
