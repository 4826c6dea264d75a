"""`bpy.ops.gltf_brdf.convert`, in both directions."""

import math

import bpy
import numpy as np
import pytest
from node_bench import (
    Domes,
    add_node,
    add_plane,
    add_texture,
    export_materials,
    feed,
    new_material,
    product,
    surfaces,
)

import gltf_brdf
from gltf_brdf.nodes import PBR, ensure_group
from gltf_brdf.nodes.convert import convert
from gltf_brdf.nodes.graph.feeds import Port, read
from gltf_brdf.nodes.identity import is_gltf_pbr, is_unedited


@pytest.fixture(autouse=True)
def registered(scene):
    gltf_brdf.register()
    bpy.context.scene.gltf_brdf.export_mode = "OFF"
    yield
    gltf_brdf.unregister()


def principled(**values):
    material, node = new_material(None)
    for name, value in values.items():
        feed(node.inputs[name.replace("_", " ")], value)
    return material, node


def shader(material):
    return material.node_tree.nodes["Material Output"].inputs["Surface"].links[0].from_node


def factors(node):
    return {socket.name: read(Port(socket)).factor for socket in node.inputs}


def comparable(parameters):
    """The values that decide the look."""
    values = parameters.arrays()
    values["emissive_color"] = values["emissive_color"] * values.pop("emissive_strength")
    values["clearcoat_roughness"] = values["clearcoat_roughness"] * (values["clearcoat"] > 0)
    return values


@pytest.mark.parametrize(
    "model", ["ClearCoatTest", "SpecularTest", "AnisotropyStrengthTest", "EmissiveStrengthTest"]
)
def test_import_convert_export_gives_the_parameters_back(shared, tmp_path, model):
    path = shared / "data" / "models" / f"{model}.glb"
    bpy.ops.import_scene.gltf(filepath=str(path))
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.gltf_brdf.convert(copy_values=True) == {"FINISHED"}
    assert all(is_gltf_pbr(shader(m)) for m in bpy.data.materials if m.users)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "again.glb"))
    again = {material.name: material for material, _ in surfaces(tmp_path / "again.glb")}
    for original, points in surfaces(path):
        got = comparable(again[original.name].at(points))
        for field, wanted in comparable(original.at(points)).items():
            pair = np.broadcast_arrays(got[field], wanted)
            np.testing.assert_allclose(*pair, atol=1e-5, err_msg=f"{original.name}: {field}")


def test_values_take_gltfs_meaning_and_come_back():
    material, node = principled(
        Specular_IOR_Level=0.8,
        Specular_Tint=(1, 0.5, 0.25),
        Anisotropic_Rotation=0.25,
        Coat_Weight=0.5,
        Sheen_Weight=1,
        Sheen_Tint=(0.1, 0.2, 0.3),
    )
    before = factors(node)
    convert([material])
    after = factors(shader(material))
    assert after["Specular"] == pytest.approx(1)
    assert after["Specular Color"] == pytest.approx((1.6, 0.8, 0.4))
    assert after["Anisotropy Rotation"] == pytest.approx(math.pi / 2)
    assert after["Clearcoat Roughness"] == pytest.approx(0.03)
    convert([material], to_gltf=False)
    for name, value in factors(shader(material)).items():
        assert value == pytest.approx(before[name]), name


def test_anisotropy_is_converted_by_meaning_both_ways():
    material, _ = principled(Roughness=0.3, Anisotropic=0.8)
    convert([material])
    after = factors(shader(material))
    assert (after["Roughness"][0], after["Anisotropy"][0]) == pytest.approx(
        (0.218, 0.358), abs=1e-3
    )
    convert([material], to_gltf=False)
    back = factors(shader(material))
    assert (back["Roughness"][0], back["Anisotropic"][0]) == pytest.approx((0.3, 0.8))


def test_anisotropy_under_a_roughness_map_renders_as_before():
    def steel():
        material, node = principled(Metallic=1, Anisotropic=0.7)
        tree = material.node_tree
        node.distribution = "GGX"
        feed(node.inputs["Roughness"], add_texture(tree, (90, 90, 90, 255)).outputs["Color"])
        feed(node.inputs["Tangent"], add_node(tree, "Tangent", direction_type="UV_MAP").outputs[0])
        return material

    materials = [steel(), steel()]
    convert(materials[1:])
    before, after = (shot.radiance for shot in Domes(materials, side=16).shoot(45))
    assert np.abs(after - before).sum() < 0.02 * before.sum()


def test_solid_glass_gets_its_thickness_and_attenuation(tmp_path):
    material, _ = principled(Transmission_Weight=1)
    tree = material.node_tree
    tea = add_node(tree, "VolumeAbsorption", {"Color": (1, 0.5, 0), "Density": 4})
    feed(tree.nodes["Material Output"].inputs["Volume"], tea.outputs[0])
    bpy.ops.mesh.primitive_cube_add(size=0.5)
    bpy.context.object.scale = (3, 3, 3)
    bpy.context.object.data.materials.append(material)
    (result,) = convert([material])
    assert result.notes == []
    assert export_materials(tmp_path)[material.name][0]["extensions"]["KHR_materials_volume"] == {
        "thicknessFactor": pytest.approx(0.5),
        "attenuationColor": pytest.approx([1, math.exp(-0.5), math.exp(-1)]),
        "attenuationDistance": 0.25,
    }
    convert([material], to_gltf=False)
    assert export_materials(tmp_path)[material.name][1].thickness == pytest.approx(0.5)


def test_links_are_kept_and_a_round_trip_leaves_no_nodes_behind():
    material, node = principled()
    texture = add_texture(material.node_tree, (9, 9, 9, 255))
    feed(node.inputs["Base Color"], texture.outputs["Color"])
    feed(node.inputs["Anisotropic Rotation"], texture.outputs["Color"])
    feed(node.inputs["Specular IOR Level"], product(texture.outputs["Alpha"], 0.2))
    count = len(material.node_tree.nodes)
    convert([material])
    node = shader(material)
    assert node.inputs["Base Color"].links[0].from_node == texture
    assert factors(node)["Specular"] == pytest.approx(0.4)
    assert factors(node)["Anisotropy Rotation"] == pytest.approx(math.tau)
    convert([material], to_gltf=False)
    assert factors(shader(material))["Specular IOR Level"] == pytest.approx(0.2)
    assert len(material.node_tree.nodes) == count


def test_a_product_that_others_use_is_not_changed():
    material, node = principled()
    both = product(add_texture(material.node_tree, (9, 9, 9, 255)).outputs["Alpha"], 0.2)
    feed(node.inputs["Specular IOR Level"], both)
    feed(node.inputs["Roughness"], both)
    convert([material])
    assert factors(shader(material))["Roughness"] == pytest.approx(0.2)
    assert factors(shader(material))["Specular"] == pytest.approx(0.4)


def test_a_textured_sheen_weight_multiplies_the_colour(tmp_path):
    material, node = principled(Sheen_Tint=(0.2, 0.4, 0.6))
    grey = add_texture(material.node_tree, (188, 188, 188, 255), is_data=False)
    feed(node.inputs["Sheen Weight"], grey.outputs["Color"])
    add_plane(material)
    convert([material], copy_values=True)
    _, parameters = export_materials(tmp_path)[material.name]
    assert parameters.sheen_color[:, 0] == pytest.approx((0.1, 0.2, 0.3), rel=0.01)


def test_a_shader_inside_a_group_is_converted_and_exports(tmp_path):
    group = bpy.data.node_groups.new("Cloth", "ShaderNodeTree")
    group.interface.new_socket("Fuzz", socket_type="NodeSocketFloat")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    fuzz = group.nodes.new("NodeGroupInput").outputs[0]
    inner = add_node(group, "BsdfPrincipled", {"Sheen Weight": fuzz, "Base Color": fuzz})
    feed(group.nodes.new("NodeGroupOutput").inputs[0], inner.outputs[0])
    material, _ = principled()
    outer = add_node(material.node_tree, "Group", {"Fuzz": 0.25}, node_tree=group)
    feed(material.node_tree.nodes["Material Output"].inputs["Surface"], outer.outputs[0])
    add_plane(material)
    bpy.ops.gltf_brdf.convert(copy_values=True)
    assert any(map(is_gltf_pbr, group.nodes))
    _, parameters = export_materials(tmp_path)[material.name]
    assert parameters.sheen_color == pytest.approx(0.25)
    assert parameters.base_color == pytest.approx(0.25)


def test_keep_grazing_puts_the_level_into_the_colour():
    material, _ = principled(Specular_IOR_Level=0.25)
    (result,) = convert([material], keep_grazing=True)
    assert factors(shader(material))["Specular"] == pytest.approx(1)
    assert factors(shader(material))["Specular Color"] == pytest.approx(0.5)
    assert result.notes == []


def test_occlusion_and_anisotropy_textures_survive_both_ways(tmp_path):
    material, node = new_material()
    tree = material.node_tree
    feed(node.inputs["Ambient Occlusion"], add_texture(tree, (102, 102, 102, 255)).outputs["Color"])
    texel = add_texture(tree, (204, 229, 153, 255)).outputs["Color"]
    signed = {0: texel, 1: (2, 2, 1), 2: (-1, -1, 0)}
    signed = add_node(tree, "VectorMath", signed, operation="MULTIPLY_ADD").outputs[0]
    x, y, z = add_node(tree, "SeparateXYZ", {0: signed}).outputs
    angle = add_node(tree, "Math", {0: y, 1: x}, operation="ARCTAN2").outputs[0]
    feed(node.inputs["Anisotropy Rotation"], add_node(tree, "Math", {0: angle, 1: 0.25}).outputs[0])
    feed(node.inputs["Anisotropy"], product(z, 0.5))
    add_plane(material)
    for to in ("PRINCIPLED", "GLTF"):
        bpy.ops.gltf_brdf.convert(to=to, copy_values=True)
        _, parameters = export_materials(tmp_path)[material.name]
        turn = np.arctan2(*parameters.anisotropy_direction[1::-1])
        assert turn == pytest.approx(math.atan2(203, 153) + 0.25, abs=1e-4), to
        assert parameters.anisotropy == pytest.approx(0.3), to
        assert parameters.occlusion == pytest.approx(0.4), to


def test_what_has_no_counterpart_is_reported():
    material, node = principled(Subsurface_Weight=0.5, Coat_Weight=1, Coat_Tint=(1, 0, 0))
    node.inputs["Roughness"].keyframe_insert("default_value")
    plain, _ = principled(Coat_Tint=(1, 0, 0))
    lossy, exact = convert([material, plain])
    for name, note in zip(("Roughness", "Subsurface", "Coat Tint"), lossy.notes, strict=True):
        assert name in note
    assert exact.notes == []


def test_scope_and_undo():
    first, second = (add_plane(principled()[0]).active_material.name for _ in range(2))

    def converted():
        return [is_gltf_pbr(shader(bpy.data.materials[name])) for name in (first, second)]

    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.ed.undo_push()
    bpy.ops.gltf_brdf.convert("EXEC_DEFAULT", True, scope="ACTIVE")
    assert converted() == [False, True]
    bpy.ops.ed.undo()
    assert converted() == [False, False]
    bpy.ops.gltf_brdf.convert()
    assert converted() == [True, True]
    assert bpy.ops.gltf_brdf.convert() == {"CANCELLED"}
    assert is_unedited(ensure_group(PBR))
