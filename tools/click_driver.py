"""A mouse and keyboard for a Blender started with --enable-event-simulate.

A step is a generator that yields the seconds that Blender's event loop gets before it goes on.
"""

import os
import shutil
import subprocess
import time
import traceback
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import bpy

Step = Generator[float, None, Any]

_ROW = 18
"""A little less than a button's height, so that a sweep misses none."""


def main_window() -> Any:
    return bpy.context.window_manager.windows[0]


def region_of(window: Any, area_type: str, region_type: str) -> tuple[Any, Any]:
    areas = (area for area in window.screen.areas if area.type == area_type)
    area = max(areas, key=lambda area: area.width * area.height)
    return area, next(region for region in area.regions if region.type == region_type)


def move(window: Any, x: int, y: int) -> Step:
    for nudge in (1, 0):  # The first move only makes the region active.
        window.event_simulate("MOUSEMOVE", "NOTHING", x=x + nudge, y=y)
    yield 0.01
    yield 0.01


def press(window: Any, key: str, x: int, y: int, **modifiers: bool) -> Step:
    yield from move(window, x, y)
    for value in ("PRESS", "RELEASE"):
        window.event_simulate(key, value, x=x, y=y, **modifiers)
    yield 0.01
    yield 0.01


def hovered(window: Any, area: Any, region: Any) -> str:
    """The Python command of the button under the mouse, or the name of its property."""
    with bpy.context.temp_override(window=window, area=area, region=region):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
        return bpy.context.property[1] if bpy.context.property else ""


def find(window: Any, area: Any, region: Any, text: str, across: float) -> Step:
    """The place of the first button whose command holds `text`. Blender cannot be asked for it."""
    x = region.x + int(region.width * across)
    for y in range(region.y + region.height - _ROW, region.y, -_ROW):
        yield from move(window, x, y)
        if text in hovered(window, area, region):
            return x, y
    raise LookupError(f"no button for {text}")


def until(condition: Callable[[], Any], seconds: float = 300) -> Step:
    """Waits for `condition`, and returns the longest time for which the window did not respond."""
    start = last = time.monotonic()
    stall = 0.0
    while not condition():
        assert last - start < seconds, "timed out"
        yield 0.01
        stall, last = max(stall, time.monotonic() - last), time.monotonic()
    return stall


def screenshot(name: str) -> Step:
    """Blender's own screenshots are black under software OpenGL, so scrot is preferred."""
    yield 1.0
    path = str(Path(f"{name}.png").absolute())
    if shutil.which("scrot"):
        subprocess.run(["scrot", "--overwrite", path], check=True)
    else:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[-1]):
            bpy.ops.screen.screenshot(filepath=path)


def run(steps: Step) -> None:
    """Plays the steps, and ends Blender with status 0 only if all of them pass."""

    def tick() -> float | None:
        try:
            return next(steps)
        except StopIteration:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            for _ in screenshot("failure"):
                pass
            os._exit(1)

    bpy.app.timers.register(tick, first_interval=2, persistent=True)
