"""A repaired export keeps all that the stock export has."""

import bpy
import numpy as np
import pytest
from cases import BLUE, RED, material_of
from export_diff import differences, variants_in
from scene_parts import give_variants, without_uvs
from scenes import SCENES, dressed, link, procedural, save

from gltf_brdf.exporter.run import export
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.options import VerifyOptions


def fixed(folder, output="out.glb", **export_options):
    """The stock export and the repaired one, which passes."""
    path = save(folder / "in.blend")
    export(folder / "stock.glb", export_options)
    options = VerifyOptions(export_options=export_options)
    result = fix_blend(path, folder / output, options, FixOptions())
    assert any(repair.applied for repair in result.repairs), result
    assert {material.verdict for material in result.check.materials} == {"pass"}, result
    return load(folder / "stock.glb"), load(folder / output)


def keyed(obj):
    for frame in (1, 5):
        obj.location.z = frame / 10
        obj.keyframe_insert("location", frame=frame)
    return obj


@pytest.mark.parametrize("kind", ["posed_rig", "shape_keys", "gpu_instances"])
def test_only_materials_and_their_attributes_change(scene, tmp_path, kind):
    options = SCENES[kind](material_of(procedural)) or {}
    for mesh in bpy.data.meshes:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    assert differences(*fixed(tmp_path, **options)) == []


def test_tinted_instances_keep_their_empties_extras_morphs_and_animation(scene, tmp_path):
    def tinted(g):
        random = g.node("ObjectInfo").outputs["Random"]
        return g.bsdf(Base_Color=g.ramp(random, (0, RED), (1, BLUE)))

    kit, rock = bpy.data.collections.new("Kit"), dressed(material_of(tinted), "Rock")
    rock.shape_key_add()
    rock.shape_key_add(name="Bulge").data[0].co.z += 1
    rock["mass"] = 3
    for obj in (keyed(rock), link("Socket", None)):
        scene.collection.objects.unlink(obj)
        kit.objects.link(obj)
    for i in range(3):
        empty = link("Instance", None, (3 * i, 0, 0))
        empty.instance_type, empty.instance_collection = "COLLECTION", kit
    stock, out = fixed(tmp_path, export_extras=True)
    assert differences(stock, out) == []
    assert out.count("materials") == 3
    assert out.count("animations") > 0


def test_selected_text_keeps_its_strips_and_delta_location(scene, tmp_path):
    text = keyed(link("Text", bpy.data.curves.new("Text", "FONT")))
    text.data.materials.append(material_of(procedural))
    text.delta_location.x = 2
    animation = text.animation_data
    animation.nla_tracks.new().strips.new("Rise", 1, animation.action)
    animation.action = None
    text.select_set(True)
    dressed(material_of(procedural, name="Unselected"))
    stock, out = fixed(tmp_path, use_selection=True)
    assert differences(stock, out) == []
    assert (out.count("nodes"), out.count("animations")) == (1, 1)


def test_variants_are_repaired_and_kept_under_modifiers(scene, tmp_path):
    obj = without_uvs(dressed(material_of(procedural, name="Paint")))
    obj.modifiers.new("Array", "ARRAY")
    rust = material_of(lambda g: g.bsdf(Roughness=g.noise()), name="Rust")
    give_variants(obj, 0, New=obj.active_material, Old=rust)
    _, out = fixed(tmp_path, export_apply=True)
    assert variants_in(out.json) == {"Paint": {"New": "Paint", "Old": "Rust"}}


def test_an_animated_input_stays_animated_beside_a_baked_one(scene, tmp_path):
    material = dressed(material_of(procedural)).active_material
    roughness = material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    for frame, value in ((1, 0.4), (5, 0.8)):
        roughness.default_value = value
        roughness.keyframe_insert("default_value", frame=frame)
    stock, out = fixed(tmp_path, export_pointer_animation=True, export_animation_mode="SCENE")
    assert differences(stock, out) == ["animations"]
    (channel,) = out.json["animations"][0]["channels"]
    pointer = channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"]
    assert pointer == "/materials/0/pbrMetallicRoughness/roughnessFactor"


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="pip's Blender 5.2 cannot write Draco")
def test_draco_stays_draco(scene, tmp_path):
    SCENES["shape_keys"](material_of(procedural))
    without_uvs(bpy.data.objects[0])
    without_uvs(dressed(material_of(procedural, name="Other"), "Other", (3, 0, 0)))
    stock, out = fixed(tmp_path, export_draco_mesh_compression_enable=True)
    assert differences(stock, out) == []
    assert "KHR_draco_mesh_compression" in out.json["extensionsRequired"]


def test_the_comparison_sees_a_moved_vertex_and_a_lost_extra(scene, tmp_path):
    obj = dressed(material_of(procedural))
    obj["mass"] = 3
    export(tmp_path / "a.glb", {"export_extras": True})
    obj.data.vertices[8].co.z += np.float32(0.2)
    export(tmp_path / "b.glb", {})
    found = differences(load(tmp_path / "a.glb"), load(tmp_path / "b.glb"))
    assert found == ["nodes", "the surface of Object"]


@pytest.mark.parametrize("name", ["../a/b\\c.png", "金属 100%"])
def test_odd_names_stay_inside_the_folder(scene, tmp_path, name):
    dressed(material_of(procedural, name=name), name)
    _, out = fixed(tmp_path, "web/out.gltf")
    assert [material["name"] for material in out.json["materials"]] == [name]
    assert {
        path.parent.name for path in tmp_path.rglob("*") if path.suffix in (".png", ".jpg")
    } == {"out_textures"}
