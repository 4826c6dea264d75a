"""Exports that Blender has compressed with meshopt, whose rounding grows away from the origin."""

import bpy
import numpy as np
import pytest
from cases import material_of
from gltf_files import File, sphere
from optimiser import as_blender_packs
from scenes import procedural, save

from gltf_brdf.blendfile import open_blend
from gltf_brdf.exporter.run import export
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.edit.editor import Editor
from gltf_brdf.gltf.edit.geometry import with_attributes
from gltf_brdf.gltf.edit.write import files_of
from gltf_brdf.gltf.scene import instances
from gltf_brdf.probe.prober import Prober
from gltf_brdf.verify.check import check_export
from gltf_brdf.verify.options import VerifyOptions

FAR = 20
STEP = 32 / 2**11
"""Twelve bits with a sign, for numbers from 16 to 32."""


@pytest.fixture
def stock(tmp_path):
    file, ball = File(), sphere(24)
    file.show(ball | {"POSITION": ball["POSITION"] + [FAR, 0, 0], "TANGENT": None})
    return load(as_blender_packs(file.save(tmp_path / "plain.glb"), tmp_path / "stock.glb"))


def edited(stock, path, corners, division=None):
    editor = Editor(stock)
    primitive = with_attributes(editor, (0, 0), corners, division=division)
    editor.json["meshes"][0]["primitives"] = [primitive]
    path.write_bytes(files_of(editor, path)[path])
    return load(path)


def test_split_vertices_are_compressed_again_and_none_moves(stock, tmp_path):
    (before,) = instances(stock)
    numbers = np.float32(np.indices(before.primitive.triangles.shape))
    out = edited(stock, tmp_path / "out.glb", {"TEXCOORD_1": numbers})

    (after,) = instances(out)
    triangle, corner = after.primitive.attribute("TEXCOORD_1").astype(int)
    for name in ("POSITION", "NORMAL"):
        expected = before.primitive.attribute(name)[:, before.primitive.triangles[triangle, corner]]
        assert np.array_equal(after.primitive.attribute(name), expected)
    assert after.area == pytest.approx(before.area)
    assert before.grid == after.grid == STEP
    packed, unpacked = (buffer["byteLength"] for buffer in out.json["buffers"])
    assert packed < unpacked / 2


def test_divided_faces_stay_on_the_old_ones(stock, tmp_path):
    (before,) = instances(stock)
    count = len(before.primitive.triangles)
    fan = np.array([np.roll([[1, 0, 1 / 3], [0, 1, 1 / 3], [0, 0, 1 / 3]], i, 0) for i in range(3)])
    weights = np.tile(fan, (count, 1, 1)).swapaxes(0, 1)
    colors = {"COLOR_0": np.ones((3, 3 * count, 3), np.float32)}
    out = edited(stock, tmp_path / "out.glb", colors, (np.arange(count).repeat(3), weights))

    (after,) = instances(out)
    assert after.area == pytest.approx(before.area, rel=1e-3)
    assert after.grid == STEP


def test_a_mesh_far_from_its_origin_is_found(scene, tmp_path):
    bpy.ops.mesh.primitive_uv_sphere_add(location=(FAR, 0, 0))
    bpy.ops.object.transform_apply()
    bpy.context.object.data.materials.append(material_of(procedural))
    export(tmp_path / "plain.glb", {})
    packed = as_blender_packs(tmp_path / "plain.glb", tmp_path / "packed.glb")
    open_blend(save(tmp_path / "in.blend"))
    prober = Prober()
    for options in (VerifyOptions(), VerifyOptions(against=packed)):
        (checked,) = check_export(load(packed), prober, {}, options).materials
        assert checked.result.coverage == 1
