"""The steps of click_through.py. It runs inside Blender, with the demo scene open."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import bpy
from bl_ext.user_default.gltf_brdf.session import foreground, live, results
from bl_ext.user_default.gltf_brdf.ui import bake_overlay

sys.path.append(str(Path(__file__).parent))
import click_driver as driver
from click_driver import Step, main_window, screenshot, until
from click_sidebar import RIGHT, click, close_editor, failing, find, finish, rest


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
    yield from until(lambda: foreground.run.step.share > 0)
    yield from screenshot("08-running")
    start = time.monotonic()
    yield from driver.press(main_window(), "ESC", 400, 500)
    yield from until(lambda: not foreground.run)
    print(f"Esc: {time.monotonic() - start:.2f} s", flush=True)
    assert failing() == before

    yield from click("gltf_brdf.fix")
    yield from click("gltf_brdf.cancel")
    assert not foreground.run
    assert failing() == before


def work_meanwhile() -> Step:
    """Deletes an object and undoes that during a Fix, and then restores the material."""
    key = results.active_key()
    yield from click("gltf_brdf.fix")
    count = len(bpy.data.objects)
    yield from driver.press(main_window(), "DEL", 400, 500)
    assert foreground.run
    assert len(bpy.data.objects) < count
    yield from driver.press(main_window(), "Z", 400, 500, ctrl=True)
    yield from until(lambda: not foreground.run)
    yield from rest()
    assert results.entries[key].repaired
    yield from click("gltf_brdf.restore", RIGHT)
    yield from until(lambda: key in failing(), seconds=10)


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


def follow_live() -> Step:
    """Turns a passing material's colour into a pattern and back, three times."""
    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Car Paint"]
    tree, key = obj.active_material.node_tree, obj.active_material.name
    yield from click("live", 0.8)
    yield from until(lambda: results.active_key() == key and not live.is_busy())
    checker = tree.nodes.new("ShaderNodeTexChecker")
    yield 2
    delays = []
    for scale in (3, 5, 7):
        checker.inputs["Scale"].default_value = scale
        link = tree.links.new(checker.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
        start = time.monotonic()
        yield from until(lambda: key in failing(), seconds=60)
        verdict = time.monotonic() - start
        yield from until(lambda: results.active().check.result.pictures, seconds=60)
        delays.append(f"{verdict:.2f} s and {time.monotonic() - start:.2f} s")
        yield from screenshot("10-live")
        tree.links.remove(link)
        yield from until(lambda: not (key in failing() or live.is_busy()), seconds=60)
        yield 1
    print(f"Live shows the new verdict and its pictures after {', '.join(delays)}", flush=True)
    yield from click("live", 0.8)


def go_to_the_worst_frame() -> Step:
    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Rough Gold"]
    roughness = obj.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    usual = roughness.default_value
    for frame, value in ((1, usual), (40, 1.0), (80, usual)):
        roughness.default_value = value
        roughness.keyframe_insert("default_value", frame=frame)
    yield from finish("Verify an animation", (yield from click("gltf_brdf.verify")))
    results.choose(obj.active_material.name)
    yield from click("go_to_frame", 0.5)
    assert bpy.context.scene.frame_current == 40
    yield from screenshot("10-worst-frame")
    bpy.context.scene.frame_set(1)
    obj.active_material.node_tree.animation_data_clear()


def ignore_on_the_file() -> Step:
    """The exporter does not apply modifiers unless it is told to."""
    floor = bpy.data.objects["Floor Tiles"]
    modifier = floor.modifiers.new("Array", "ARRAY")
    yield from finish("Verify after a new modifier", (yield from click("gltf_brdf.verify")))
    assert results.on_file.findings[0].severity == "error"
    yield from screenshot("11-finding-on-the-file")
    yield from click("select_objects(finding=")
    assert bpy.context.view_layer.objects.active == floor
    yield from click("on_file=True", RIGHT)
    assert "error" not in [finding.severity for finding in results.on_file.findings]
    yield from screenshot("12-ignored")
    floor.modifiers.remove(modifier)


def export_in_each_mode() -> Step:
    for mode in ("OFF", "WARN", "BLOCK", "FIX"):
        yield from export(mode)
    assert Path("fix.glb").stat().st_size > Path("warn.glb").stat().st_size
    Path("fix.glb").unlink()
    yield from export("FIX", escape=True)
    assert not list(Path().glob(".gltf-brdf-*"))


def export(mode: str, escape: bool = False) -> Step:
    path = Path(f"{mode.lower()}.glb").absolute()
    with bpy.context.temp_override(window=main_window()):
        bpy.ops.export_scene.gltf("INVOKE_DEFAULT", filepath=str(path))
    yield 3
    dialog = bpy.context.window_manager.windows[-1]
    area, options = driver.region_of(dialog, "FILE_BROWSER", "TOOL_PROPS")
    yield from until(lambda: options.height > 100)
    yield from screenshot("13-dialog")  # It has surely been drawn after that.
    across = (("OFF", "WARN", "BLOCK", "FIX").index(mode) + 0.5) / 4
    place = yield from driver.find(dialog, area, options, "export_mode", across)
    yield from driver.press(dialog, "LEFTMOUSE", *place)
    assert bpy.context.scene.gltf_brdf.export_mode == mode
    yield from screenshot(f"13-dialog-{mode.lower()}")
    _, buttons = driver.region_of(dialog, "FILE_BROWSER", "EXECUTE")
    yield from driver.press(
        dialog, "LEFTMOUSE", buttons.x + buttons.width - 50, buttons.y + buttons.height // 2
    )
    yield from until(lambda: len(bpy.context.window_manager.windows) == 1)
    assert path.exists() == (mode in ("OFF", "WARN"))
    yield from rest()  # Its check starts now.
    if escape:
        yield from screenshot("15-exporting")
        assert foreground.run
        yield from driver.press(main_window(), "ESC", 400, 500)
    yield from until(lambda: not foreground.run)
    yield from rest()
    yield from screenshot(f"14-exported-{mode.lower()}{'-escaped' * escape}")
    yield from driver.press(main_window(), "ESC", 400, 500)
    assert path.exists() == (mode != "BLOCK" and not escape)


def open_another_file_meanwhile() -> Step:
    yield from click("gltf_brdf.fix")
    with bpy.context.temp_override(window=main_window()):
        bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath, load_ui=False)
    yield 1
    assert not (foreground.run or results.entries)


def bake_each() -> Step:
    """A subpanel's header is no button, so it is found by trying below the one before."""
    x, y = yield from find("gltf_brdf.verify")
    y -= 50  # Past the scope and the hint.
    for name in (
        "bake_look",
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
        if name == "bake_surface":  # so that software OpenGL is not kept waiting
            bpy.context.window_manager.operator_properties_last(f"gltf_brdf.{name}").size = 256
        if name == "bake_look":  # It writes a folder, and loads no image.
            last = bpy.context.window_manager.operator_properties_last(f"gltf_brdf.{name}")
            last.light_size, last.samples = 64, 4
            page = Path(bpy.path.abspath(last.output), "index.html")  # a run frees `last`
            written = page.stat().st_mtime
            yield from click(name)
            yield from until(lambda: foreground.run.step.share > 0.1)
            yield from driver.press(main_window(), "ESC", 400, 500)
            yield from until(lambda: not foreground.run, seconds=5)
            assert page.stat().st_mtime == written, "the demo's own page is still there"
            yield from finish(name, (yield from click(name)))
            assert page.stat().st_mtime > written
        elif name.startswith("bake"):
            images = len(bpy.data.images)
            yield from finish(name, (yield from click(name)))
            assert len(bpy.data.images) > images
        if name == "bake_surface":
            yield from click("show_bake")
            yield from until(lambda: bake_overlay.shown)
        yield from screenshot(f"16-{name}")
        yield from driver.press(main_window(), "LEFTMOUSE", x, y)


def apply_many_repairs() -> Step:
    for number in range(200):
        material = bpy.data.materials["Green Marble"].copy()
        bpy.ops.mesh.primitive_plane_add(
            size=0.25, location=(number % 20 * 0.3 - 3, 1, 0.1 + number // 20 * 0.3)
        )
        bpy.context.view_layer.objects.active.data.materials.append(material)
    with bpy.context.temp_override(window=main_window()):
        bpy.ops.gltf_brdf.fix("INVOKE_DEFAULT", size=32)
    yield from until(lambda: not (foreground.run and foreground.run.step.is_waiting), seconds=1800)
    start = time.monotonic()
    stall = yield from until(lambda: not foreground.run)
    seconds, count = (
        time.monotonic() - start,
        sum(e.check.repair is not None for e in results.entries.values()),
    )
    print(f"Applying {count} repairs: {seconds:.2f} s, longest stall {stall:.2f} s", flush=True)
    assert count > 200
    yield from screenshot("17-many")


STEPS = (
    *(verify_and_look, fix_and_undo, cancel, work_meanwhile, edit_and_verify_one, follow_live),
    *(go_to_the_worst_frame, ignore_on_the_file, export_in_each_mode),
    *(open_another_file_meanwhile, bake_each, apply_many_repairs),
)


def steps(chosen: list[str]) -> Step:
    yield from open_sidebar()
    for step in STEPS:
        if step.__name__ in chosen or not chosen:
            yield from step()


bpy.context.preferences.view.show_splash = False
driver.run(steps(sys.argv[sys.argv.index("--") + 1 :]))
