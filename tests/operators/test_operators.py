"""The sidebar's operators, called as a script calls them."""

import time
from pathlib import Path

import animated
import bpy
import numpy as np
import pytest
from shell_scenes import (
    add_good_and_bad,
    add_plane,
    link_base_color,
    save,
    scene_state,
    verdicts,
)

from gltf_brdf import api
from gltf_brdf.probe.cycles.curves import animation_curves
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.repair.result import MaterialRepair
from gltf_brdf.session import live, results
from gltf_brdf.ui import heat_map, result_view, text
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.verify.result import Finding, LossMap, MaterialResult

ops = bpy.ops.gltf_brdf
pytestmark = pytest.mark.usefixtures("addon")


def listed():
    """The sidebar's list, from the top."""
    results.review()
    entries = [(r.name, results.entries[r.name]) for r in bpy.context.window_manager.gltf_brdf.rows]
    return [(name, "stale" if e.stale else e.check.result.verdict) for name, e in entries]


def test_verify_sees_edit_mode_and_changes_nothing(scene, tmp_path):
    import bmesh  # It exists only once bpy is imported.

    add_good_and_bad()
    plane = bpy.context.object
    plane.data.materials.append(bpy.data.materials["Good"].copy())
    scene.frame_set(7)
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(plane.data)
    corners = [mesh.verts.new((x, y, 1)) for x, y in ((0, 0), (1, 0), (0, 1))]
    mesh.faces.new(corners).material_index = 1
    before = scene_state()

    assert ops.verify(json_path=str(tmp_path / "r.json")) == {"FINISHED"}

    assert verdicts(tmp_path / "r.json") == {"Bad": "fail", "Good": "pass", "Good.001": "pass"}
    assert listed()[0] == ("Bad", "fail")
    assert scene_state() == before


def test_scopes_narrow_the_check_and_add_to_the_list():
    add_good_and_bad()
    ops.verify(scope="SELECTION")
    assert listed() == [("Bad", "fail")]
    bpy.context.view_layer.objects.active = bpy.data.objects["Good"]
    ops.verify(scope="MATERIAL")
    assert listed() == [("Bad", "fail"), ("Good", "pass")]
    assert results.active_key() == "Good"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scope": "SELECTION"}, "Select the objects"),
        ({"scope": "MATERIAL"}, "no active material"),
        ({"material": "None"}, "no material named"),
    ],
)
def test_nothing_to_check_is_refused(arguments, cause):
    with pytest.raises(RuntimeError, match=cause):
        ops.verify(**arguments)


def test_fix_and_restore_round_trip(tmp_path):
    add_good_and_bad()
    before = scene_state()
    ops.verify()

    assert ops.fix() == {"FINISHED"}
    assert dict(listed()) == {"Bad": "pass", "Good": "pass"}
    assert results.entries["Bad"].repaired
    assert api.verify(save(tmp_path / "fixed.blend")).exit_status == 0

    assert ops.restore(material="Bad") == {"FINISHED"}
    assert dict(listed()) == {"Bad": "fail", "Good": "pass"}
    assert scene_state() == before


def test_fix_returns_to_edit_mode():
    add_good_and_bad()
    bpy.ops.object.mode_set(mode="EDIT")
    ops.fix(scope="MATERIAL", size=64)
    assert bpy.context.mode == "EDIT_MESH"
    assert [tuple(image.size) for image in bpy.data.images] == [(64, 64)]


def test_the_sidebar_goes_to_the_worst_frame_and_notices_a_changed_key():
    animated.pulse()
    ops.verify()
    ops.go_to_frame()
    assert (bpy.context.scene.frame_current, listed()) == (11, [("Animated", "fail")])
    (curve,) = animation_curves(bpy.data.materials["Animated"].node_tree)
    curve.keyframe_points[3].co.y = 1
    curve.update()
    assert listed() == [("Animated", "stale")]


def test_the_buttons_beside_a_finding(tmp_path, monkeypatch):
    add_good_and_bad()
    bpy.context.view_layer.objects.active = bpy.data.objects["Good"]
    bpy.data.objects["Good"].select_set(True)
    ops.verify()
    findings = results.active().check.result.findings
    index, error = next((i, f) for i, f in enumerate(findings) if f.severity == "error")

    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    ops.open_report()
    page = Path(bpy.app.tempdir, "gltf-brdf-report.html")
    assert opened == [page.as_uri()]
    assert "Gradient" in page.read_text(encoding="utf-8")

    ops.select_objects()
    assert bpy.context.view_layer.objects.selected.keys() == ["Bad"]

    ops.show_node(finding=index)
    nodes = bpy.data.materials["Bad"].node_tree.nodes
    assert [node.name for node in nodes if node.select] == ["Gradient"]

    ops.ignore(material="Bad", code=error.code)
    assert dict(listed())["Bad"] == "pass"
    assert api.verify(save(tmp_path / "ignored.blend")).exit_status == 0
    ops.ignore(material="Bad", code=error.code, ignore=False)
    assert dict(listed())["Bad"] == "fail"

    nodes["Gradient"].gradient_type = "RADIAL"
    assert listed() == [("Bad", "stale"), ("Good", "pass")]
    nodes["Gradient"].gradient_type = "LINEAR"
    assert listed() == [("Bad", "fail"), ("Good", "pass")]

    bpy.ops.wm.read_homefile(use_empty=True)
    assert listed() == []
    assert not ops.open_report.poll()


def test_the_scenes_settings_are_saved_and_an_operators_own_come_first(scene, tmp_path):
    add_good_and_bad()
    chosen = {"target": "godot", "detail": 0.25, "textures": "png", "max_size": 64, "budget": "5MB"}
    for name, value in chosen.items():
        setattr(scene.gltf_brdf, name, value)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "scene.blend")))
    saved = bpy.context.scene.gltf_brdf
    assert saved.fix_options() == FixOptions(max_size=64, textures="png", budget=5_000_000)

    ops.verify(detail=0.5)
    assert (results.active().check.options.target, results.active().check.options.detail) == (
        "godot",
        0.5,
    )
    saved.target = "three"
    assert listed() == [("Bad", "stale"), ("Good", "stale")]


def test_a_finding_on_the_file_can_be_shown_and_ignored(tmp_path):
    add_plane("Good")
    bpy.context.object.modifiers.new("Array", "ARRAY")
    add_plane("Other", x=-3)
    ops.verify()
    finding = results.on_file.findings[0]
    assert finding.severity == "error"

    ops.select_objects(finding=0)
    assert bpy.context.view_layer.objects.selected.keys() == ["Good"]

    ops.ignore(code=finding.code, on_file=True)
    assert listed() == [("Good", "pass"), ("Other", "pass")]
    assert (results.on_file.stale, results.on_file.findings[0].severity) == (False, "note")
    assert api.verify(save(tmp_path / "ignored.blend")).exit_status == 0


def test_live_follows_the_active_material():
    def settle(until=lambda: False):
        """As the window's timer would."""
        bpy.context.view_layer.update()
        time.sleep(0.15)
        while live.tick() and live.is_busy() and not until():
            time.sleep(0.01)

    add_plane("Other", x=3)
    material = add_plane("Active")
    bpy.context.window_manager.gltf_brdf.live = True
    settle()
    assert listed() == [("Active", "pass")]
    before = results.active().check.result.pictures

    link_base_color(material, "ShaderNodeTexChecker")
    settle(until=lambda: listed() == [("Active", "fail")])
    assert results.active().drawn.pictures is before  # The verdict does not wait for new ones.
    settle()
    assert listed() == [("Active", "fail")]
    assert results.active().drawn.pictures.blender != before.blender


def test_the_summary_promises_no_more_than_was_measured():
    def summary(severity, code, repair=None):
        finding = Finding(code, severity, "Surface", (), 9.0, 1.0, "", "")
        result = MaterialResult("M", 9.0 * (severity == "error"), 9.0, 1.0, True, (finding,))
        return result_view.summary(results.Entry(results.Check(result, VerifyOptions(), repair)))

    assert "the same" not in summary("warning", "MODEL_GAP")
    assert "still fails" in summary("error", "BUMP", MaterialRepair("M", True, 20, 9, 0, ()))


def test_unsaved_paint_is_checked_and_further_paint_makes_the_result_stale():
    image = bpy.data.images.new("Mask", 4, 4)
    material = add_plane("Painted")
    texture = link_base_color(material, "ShaderNodeTexImage")
    texture.image = image
    gamma = link_base_color(material, "ShaderNodeGamma")  # Harmless only while the image is black.
    gamma.inputs["Gamma"].default_value = 3
    material.node_tree.links.new(texture.outputs["Color"], gamma.inputs["Color"])
    image.pixels = [0.6, 0.6, 0.6, 1] * 16

    ops.verify()
    assert listed() == [("Painted", "fail")]

    image.pixels[0] = 1
    image.update_tag()
    assert listed() == [("Painted", "stale")]


def test_heat_map_discs_lie_on_the_surface_with_the_worst_on_top():
    points = np.array([[0, 0, 1, 0, 0, 1, 50], [5, 0, 1, 0, 0, 1, 0]], np.float32)
    corners, colours, triangles = heat_map.discs((LossMap("Plane", points.tobytes(), 0.1),), 2.0)

    assert np.allclose(corners[:, 2], 1)
    last = triangles[-1]
    assert np.allclose(np.linalg.norm(corners[last, :2], axis=1), 0.1)
    assert colours[last[0], :3].argmax() == 0  # red
    assert colours[0, :3].argmax() == 2  # blue


def test_text_wraps_between_words_and_inside_long_ones():
    assert list(text.wrap("a bb ccc abcdefgh i", 5, len)) == ["a bb", "ccc", "abcde", "fgh i"]
