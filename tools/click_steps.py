"""The steps of click_through.py. It runs inside Blender, with the demo scene open."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import bpy
from bl_ext.user_default.gltf_brdf.operators import job
from bl_ext.user_default.gltf_brdf.ui import results

sys.path.append(str(Path(__file__).parent))
import click_driver as driver
from click_driver import Step, main_window, screenshot, until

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
    assert job.running, f"{name} did not start"
    started = time.monotonic() - start
    stall = yield from until(lambda: not job.running)
    seconds = time.monotonic() - start
    stall = max(stall, (yield from rest()))  # The previews load now.
    print(
        f"{name}: {seconds:.2f} s, started in {started:.2f} s, longest stall {stall:.2f} s",
        flush=True,
    )


def failing() -> list[str]:
    return sorted(key for key, e in results.entries.items() if e.check.result.verdict == "fail")


def open_sidebar() -> Step:
    area, sidebar = driver.region_of(main_window(), "VIEW_3D", "UI")
    area.spaces.active.show_region_ui = True
    view = area.spaces.active.region_3d
    view.view_rotation = bpy.context.scene.camera.matrix_world.to_quaternion()
    view.view_location, view.view_distance = (0.9, 0, 0.4), 8
    area.spaces.active.overlay.show_extras = False
    yield 2
    sidebar.active_panel_category = "glTF BRDF"  # Refused until the sidebar has been drawn.
    area.tag_redraw()
    yield from screenshot("01-empty")
    area.tag_redraw()
    print(f"Redrawing the viewport alone stalls {(yield from rest()):.2f} s", flush=True)


def close_editor(kind: str) -> Step:
    area = next(area for area in main_window().screen.areas if area.ui_type == kind)
    with bpy.context.temp_override(window=main_window(), area=area):
        bpy.ops.screen.area_close()
    yield 1


def verify_and_look() -> Step:
    yield from finish("Verify", (yield from click("gltf_brdf.verify")))
    assert failing(), "the demo scene has materials that fail"
    yield from screenshot("02-verified")

    yield from click("show_heat_map", RIGHT)
    yield from driver.move(main_window(), 400, 800)  # Or a tooltip covers the legend.
    yield from screenshot("03-heat-map")
    yield from click("show_heat_map", RIGHT)

    yield from click("gltf_brdf.show_node")
    yield from screenshot("04-node")
    area, _ = driver.region_of(main_window(), "NODE_EDITOR", "WINDOW")
    culprits = [finding.node for finding in results.active().check.result.findings]
    assert area.spaces.active.edit_tree.nodes.active.name in culprits
    area.spaces.active.show_region_ui = True
    yield 1
    driver.region_of(main_window(), "NODE_EDITOR", "UI")[1].active_panel_category = "glTF BRDF"
    area.tag_redraw()
    yield from screenshot("05-shader-editor-sidebar")
    yield from close_editor("ShaderNodeTree")


def fix_and_undo() -> Step:
    before, images = failing(), len(bpy.data.images)
    yield from finish("Fix All", (yield from click("gltf_brdf.fix")))
    assert not failing()
    yield from screenshot("06-fixed")
    yield from driver.press(main_window(), "Z", 400, 500, ctrl=True)
    yield from until(lambda: failing() == before, seconds=10)
    assert len(bpy.data.images) == images
    yield from screenshot("07-undone")


def cancel() -> Step:
    before = failing()
    yield from click("gltf_brdf.fix")
    worker = job.running.worker
    yield from until(lambda: job.running.share > 0)
    yield from screenshot("08-running")
    start = time.monotonic()
    yield from driver.press(main_window(), "ESC", 400, 500)
    yield from until(lambda: not job.running)
    print(f"Esc: {time.monotonic() - start:.2f} s", flush=True)
    assert not worker.alive
    assert not worker.scratch.exists()
    assert failing() == before

    yield from click("gltf_brdf.fix")
    yield from click("gltf_brdf.cancel")
    assert not job.running
    assert failing() == before


def work_meanwhile() -> Step:
    """Deletes an object and undoes that during a Fix, and then restores the material."""
    key = results.active_key()
    yield from click("gltf_brdf.fix")
    count = len(bpy.data.objects)
    yield from driver.press(main_window(), "DEL", 400, 500)
    assert job.running
    assert len(bpy.data.objects) < count
    yield from driver.press(main_window(), "Z", 400, 500, ctrl=True)
    yield from until(lambda: not job.running)
    yield from rest()
    assert results.entries[key].repaired
    yield from click("gltf_brdf.restore", RIGHT)
    assert key in failing()


def edit_and_verify_one() -> Step:
    key = results.active_key()
    shader = bpy.data.materials[key].node_tree.nodes["Principled BSDF"]
    shader.inputs["Metallic"].default_value = 0.25
    yield from until(lambda: results.entries[key].stale, seconds=10)
    yield from screenshot("09-stale")
    bpy.ops.ed.undo_push(message="Metallic")
    yield from finish("Verify one material", (yield from click("verify(material=")))
    assert bpy.data.is_dirty, "the working copy must not count as saving the file"
    assert not results.entries[key].stale


def export(mode: str) -> Step:
    path = Path(f"{mode.lower()}.glb").absolute()
    with bpy.context.temp_override(window=main_window()):
        bpy.ops.export_scene.gltf("INVOKE_DEFAULT", filepath=str(path))
    yield 3
    dialog = bpy.context.window_manager.windows[-1]
    area, options = driver.region_of(dialog, "FILE_BROWSER", "TOOL_PROPS")
    across = (("OFF", "WARN", "BLOCK", "FIX").index(mode) + 0.5) / 4
    place = yield from driver.find(dialog, area, options, "export_mode", across)
    yield from driver.press(dialog, "LEFTMOUSE", *place)
    assert bpy.context.scene.gltf_brdf.export_mode == mode
    yield from screenshot(f"10-dialog-{mode.lower()}")
    _, buttons = driver.region_of(dialog, "FILE_BROWSER", "EXECUTE")
    yield from driver.press(
        dialog, "LEFTMOUSE", buttons.x + buttons.width - 50, buttons.y + buttons.height // 2
    )
    yield from until(lambda: len(bpy.context.window_manager.windows) == 1)
    yield from screenshot(f"11-exported-{mode.lower()}")
    yield from driver.press(main_window(), "ESC", 400, 500)
    assert path.exists() == (mode != "BLOCK")


def open_another_file_meanwhile() -> Step:
    yield from click("gltf_brdf.verify")
    worker = job.running.worker
    with bpy.context.temp_override(window=main_window()):
        bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath, load_ui=False)
    yield 1
    assert not (job.running or worker.alive or results.entries)


def bake_each() -> Step:
    """A subpanel's header is no button, so it is found by trying below the one before."""
    x, y = yield from find("gltf_brdf.verify")
    y -= 50  # Past the scope and the hint.
    for name in (
        "bake_surface",
        "bake_slice",
        "bake_lut",
        "bake_environment",
        "convert",
        "formulas",
    ):
        button = None
        while not button:
            y -= 26  # The distance between headers.
            assert y > 0, f"no subpanel holds {name}"
            yield from driver.press(main_window(), "LEFTMOUSE", x, y)
            yield 0.5
            with suppress(LookupError):
                button = yield from find(name, RIGHT)
        if name.startswith("bake"):
            images = len(bpy.data.images)
            yield from finish(name, (yield from click(name)))
            assert len(bpy.data.images) > images
        yield from screenshot(f"12-{name}")
        yield from driver.press(main_window(), "LEFTMOUSE", x, y)


def steps() -> Step:
    yield from open_sidebar()
    yield from verify_and_look()
    yield from fix_and_undo()
    yield from cancel()
    yield from work_meanwhile()
    yield from edit_and_verify_one()
    for mode in ("OFF", "WARN", "BLOCK", "FIX"):
        yield from export(mode)
    assert Path("fix.glb").stat().st_size > Path("warn.glb").stat().st_size
    yield from open_another_file_meanwhile()
    yield from bake_each()


bpy.context.preferences.view.show_splash = False
driver.run(steps())
