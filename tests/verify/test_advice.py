"""What a finding says can be followed, and no cause or left-out material goes untold."""

import bpy
import pytest
from assets import look
from cases import BLUE, GOLD, NORMALS, RED, material_of
from checking import check, codes
from reports import add
from scenes import dressed, procedural, save, textured

from gltf_brdf import api
from gltf_brdf.repair.into_scene.marks import set_marked


def test_with_tangents_on_the_advice_is_to_triangulate(scene):
    coated = material_of(lambda g: g.bsdf(Coat_Weight=1, Coat_Normal=g.normal_map(g.data(NORMALS))))
    add("cylinder").data.materials.append(coated)
    (checked,) = check(export_options={"export_tangents": True}).materials
    (found,) = (f for f in checked.result.findings if f.code == "NO_TANGENT_SPACE")
    assert "n-gons" in found.remedy
    assert "Turn on" not in found.remedy


@pytest.mark.parametrize(
    ("hide", "advice"),
    [
        (lambda first, kit: first.hide_set(True), "limit it to Visible Objects"),
        (lambda first, kit: setattr(first, "hide_render", True), "limit it to Renderable Objects"),
        (lambda first, kit: setattr(kit, "hide_render", True), "show them"),
    ],
)
def test_the_advice_on_hidden_objects_leaves_something_to_export(scene, hide, advice):
    kit, material = bpy.data.collections.new("Kit"), material_of(textured)
    scene.collection.children.link(kit)
    for obj in (objects := [dressed(material, name, (3 * x, 0, 0)) for x, name in enumerate("AB")]):
        scene.collection.objects.unlink(obj)
        kit.objects.link(obj)
    bpy.context.view_layer.update()
    hide(objects[0], kit)
    (found,) = (f for f in check().findings if f.code == "HIDDEN_OBJECT")
    assert advice in found.remedy


def test_a_material_that_is_repaired_at_export_says_so(scene, tmp_path):
    dressed(material := material_of(procedural))
    set_marked([material], True)
    (result,) = api.verify(save(tmp_path / "a.blend")).files[0].materials
    assert [found.code for found in result.findings] == ["PROCEDURAL", "REPAIRED_AT_EXPORT"]


@pytest.mark.parametrize(
    ("ignore", "errors"),
    [
        ((), {"VIEW_DEPENDENT", "NODE_SKIPPED"}),
        (("VIEW_DEPENDENT",), {"NODE_SKIPPED"}),
        (("VIEW_DEPENDENT", "NODE_SKIPPED"), set()),
    ],
)
def test_an_input_is_excused_only_with_all_its_causes(scene, ignore, errors):
    def shader(g):
        recolored = g.ramp(g.albedo(), (0, RED), (1, BLUE))
        return g.bsdf(Base_Color=g.mix("MIX", g.out("LayerWeight"), recolored, GOLD))

    dressed(material_of(shader))
    assert set(codes(check(ignore=ignore))) == errors


@pytest.mark.parametrize("kind", ["BsdfMetallic", "BsdfGlass"])
def test_the_thin_film_of_any_shader_is_in_the_nearest_material(scene, kind):
    def shader(g):
        node = g.node(kind)
        if "Thin Film Thickness" not in node.inputs:
            pytest.skip("this Blender has a thin film only on the Principled BSDF")
        node.inputs["Thin Film Thickness"].default_value = 300
        return node.outputs[0]

    dressed(material_of(shader))
    (part,) = check().materials[0].measurement.measured
    assert part.even.wanted.iridescence == 1
    assert 300 <= part.even.wanted.iridescence_thickness < 340  # a metal's phase adds to it


def test_the_material_that_crashes_the_exporter_is_named_among_many(scene, tmp_path):
    for index in range(5):
        exponent = 1000 if index == 3 else 0
        material = look(f"M{index}", lambda g, x=exponent: g.bsdf(Roughness=g.math("EXPONENT", x)))
        dressed(material, location=(3 * index, 0, 0))
    (file,) = api.verify(save(tmp_path / "a.blend")).files
    if bpy.app.version >= (5, 0):
        assert 'failed on the material "M3"' in file.error
    else:  # which does not compute what lies behind nodes
        assert file.error is None
