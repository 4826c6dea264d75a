"""The add-on's sidebar, for the steps of click_through.py."""

import time

import bpy
import click_driver as driver
from bl_ext.user_default.gltf_brdf.session import foreground, results
from click_driver import Step, main_window, until

LEFT, RIGHT = 0.3, 0.7


def find(text: str, across: float = LEFT) -> Step:
    """A button in the viewport's sidebar."""
    area, sidebar = driver.region_of(main_window(), "VIEW_3D", "UI")
    return (yield from driver.find(main_window(), area, sidebar, text, across))


def click(text: str, across: float = LEFT) -> Step:
    """Clicks a button in the sidebar, and returns the time of the click."""
    place = yield from find(text, across)
    start = time.monotonic()
    yield from driver.press(main_window(), "LEFTMOUSE", *place)
    return start


def rest() -> Step:
    """Waits for half a second, and returns the longest stall in it."""
    end = time.monotonic() + 0.5
    return (yield from until(lambda: time.monotonic() > end))


def finish(name: str, start: float) -> Step:
    started = time.monotonic() - start
    stall = yield from until(lambda: not foreground.run)
    seconds = time.monotonic() - start
    stall = max(stall, (yield from rest()))  # The previews load now.
    print(
        f"{name}: {seconds:.2f} s, started in {started:.2f} s, longest stall {stall:.2f} s",
        flush=True,
    )


def failing() -> list[str]:
    return sorted(key for key, e in results.entries.items() if e.check.result.verdict == "fail")


def close_editor(kind: str) -> Step:
    area = next(area for area in main_window().screen.areas if area.ui_type == kind)
    with bpy.context.temp_override(window=main_window(), area=area):
        bpy.ops.screen.area_close()
    yield 1
