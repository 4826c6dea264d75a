"""A scene against a file that has been through an optimiser, whose names prove nothing."""

import bpy
import pytest
from cases import material_of
from optimiser import optimised
from scenes import dressed, link, save, textured

from gltf_brdf.exporter.run import export
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


def paint(name, color=(0.8, 0.8, 0.8, 1)):
    return material_of(lambda g: g.bsdf(Base_Color=color), name=name)


def check(blend, against, **options):
    file = verify_blend(blend, VerifyOptions(against=against, **options))
    return {material.name: material for material in file.materials}


def verdicts(results):
    return {name: result.verdict for name, result in results.items()}


def errors(result):
    return {finding.code for finding in result.findings if finding.severity == "error"}


@pytest.fixture
def exported(scene, tmp_path):
    """Two equal materials, which share a mesh too, and a textured one 50 m away."""
    first, second = paint("First"), paint("Second")
    both = dressed(first, "Both")
    both.data.materials.append(second)
    both.data.polygons[7].material_index = 1
    link("Copy", dressed(first, "Plain", (3, 0, 0)).data, (6, 0, 0)).rotation_euler.x = 1
    dressed(material_of(textured, name="Label"), "Far", (50, 0, 0))
    export(tmp_path / "plain.glb", {})
    return tmp_path / "plain.glb"


@pytest.fixture
def folder(shared):
    if bpy.app.version < (5, 0):
        pytest.skip("these scenes were saved by Blender 5")
    return shared / "data" / "delivered"


def test_joined_nameless_and_rounded_surfaces_are_each_found(exported, tmp_path):
    packed = optimised(exported, tmp_path / "packed.glb", rename=lambda i: 0 if i < 2 else i)
    results = check(save(tmp_path / "scene.blend"), packed)
    assert verdicts(results) == {"First": "pass", "Second": "pass", "Label": "pass"}
    assert sorted(results["First"].objects) == ["Both", "Copy", "Plain"]


def test_a_fault_in_a_merged_material_is_caught_under_its_own_name(exported, tmp_path):
    packed = optimised(exported, tmp_path / "packed.glb", rename=lambda i: 0 if i < 2 else i)
    nodes = bpy.data.materials["Second"].node_tree.nodes
    next(n for n in nodes if n.type == "BSDF_PRINCIPLED").inputs[0].default_value = (1, 0, 0, 1)
    results = check(save(tmp_path / "scene.blend"), packed)
    assert verdicts(results) == {"First": "pass", "Second": "fail", "Label": "pass"}


def test_what_the_file_lacks_is_a_finding_unless_it_is_hidden(exported, tmp_path):
    packed = optimised(exported, tmp_path / "a.glb", keep=lambda i: i.name in ("Both", "Plain"))
    dressed(paint("Draft"), "Hidden", (0, 5, 0)).hide_render = True
    blend = save(tmp_path / "scene.blend")
    results = check(blend, packed)
    assert verdicts(results) == {"First": "fail", "Second": "pass", "Label": "fail"}
    assert errors(results["Label"]) == {"NOT_IN_FILE"}
    assert any('"Copy"' in finding.message for finding in results["First"].findings)
    assert set(check(blend, packed, objects=("Both",))) == {"First", "Second"}


def test_a_file_of_another_scene_passes_nothing(exported, tmp_path):
    packed = optimised(exported, tmp_path / "packed.glb")
    for obj in bpy.data.objects:
        obj.location.z += 7
    assert set(verdicts(check(save(tmp_path / "scene.blend"), packed)).values()) == {"unchecked"}


def test_a_lost_mirror_is_noticed_without_node_names(scene, tmp_path):
    obj = dressed(paint("Paint"))
    for vertex in obj.data.vertices:
        vertex.co.x += 2
    obj.modifiers.new("Mirror", "MIRROR")
    for applied in (False, True):
        export(tmp_path / f"{applied}.glb", {"export_apply": applied})
    blend = save(tmp_path / "scene.blend")
    for applied in (False, True):
        packed = optimised(tmp_path / f"{applied}.glb", tmp_path / "packed.glb")
        codes = {f.code for f in verify_blend(blend, VerifyOptions(against=packed)).findings}
        assert ("MODIFIER_SHAPE" in codes) != applied


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        ("gt-optimize", set()),
        ("pack-cc-tc", {"Floor", "Waves"}),
    ],
)
def test_real_optimisers(folder, name, failing):
    results = check(folder / "props-red-steel.blend", folder / f"props.{name}.glb")
    assert len(results) == 13
    assert errors(results.pop("Steel A")) == {"VALUE_CHANGED"}
    assert {name for name, result in results.items() if result.verdict != "pass"} == failing
    assert all(errors(results[name]) == {"LOSSY_COMPRESSION"} for name in failing)


def test_a_bake_that_webp_damaged_is_not_told_to_bake(folder):
    results = check(folder / "demo.blend", folder / "demo.gt-optimize-webp.glb")
    assert errors(results["Hammered Copper"]) == {"LOSSY_COMPRESSION"}
