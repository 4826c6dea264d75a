"""Real scenes: a faithful material passes everywhere, and a broken one fails everywhere."""

import bpy
import pytest
from cases import BLUE, RED, material_of
from scenes import SCENES, dressed, link, procedural, save, textured

from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


def verify(path, export_options=None, **options):
    options = VerifyOptions(export_options=export_options or {}, **options)
    return verify_blend(path, options).materials


def errors(materials):
    return [(f.input, f.code) for m in materials for f in m.findings if f.severity == "error"]


@pytest.mark.parametrize("kind", SCENES)
def test_a_faithful_material_passes(scene, tmp_path, kind):
    export_options = SCENES[kind](material_of(textured))
    materials = verify(save(tmp_path / "a.blend"), export_options)
    assert any(material.name.startswith("Material") for material in materials)
    assert [(m.verdict, m.findings) for m in materials] == [("pass", ())] * len(materials)
    assert min(material.coverage for material in materials) > 0.99


@pytest.mark.parametrize("kind", SCENES)
def test_a_broken_material_fails(scene, tmp_path, kind):
    export_options = SCENES[kind](material_of(procedural))
    materials = verify(save(tmp_path / "a.blend"), export_options)
    assert materials[0].name.startswith("Material")
    assert errors(materials) == [("Base Color", "PROCEDURAL")]


def test_no_uvs(scene, tmp_path):
    mesh = dressed(material_of(procedural)).data
    mesh.uv_layers.remove(mesh.uv_layers[0])
    assert errors(verify(save(tmp_path / "a.blend"))) == [("Base Color", "PROCEDURAL")]


def test_one_odd_copy_among_linked_duplicates_is_found(scene, tmp_path):
    def shader(g):
        tint = g.node("ObjectInfo").outputs["Color"]
        return g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, g.albedo(), tint))

    mesh = dressed(material_of(shader)).data
    copies = [link(f"Copy {i}", mesh) for i in range(6)]  # all in one place
    copies[4].color = BLUE
    (material,) = verify(save(tmp_path / "a.blend"))
    assert (material.verdict, material.objects[0]) == ("fail", "Copy 4")
    assert material.findings[0].area == pytest.approx(1 / 7, abs=0.01)


def test_variants_are_checked(scene, tmp_path):
    mesh = dressed(material_of(textured)).data
    bpy.context.preferences.addons["io_scene_gltf2"].preferences.KHR_materials_variants_ui = True
    variant = scene.gltf2_KHR_materials_variants_variants.add()
    variant.variant_idx, variant.name = 0, "Rusty"
    mapping = mesh.gltf2_variant_mesh_data.add()
    mapping.material_slot_index, mapping.material = 0, material_of(procedural, name="Rust")
    mapping.material.use_fake_user = True
    mapping.variants.add().variant.variant_idx = 0
    materials = verify(save(tmp_path / "a.blend"))
    assert [(m.name, m.verdict) for m in materials] == [("Rust", "fail"), ("Material", "pass")]


@pytest.mark.parametrize("kind", ["applied_modifiers", "posed_rig_exported_posed"])
def test_against_a_file_whose_export_settings_are_unknown(scene, tmp_path, kind):
    export_options = SCENES[kind](material_of(textured))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a b.glb"), **export_options)
    (material,) = verify(save(tmp_path / "a.blend"), against=tmp_path / "a b.glb")
    assert material.verdict == "pass"


def test_against_a_stale_file(scene, tmp_path):
    paint = material_of(lambda g: g.bsdf(Base_Color=RED), name="Paint")
    dressed(paint)
    moved = dressed(material_of(textured, name="Moved"), location=(3, 0, 0))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "old.gltf"), export_format="GLTF_SEPARATE")
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = BLUE
    for vertex in moved.data.vertices:
        vertex.co.z += 5
    materials = verify(save(tmp_path / "a.blend"), against=tmp_path / "old.gltf")
    assert [(m.name, m.verdict) for m in materials] == [("Paint", "fail"), ("Moved", "unchecked")]
    assert (materials[1].export_loss, materials[1].coverage) == (None, 0)


def test_only_exported_materials_are_listed(scene, tmp_path):
    dressed(material_of(textured, name="Chosen")).select_set(True)
    dressed(material_of(procedural, name="Unselected"))
    material_of(procedural, name="Unused").use_fake_user = True
    scene["glTF2ExportSettings"] = {"use_selection": True}
    assert [m.name for m in verify(save(tmp_path / "a.blend"))] == ["Chosen"]


def test_scripts_in_the_file_do_not_run(scene, tmp_path):
    dressed(material_of(textured))
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    verify(save(tmp_path / "a.blend"))
    assert not (tmp_path / "ran").exists()


def test_other_peoples_files_are_checked_whole(shared, tmp_path):
    paths = sorted((shared / "data" / "blends").glob("*.blend"))
    for model in sorted((shared / "data" / "models").rglob("*.gl*")):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(model))
        paths.append(save(tmp_path / f"{model.stem}.blend"))
    results = {(path.stem, m.name): m for path in paths for m in verify(path)}
    verdicts = {key: result.verdict for key, result in results.items()}
    assert {stem for stem, _ in verdicts} == {path.stem for path in paths}
    assert "unchecked" not in verdicts.values()
    told = results["17_ior", "ior_2_no_transmission"].findings
    assert [found.input for found in told if found.severity != "note"] == ["IOR"]
    assert verdicts["ClearCoatCarPaint", "Clear Coat Car Paint"] == "pass"


def by_height(g):
    """White from a height of 3, and darker below."""
    position = g.node("NewGeometry").outputs["Position"]
    height = g.node("SeparateXYZ", {0: position}).outputs["Z"]
    return g.bsdf(Base_Color=g.out("MapRange", {0: height, 2: 3.0}))


@pytest.mark.parametrize(
    ("shader", "path", "white", "other"),
    [
        (by_height, "location", (0, 0, 5), (0, 0, 0)),
        (
            lambda g: g.bsdf(Base_Color=g.node("ObjectInfo").outputs["Color"]),
            "color",
            (1,) * 4,
            RED,
        ),
    ],
    ids=["place", "colour"],
)
@pytest.mark.parametrize("frame", [1, 20])
def test_an_animated_object_is_judged_at_its_worst_frame(
    scene, tmp_path, shader, path, white, other, frame
):
    """The exporter writes white for both materials, and the object as it is at frame 0."""
    obj = dressed(material_of(shader))
    for key, value in ((1, white), (20, other)):
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=key)
    scene.frame_set(frame)
    (result,) = verify(save(tmp_path / "a.blend"))
    assert result.verdict == "fail" and result.frame > 10
