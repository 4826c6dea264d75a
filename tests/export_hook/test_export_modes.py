"""Validation inside Blender's own glTF export."""

import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import animated
import bpy
import pytest
from shell_scenes import add_good_and_bad, add_plane, glb_json, link_base_color, scene_state

import gltf_brdf
from gltf_brdf.repair.into_scene.marks import set_marked
from gltf_brdf.session import results
from gltf_brdf.worker import Worker


@pytest.fixture(autouse=True)
def addon(scene):
    gltf_brdf.register()
    add_good_and_bad()
    scene.frame_set(7)
    yield
    gltf_brdf.unregister()


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.glb"
    path.write_text("the last export")
    return path


def export(mode, path, **options):
    bpy.context.scene.gltf_brdf.export_mode = mode
    before = scene_state()
    try:
        return bpy.ops.export_scene.gltf(filepath=str(path), **options)
    finally:
        assert scene_state() == before


def saved_grid(beside):
    image = bpy.data.images.new("Grid", 16, 16)
    image.generated_type, image.filepath_raw = "COLOR_GRID", str(beside.with_name("grid.png"))
    image.save()
    return image


def test_the_active_view_layer_decides_what_is_selected(model, scene):
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.window.view_layer = scene.view_layers.new("Second")
    bpy.ops.object.select_all(action="SELECT")
    with pytest.raises(RuntimeError, match="did not write model"):
        export("BLOCK", model, use_selection=True)


def test_fix_exports_the_current_frame_and_none_of_its_bookkeeping(model, scene):
    obj = scene.objects[0]
    obj["price"] = 3
    for frame in (0, 7, 20):
        obj.location = (frame, 0, 0)
        obj.keyframe_insert("location", frame=frame)
    scene.frame_set(7)
    export("FIX", model, export_current_frame=True, export_extras=True)
    node = next(node for node in glb_json(model)["nodes"] if node["name"] == obj.name)
    assert (node["translation"][0], node["extras"]) == (7, {"price": 3})
    assert "gltf_brdf" not in str(glb_json(model))


def test_off_checks_nothing(model):
    assert export("OFF", model) == {"FINISHED"}
    assert len(glb_json(model)["materials"]) == 2
    assert not results.entries


def test_warn_is_the_default_and_writes_the_file(model, capfd):
    assert bpy.ops.export_scene.gltf(filepath=str(model)) == {"FINISHED"}
    assert "1 material will look different: Bad (Base Color)" in "".join(capfd.readouterr())
    assert "images" not in glb_json(model)


def test_block_keeps_the_old_file(model):
    with pytest.raises(
        RuntimeError, match=r"glb: 1 material would look different: Bad \(Base Color\)"
    ) as raised:
        export("BLOCK", model)
    assert "could not be checked" not in str(raised.value)
    assert [path.read_text() for path in model.parent.iterdir()] == ["the last export"]


def test_block_checks_only_what_is_exported(model):
    bpy.data.objects["Bad"].select_set(False)
    bpy.data.objects["Good"].select_set(True)
    export("BLOCK", model, use_selection=True)
    assert [material["name"] for material in glb_json(model)["materials"]] == ["Good"]


def test_an_export_that_leaves_materials_out_is_not_blocked(model):
    export("BLOCK", model, export_materials="NONE")
    assert "materials" not in glb_json(model)


def test_fix_exports_the_repair_with_the_exports_own_settings(model):
    assert export("FIX", model, export_copyright="Mine") == {"FINISHED"}
    document = glb_json(model)
    by_name = {material["name"]: material for material in document["materials"]}
    assert "baseColorTexture" in by_name["Bad"]["pbrMetallicRoughness"]
    assert document["asset"]["copyright"] == "Mine"
    assert list(model.parent.iterdir()) == [model]


def test_a_fix_that_cannot_be_written_says_so(model):
    with pytest.raises(RuntimeError, match="wrote no file: cannot write"):
        export("FIX", model / "inside a file.glb")


@pytest.fixture
def other_addon(monkeypatch):
    """One whose export extension paints every material green, once it is told to."""

    class Extension:
        exports, paints, drops_uvs = 0, False, False

        def __init__(self):
            Extension.exports += 1

        def gather_material_hook(self, material, *_):
            material.extras = {"by": "another add-on"}
            if self.paints:
                material.pbr_metallic_roughness.base_color_factor = [0, 1, 0, 1]

        def gather_mesh_hook(self, mesh, *_):
            if self.drops_uvs:
                del mesh.primitives[0].attributes["TEXCOORD_0"]

        def gather_gltf_extensions_hook(self, gltf, settings):
            Path(settings["gltf_filepath"]).with_suffix(".meta").write_text("meta")

    monkeypatch.setitem(sys.modules, "other", SimpleNamespace(glTF2ExportUserExtension=Extension))
    addons = bpy.context.preferences.addons
    addons.new().module = "other"
    yield Extension
    addons.remove(addons["other"])


def test_fix_keeps_the_work_of_other_addons(model, other_addon):
    export("FIX", model)
    assert other_addon.exports == 1
    assert {one["extras"]["by"] for one in glb_json(model)["materials"]} == {"another add-on"}
    assert len(glb_json(model)["images"]) == 1
    assert sorted(path.name for path in model.parent.iterdir()) == ["model.glb", "model.meta"]


def test_another_addons_change_is_seen_beside_an_edit_elsewhere(model, other_addon):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    link_base_color(add_plane("Textured"), "ShaderNodeTexImage").image = saved_grid(model)
    export("BLOCK", model)
    other_addon.drops_uvs = True
    bpy.data.materials["Good"].node_tree.nodes["Principled BSDF"].inputs[2].default_value = 0.7
    with pytest.raises(RuntimeError, match=r"Textured \(Base Color\)"):
        export("BLOCK", model)


def test_the_file_that_is_written_is_the_one_that_is_checked(model, other_addon):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    export("BLOCK", model)
    passed = model.read_bytes()
    other_addon.paints = True
    with pytest.raises(RuntimeError, match=r"Good \(Base Color\)"):
        export("BLOCK", model)
    assert model.read_bytes() == passed


@pytest.mark.parametrize("error", [PermissionError(13, "It is open"), ValueError("It is open")])
def test_an_export_that_cannot_be_moved_into_place_says_so(error, model, monkeypatch):
    def fail(*_):
        raise error

    bpy.data.objects.remove(bpy.data.objects["Bad"])
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(RuntimeError, match=r"did not write model\.glb.*It is open"):
        export("BLOCK", model)
    assert [path.read_text() for path in model.parent.iterdir()] == ["the last export"]


def test_an_unchanged_export_starts_no_job(model, monkeypatch, capfd):
    export("WARN", model)
    capfd.readouterr()
    monkeypatch.delattr(Worker, "submit")
    export("WARN", model.with_name("again.glb"))
    assert "again.glb: 1 material will look different" in "".join(capfd.readouterr())


def test_block_refuses_a_lost_pulse_and_fix_writes_it(model):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    animated.pulse()
    with pytest.raises(RuntimeError, match="Animated"):
        export("BLOCK", model)
    export("FIX", model)
    (clip,) = glb_json(model)["animations"]
    assert "emissiveFactor" in str(clip["channels"])


def test_block_sees_what_animation_pointer_does_to_a_material(model):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    material = bpy.data.materials["Good"]
    link_base_color(material, "ShaderNodeRGB").outputs[0].default_value = (1, 0, 0, 1)
    roughness = material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    for frame in (7, 20):
        roughness.keyframe_insert("default_value", frame=frame)
    options = {"export_pointer_animation": True, "export_animation_mode": "SCENE"}
    export("OFF", model, **options)
    factor = glb_json(model)["materials"][0]["pbrMetallicRoughness"].get("baseColorFactor")

    with nullcontext() if factor == [1, 0, 0, 1] else pytest.raises(RuntimeError, match="Good"):
        export("BLOCK", model, **options)


@pytest.mark.parametrize(
    "options",
    [{"export_texture_dir": "../shared maps"}, {"export_keep_originals": True}],
    ids=["textures elsewhere", "originals kept"],
)
def test_block_delivers_the_files_that_the_exporter_would_have(options, tmp_path):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    image = bpy.data.images.new("Wood", 4, 4)
    image.filepath_raw = str(tmp_path / "é wood.png")
    image.save()
    link_base_color(bpy.data.materials["Good"], "ShaderNodeTexImage").image = image
    written = []
    for mode in ("OFF", "BLOCK"):
        folder = tmp_path / mode
        export(mode, folder / "out" / "a b.gltf", export_format="GLTF_SEPARATE", **options)
        files = [path for path in folder.rglob("*") if path.is_file()]
        written.append({path.relative_to(folder): path.read_bytes() for path in files})
    assert written[0] == written[1]


@pytest.mark.parametrize("mode", ["WARN", "BLOCK"])
def test_what_is_left_to_the_export_is_repaired_in_any_mode(mode, model):
    set_marked([bpy.data.materials["Bad"]], at_export=True)
    export(mode, model)
    assert len(glb_json(model)["images"]) == 1
    assert list(model.parent.iterdir()) == [model]


def test_fix_keeps_to_the_scenes_texture_settings(model, scene):
    scene.gltf_brdf.textures = "webp"
    export("FIX", model)
    assert [image["mimeType"] for image in glb_json(model)["images"]] == ["image/webp"]


def test_a_blocked_collection_is_named_without_a_traceback(scene, tmp_path, capfd):
    scene.gltf_brdf.export_mode = "BLOCK"
    view_layer = bpy.context.view_layer
    for name in ("Good", "Bad"):
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        collection.objects.link(bpy.data.objects[name])
        view_layer.active_layer_collection = view_layer.layer_collection.children[name]
        bpy.ops.collection.exporter_add(name="IO_FH_gltf2")
        collection.exporters[0].export_properties.filepath = str(tmp_path / f"{name}.glb")

    assert bpy.ops.wm.collection_export_all() == {"CANCELLED"}

    printed = "".join(capfd.readouterr())
    assert "did not write Bad.glb: 1 material would look different" in printed
    assert "Traceback" not in printed
    assert "Exported 2" not in printed
    assert [path.name for path in tmp_path.iterdir()] == ["Good.glb"]


def test_block_knows_that_a_modifier_which_only_moves_was_applied(model):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    bpy.data.objects["Good"].modifiers.new("Lift", "DISPLACE").direction = "Z"
    with pytest.raises(RuntimeError, match="Apply Modifiers"):
        export("BLOCK", model)
    assert export("BLOCK", model, export_apply=True) == {"FINISHED"}


def test_fix_adds_no_images_to_an_export_without_any(model):
    export("FIX", model, export_image_format="NONE")
    assert "images" not in glb_json(model)


def test_the_next_export_clears_away_what_a_failed_one_left(model):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    bpy.context.scene.frame_set(0)  # where the exporter leaves it when it fails
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("io_scene_gltf2.io.exp.export.save_gltf", lambda *_: 1 / 0)
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            export("BLOCK", model)
    export("OFF", model)
    assert list(model.parent.iterdir()) == [model]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege")
@pytest.mark.parametrize("mode", ["BLOCK", "FIX"])
def test_an_export_goes_through_a_link_and_keeps_the_files_rights(mode, model):
    if mode == "BLOCK":
        bpy.data.objects.remove(bpy.data.objects["Bad"])
    link = model.with_name("link.glb")
    link.symlink_to(model)
    model.chmod(0o660)
    export(mode, link)
    assert link.is_symlink()
    assert glb_json(model)["materials"]
    assert model.stat().st_mode & 0o777 == 0o660


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege")
@pytest.mark.parametrize(
    "options", [{"export_texture_dir": "../maps"}, {"export_keep_originals": True}]
)
def test_block_writes_into_a_linked_folder_as_the_exporter_does(options, model, tmp_path):
    bpy.data.objects.remove(bpy.data.objects["Bad"])
    link_base_color(bpy.data.materials["Good"], "ShaderNodeTexImage").image = saved_grid(model)
    written = []
    for mode in ("OFF", "BLOCK"):
        folder = tmp_path / mode
        (folder / "far" / "deep").mkdir(parents=True)
        (folder / "link").symlink_to(folder / "far" / "deep")
        export(mode, folder / "link" / "a.gltf", export_format="GLTF_SEPARATE", **options)
        files = [path for path in (folder / "far").rglob("*") if path.is_file()]
        written.append({path.relative_to(folder): path.read_bytes() for path in files})
    assert written[0] == written[1]
