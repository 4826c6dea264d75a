"""The bakes from inside Blender. What their pixels hold is tested with each bake."""

import bpy
import numpy as np
import pytest
from bake_reference import save_image
from shell_scenes import add_good_and_bad

from gltf_brdf.ui import bake_overlay

ops = bpy.ops.gltf_brdf
pytestmark = pytest.mark.usefixtures("addon")


def test_a_bake_replaces_its_own_image_and_never_the_users(tmp_path):
    users = bpy.data.images.new("lut.exr", 2, 2)
    ops.bake_lut(size=8, output=str(tmp_path / "lut.exr"))
    ops.bake_lut(size=16, output=str(tmp_path / "lut.exr"))
    assert [tuple(image.size) for image in bpy.data.images] == [(2, 2), (16, 16)]
    assert users.name == "lut.exr"


def test_surface_takes_the_whole_scene_and_writes_beside_the_file(tmp_path):
    add_good_and_bad()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    ops.bake_surface(light=(0, 1, 1), maps={"specular", "fresnel"}, size=16)
    names = [f"{obj}_{kind}.exr" for obj in ("Bad", "Good") for kind in ("fresnel", "specular")]
    assert sorted(path.name for path in (tmp_path / "bakes").iterdir()) == names
    assert bpy.data.images.keys() == names


def test_an_unsaved_file_gets_packed_images_and_no_stray_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_good_and_bad()
    ops.bake_slice(size=16)
    assert bpy.data.images
    assert all(image.packed_file and image.name.startswith("Bad") for image in bpy.data.images)
    assert not list(tmp_path.iterdir())
    assert not bpy.data.images["Bad_slice.png"].colorspace_settings.is_data
    assert bpy.data.images["Bad_slice_brdf.exr"].colorspace_settings.is_data


def test_a_ktx2_environment_is_shown_as_exr(scene, tmp_path):
    scene.world = bpy.data.worlds.new("World")
    ops.bake_environment(size=8, levels=2, output=str(tmp_path / "sky.ktx2"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sky.ktx2", "sky_lambertian.ktx2"]
    assert bpy.data.images["sky.exr"].packed_file


def test_a_click_takes_the_sidebars_fields_and_a_script_does_not(tmp_path):
    add_good_and_bad()
    fields = bpy.context.window_manager.operator_properties_last("gltf_brdf.bake_surface")
    fields.size, fields.format, fields.maps = 8, "png", {"roughness"}
    ops.bake_surface("INVOKE_DEFAULT", True, output=str(tmp_path))  # with undo, as a button calls
    assert tuple(bpy.data.images["Good_roughness.png"].size) == (8, 8)
    ops.bake_surface(maps={"metallic"}, size=4, output=str(tmp_path))
    assert (tmp_path / "Good_metallic.exr").exists()


def test_a_bad_size_is_reported(tmp_path):
    with pytest.raises(RuntimeError, match="size must be"):
        ops.bake_lut(size=10**6, output=str(tmp_path / "lut.exr"))
    assert not bpy.data.images


def test_a_bake_is_shown_by_one_click_and_adds_nothing_to_the_file(tmp_path):
    add_good_and_bad()
    assert not ops.show_bake.poll()
    ops.bake_surface(maps={"base_color"}, more_maps={"ior"}, size=16, output=str(tmp_path))
    before = set(bpy.data.user_map())
    ops.show_bake(map="base_color")
    assert (bake_overlay.shown, len(bake_overlay.maps["ior"])) == ("base_color", 2)
    assert set(bpy.data.user_map()) == before
    bpy.data.objects["Good"].location.x += 1
    bpy.context.view_layer.update()
    assert bake_overlay.shown is None
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not ops.show_bake.poll()


def test_an_unlit_model_is_named_after_the_file_and_lit_by_a_panorama_beside_it(tmp_path):
    add_good_and_bad()
    save_image(tmp_path / "sky.hdr", np.ones((4, 8, 3)) / 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    ops.bake_surface(format="glb", environment="//sky.hdr", size=8)
    assert [path.name for path in (tmp_path / "bakes").iterdir()] == ["scene_unlit.glb"]
    assert list(bake_overlay.maps) == ["unlit"]
