"""A repaired scene stays valid glTF with Loose Edges and Loose Points."""

import json

import bpy
import pytest
from cases import material_of
from scene_parts import fix_scene
from scenes import link, procedural
from shell_scenes import glb_json

LOOSE = {"use_mesh_edges": True, "use_mesh_vertices": True}


@pytest.fixture
def wire(scene):
    mesh = bpy.data.meshes.new("Wire")
    points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (2, 2, 2), (3, 3, 3), (4, 4, 4)]
    mesh.from_pydata(points, [(3, 4)], [(0, 1, 2)])
    mesh.materials.append(material_of(procedural))
    return link("Wire", mesh, (0, 0, 0))


def textured_modes(folder):
    """Exports, and gives the kinds of primitive that have a texture. Each must have UVs for it."""
    bpy.ops.export_scene.gltf(filepath=str(folder / "a.glb"), **LOOSE)
    file = glb_json(folder / "a.glb")
    primitives = file["meshes"][0]["primitives"]
    assert len(primitives) == 3
    textured = [p for p in primitives if "Texture" in json.dumps(file["materials"][p["material"]])]
    assert all("TEXCOORD_0" in primitive["attributes"] for primitive in textured)
    return sorted(primitive.get("mode", 4) for primitive in textured)


def test_a_scene_that_is_set_to_export_them_is_repaired_at_export(wire, tmp_path, request):
    bpy.context.scene["glTF2ExportSettings"] = LOOSE
    assert fix_scene(tmp_path).repairs[0].at_export
    assert textured_modes(tmp_path) == []
    request.getfixturevalue("addon")
    assert textured_modes(tmp_path) == [4]


def test_they_get_uvs_if_they_are_turned_on_after_the_repair(wire, addon, tmp_path):
    assert not fix_scene(tmp_path).repairs[0].at_export
    bpy.context.scene.gltf_brdf.export_mode = "OFF"
    assert textured_modes(tmp_path) == [0, 1, 4]
