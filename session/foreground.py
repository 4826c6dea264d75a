"""The one task that the window is waiting for, and shows the progress of."""

from typing import Any

import bpy

from .settings import redraw
from .tasks import POLL_SECONDS, Run

run: Run | None = None
_timer: Any = None


def begin(new: Run, window: Any) -> None:
    """From now on the window gets timer events, on which to `advance`."""
    global run, _timer
    run, _timer = new, bpy.context.window_manager.event_timer_add(POLL_SECONDS, window=window)
    _show_progress()


def advance() -> bool:
    """Says whether the task has ended."""
    assert run
    before, has_ended = run.step, True
    try:
        has_ended = run.advance()
    finally:
        if has_ended:
            stop()
        elif run.step != before:
            _show_progress()
    return has_ended


def stop() -> None:
    """Ends the task, if there is one, and leaves nothing of it."""
    global run
    ended, run = run, None
    if ended:
        ended.close()
        bpy.context.window_manager.event_timer_remove(_timer)
        _show_progress()


def _show_progress() -> None:
    """In the status bar too, since the sidebar may be closed during an export."""
    text = None
    if run:
        share, doing, can_cancel = run.step
        text = f"glTF BRDF: {doing}, {share:.0%}" + ". Esc cancels" * can_cancel
    if workspace := bpy.context.workspace:
        workspace.status_text_set(text)
    redraw()
