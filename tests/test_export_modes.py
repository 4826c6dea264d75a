"""Validation inside Blender's own glTF export."""

import bpy
import pytest
from shell_scenes import add_good_and_bad, glb_json, scene_state

import gltf_brdf
from gltf_brdf.session import results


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


def test_the_active_view_layer_decides_what_is_selected(model, scene):
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.window.view_layer = scene.view_layers.new("Second")
    bpy.ops.object.select_all(action="SELECT")
    with pytest.raises(RuntimeError, match="wrote no file"):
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
        RuntimeError, match=r"file: 1 material would look different: Bad \(Base Color\)"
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


def test_collection_exporters_are_checked_one_by_one(scene, tmp_path):
    scene.gltf_brdf.export_mode = "BLOCK"
    view_layer = bpy.context.view_layer
    for name in ("Good", "Bad"):
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        collection.objects.link(bpy.data.objects[name])
        view_layer.active_layer_collection = view_layer.layer_collection.children[name]
        bpy.ops.collection.exporter_add(name="IO_FH_gltf2")
        collection.exporters[0].export_properties.filepath = str(tmp_path / f"{name}.glb")
        bpy.ops.collection.export_all()
    assert [path.name for path in tmp_path.iterdir()] == ["Good.glb"]
