"""A repair leaves alone whatever a KHR_animation_pointer channel drives or needs."""

import bpy
import pytest
from cases import material_of
from scenes import dressed, procedural, save

from gltf_brdf.exporter.run import export
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.options import VerifyOptions

POINTER = {"export_pointer_animation": True, "export_animation_mode": "SCENE"}
PBR = "pbrMetallicRoughness"
SOLID = 1 if bpy.app.version >= (5, 0) else 0.999
"""Where a fade starts. The exporter of 4.5 writes no channel for one that starts at 1."""


def shader():
    """Its base colour is procedural."""
    return dressed(material_of(procedural)).active_material.node_tree.nodes["Principled BSDF"]


def fixed(folder, socket, *values):
    """The stock export's material, the repaired one and the result, once the socket is keyed."""
    for frame, value in zip((1, 5), values, strict=True):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_end = 5
    bpy.context.scene.frame_set(1)
    path = save(folder / "in.blend")
    export(folder / "stock.glb", POINTER)
    options = VerifyOptions(export_options=POINTER)
    result = fix_blend(path, folder / "out.glb", options, FixOptions(size=128))
    stock, out = (load(folder / name).json for name in ("stock.glb", "out.glb"))
    assert out["animations"][0]["channels"] == stock["animations"][0]["channels"]
    return stock["materials"][0], out["materials"][0], result


def test_a_fade_still_blends_beside_a_baked_roughness(scene, tmp_path):
    inputs = shader().inputs
    links, (link,) = inputs[0].id_data.links, inputs["Base Color"].links
    links.new(link.from_socket, inputs["Roughness"])
    links.remove(link)
    stock, out, _ = fixed(tmp_path, inputs["Alpha"], SOLID, 0)
    assert out["alphaMode"] == "BLEND"
    assert out[PBR]["baseColorFactor"] == stock[PBR]["baseColorFactor"]
    assert "metallicRoughnessTexture" in out[PBR]


def test_a_colour_is_not_baked_under_a_factor_that_a_fade_drives(scene, tmp_path):
    stock, out, result = fixed(tmp_path, shader().inputs["Alpha"], SOLID, 0)
    assert out == stock
    assert result.check.materials[0].verdict == "fail"
    assert "the file's animation depends on them: Base Color, Alpha" in result.repairs[0].steps[-1]


@pytest.mark.parametrize(
    ("keyed", "values", "settings"),
    [
        ("Emission Color", ((0, 0, 0, 1), (1, 0.5, 0, 1)), {"Emission Strength": 5}),
        ("Coat Weight", (0, 1), {"Coat Roughness": 0.4}),
        ("Specular IOR Level", (0.2, 0.4), {"IOR": 2}),
    ],
)
def test_an_animated_extension_stays_beside_a_baked_colour(
    keyed, values, settings, scene, tmp_path
):
    inputs = shader().inputs
    for name, value in settings.items():
        inputs[name].default_value = value
    stock, out, _ = fixed(tmp_path, inputs[keyed], *values)
    assert out["extensions"] == stock["extensions"]
    assert "baseColorTexture" in out[PBR]
