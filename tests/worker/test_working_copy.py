"""The copy of the open file that a background Blender gets."""

import bpy
import numpy as np
import pytest
from shell_scenes import add_plane, link_base_color, scene_state

from gltf_brdf.blendfile import open_blend
from gltf_brdf.worker import working_copy


def textured_plane(name, **kind):
    image = bpy.data.images.new(name, 4, 4, alpha=True, **kind)
    link_base_color(add_plane(name), "ShaderNodeTexImage").image = image
    return image


@pytest.mark.parametrize("kind", ["generated", "float", "file", "packed", "tiled"])
def test_unsaved_paint_is_carried_over(kind, scene, tmp_path):
    image = textured_plane("Paint", float_buffer=kind == "float", tiled=kind == "tiled")
    if kind in ("file", "packed", "tiled"):
        image.filepath_raw = str(
            tmp_path / ("paint.<UDIM>.png" if kind == "tiled" else "paint.png")
        )
        image.save()
    if kind == "packed":
        image.pack()
    paint = np.arange(64, dtype=np.float32) * 4 / 255
    image.pixels.foreach_set(paint)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    before = scene_state()
    (tmp_path / "scratch").mkdir()

    copy = working_copy.save(tmp_path / "scratch")
    assert scene_state() == before
    open_blend(working_copy.complete(copy))

    assert np.allclose(bpy.data.images["Paint"].pixels, paint, atol=1e-6)
    assert {path: path.read_bytes() for path in files} == files


def test_relative_and_linked_paths_survive(scene, tmp_path):
    project = tmp_path / "deep" / "project"
    project.mkdir(parents=True)
    bpy.data.libraries.write(str(project / "library.blend"), {bpy.data.materials.new("Linked")})
    image = textured_plane("Wood")
    image.filepath_raw = str(project / "wood.png")
    image.save()
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "scene.blend"))
    image.filepath = "//wood.png"
    with bpy.data.libraries.load(str(project / "library.blend"), link=True, relative=True) as (
        _,
        to,
    ):
        to.materials = ["Linked"]
    bpy.context.object.data.materials.append(to.materials[0])
    bpy.data.use_autopack = True
    before = scene_state()

    copy = working_copy.save(tmp_path)
    assert scene_state() == before
    assert bpy.data.use_autopack
    open_blend(working_copy.complete(copy))

    assert tuple(bpy.data.images["Wood"].size) == (4, 4)
    assert not bpy.data.objects["Wood"].data.materials[1].is_missing
