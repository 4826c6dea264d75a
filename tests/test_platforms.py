"""Set-ups that artists' and studios' machines have."""

import os
import sys
import tempfile

import bpy
import pytest
from shell_scenes import add_plane, link_base_color, save, verdicts

from gltf_brdf import api, cli
from gltf_brdf.worker import child


def textured_plane(name, path, **kind):
    image = bpy.data.images.new(name, 8, 8, **kind)
    image.pixels = [value for i in range(64) for value in (i / 64, 0.4, 0.2, 1)]
    image.filepath_raw = str(path)
    image.file_format = "JPEG" if path.suffix == ".jpg" else "PNG"
    image.save()
    link_base_color(add_plane(name, 3 * len(bpy.data.objects)), "ShaderNodeTexImage").image = image


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege")
def test_relative_images_are_found_when_the_temporary_folder_is_a_link(
    addon, tmp_path, monkeypatch
):
    """As on macOS, where /var is /private/var."""
    (tmp_path / "private" / "var").mkdir(parents=True)
    (tmp_path / "var").symlink_to(tmp_path / "private" / "var")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "var"))
    textured_plane("Photo", tmp_path / "photo.jpg")
    textured_plane("Tiles", tmp_path / "tiles.<UDIM>.png", tiled=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.file.make_paths_relative()

    bpy.ops.gltf_brdf.verify(json_path="//report.json")

    assert verdicts(tmp_path / "report.json") == {"Photo": "pass", "Tiles": "pass"}


def test_kept_originals_may_lie_on_another_drive(scene, tmp_path, monkeypatch):
    """Between drives there is no relative path, and the exporter asks for one."""
    textured_plane("Photo", tmp_path / "photo.jpg")
    relpath = os.path.relpath

    def within_a_drive(path, start):
        if str(path).startswith(str(tmp_path)) != str(start).startswith(str(tmp_path)):
            raise ValueError("path is on mount 'D:', start on mount 'C:'")
        return relpath(path, start)

    blend = save(tmp_path / "scene.blend")
    monkeypatch.setattr(os.path, "relpath", within_a_drive)
    monkeypatch.setattr(child, "serving", True)
    options = {"export_format": "GLTF_SEPARATE", "export_keep_originals": True}

    (file,) = api.verify(blend, export_options=options).files

    assert (file.error, file.verdicts) == (None, {"pass"})


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("export_apply=maybe", "true or false"),
        ("export_animations=7", "true or false"),
        ("export_image_quality=500", "from 0 to 100"),
        ("export_image_quality=true", "from 0 to 100"),
        ("export_image_format=TIFF", "AUTO"),
        ("export_format=FBX", "GLB"),
        ("collection=Nowhere", "no collection"),
        ("filepath=elsewhere.glb", "no option"),
    ],
)
def test_a_bad_export_option_is_refused(option, cause, scene, tmp_path, monkeypatch, capsys):
    add_plane("Good")
    monkeypatch.setattr(child, "serving", True)
    assert cli.main(["verify", str(save(tmp_path / "a.blend")), "--export-option", option]) == 2
    assert cause in capsys.readouterr().out
