"""Files that released versions repaired open, export and restore whole."""

import math
from pathlib import Path

import bpy
import pytest
from shell_scenes import glb_json

import gltf_brdf
from gltf_brdf.nodes import identity
from gltf_brdf.repair.into_scene.restoring import restore

REPAIRED = Path(__file__).parents[1] / "data" / "0.1.0" / "repaired.blend"

OBJECTS = {
    *("Accepted", "Group", "Instance 0", "Instance 1", "Mirrored"),
    *("Plain", "Shared", "Shared.001", "Text", "Tiled UVs"),
}
MATERIALS = {
    *("Ignored", "Needs UVs", "On Mesh", "On Modifier"),
    *("On Text", "Per Instance", "Per Object", "With Group"),
}


@pytest.fixture
def released(scene):
    bpy.ops.wm.open_mainfile(filepath=str(REPAIRED))
    return bpy.data.objects


def test_it_opens_with_its_settings_groups_and_ignored_finding(addon, released):
    settings = bpy.context.scene.gltf_brdf
    assert (settings.export_mode, settings.tolerance) == ("BLOCK", 4)
    assert settings.formulas != "spec"
    assert bpy.data.materials["Ignored"]["gltf_brdf_ignore"] == "PROCEDURAL"
    assert all(identity.group_name(group) == group.name for group in bpy.data.node_groups)


def test_restore_brings_back_its_objects_and_materials(addon, released):
    assert restore(bpy.data.materials) == []
    assert set(bpy.context.scene.objects.keys()) == OBJECTS
    assert set(released.keys()) == OBJECTS | {"Rock"}
    assert set(bpy.data.materials.keys()) == MATERIALS
    assert released["Text"].type == "FONT"
    assert [modifier.type for modifier in released["Mirrored"].modifiers] == ["MIRROR"]
    assert released["Instance 0"].instance_collection.name == "Rocks"
    assert released["Shared"].material_slots[0].link == "DATA"
    assert not bpy.data.images
    assert [mesh.uv_layers.keys() for mesh in bpy.data.meshes] == [["UVMap"]] * 7
    blocks = (*released, *bpy.data.materials, *bpy.data.meshes)
    assert {key for block in blocks for key in block.keys()} == {"gltf_brdf_ignore"}  # noqa: SIM118


def test_an_original_takes_over_its_stand_ins_place_and_visibility(released):
    other = bpy.context.scene.view_layers.new("Other")
    other.update()
    stand_in = released["Mirrored"]
    stand_in.hide_set(True, view_layer=other)
    stand_in.rotation_euler.z, stand_in.scale.x, stand_in["id"] = math.radians(450), -1, 7
    stand_in.name = "Mine"
    restore(bpy.data.materials)
    obj = released["Mine"]
    assert len(obj.modifiers) == 1
    assert (round(math.degrees(obj.rotation_euler.z)), obj.scale.x, obj["id"]) == (450, -1, 7)
    assert (obj.hide_get(view_layer=other), obj.hide_get()) == (True, False)


def move_a_vertex(obj):
    obj.data.vertices[0].co.z += 0.01


@pytest.mark.parametrize(
    ("name", "work"),
    [
        ("Text", move_a_vertex),
        ("Text", lambda obj: obj.keyframe_insert("location")),
        ("Mirrored", lambda obj: obj.modifiers.new("Bevel", "BEVEL")),
        ("Mirrored", lambda obj: setattr(obj.data.uv_layers[0].uv[0], "vector", (5, 5))),
        ("Mirrored", lambda obj: obj.data.flip_normals()),
        ("Text", lambda obj: obj.data.flip_normals()),
        ("Text", lambda obj: setattr(obj.data.uv_layers[0].uv[0], "vector", (5, 5))),
        ("Instance 0 #1", lambda obj: setattr(obj, "location", (9, 9, 9))),
        ("Instance 1 #1", move_a_vertex),
    ],
)
def test_a_stand_in_that_was_worked_on_stays(released, name, work):
    obj = released[name]
    work(obj)
    restore(bpy.data.materials)
    assert bpy.context.scene.objects[name] == obj
    assert obj.active_material.name in MATERIALS
    assert released[f"{name.partition(' #')[0]} (original)"].use_fake_user


def test_a_duplicate_of_a_stand_in_stays(released):
    duplicate = released["Text"].copy()
    bpy.context.scene.collection.objects.link(duplicate)
    restore(bpy.data.materials)
    assert set(bpy.context.scene.objects.keys()) == OBJECTS | {"Text.001"}
    assert (released["Text"].type, duplicate.active_material.name) == ("FONT", "On Text")


VERSIONS = {
    "0.1.0": MATERIALS,
    "0.2.0": {"Ignored", "Needs UVs", "On Mesh", "On Text", "Per Object", "Tile", "With Group"},
}


def exported_extras(folder):
    if hasattr(bpy.context.scene, "gltf_brdf"):
        bpy.context.scene.gltf_brdf.export_mode = "OFF"
    bpy.data.materials["Needs UVs (glTF)"]["price"] = 3
    bpy.ops.export_scene.gltf(filepath=str(folder / "a.glb"), export_extras=True)
    del bpy.data.materials["Needs UVs (glTF)"]["price"]
    return {one["name"]: one.get("extras") for one in glb_json(folder / "a.glb")["materials"]}


@pytest.mark.parametrize("version", VERSIONS)
def test_once_saved_it_exports_custom_properties_without_the_addon(version, addon, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(REPAIRED.parents[1] / version / REPAIRED.name))
    before = bpy.data.materials.keys()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    gltf_brdf.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert bpy.data.materials.keys() == before
    assert exported_extras(tmp_path)["Needs UVs (glTF)"]["price"] == 3

    kept = restore(bpy.data.materials)
    assert set(bpy.data.materials.keys()) - set(kept) == VERSIONS[version]
    assert {slot.name for o in bpy.data.objects for slot in o.material_slots} <= VERSIONS[version]
    # An older Blender than the one that saved a file cannot tell that it has read all of it.
    assert not kept or (version == "0.2.0" and bpy.app.version < (5, 0))


@pytest.mark.parametrize("version", VERSIONS)
def test_it_exports_custom_properties_if_the_addon_came_later(version, scene, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(REPAIRED.parents[1] / version / REPAIRED.name))
    gltf_brdf.register()
    try:
        assert exported_extras(tmp_path)["Needs UVs (glTF)"] == {"price": 3}
    finally:
        gltf_brdf.unregister()
