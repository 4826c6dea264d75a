"""What the stock exporter writes for glTF PBR, with the add-on's hook and without it."""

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
    render,
)

import gltf_brdf
from gltf_brdf.brdf.color import srgb_to_linear
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.properties import PROPERTIES

EVERY_INPUT = {
    "base_color": (0.6, 0.15, 0.1),
    "metallic": 0.25,
    "roughness": 0.4,
    "alpha": 0.7,
    "occlusion": 0.6,
    "emissive_color": (0.1, 0.2, 0.3),
    "emissive_strength": 2.5,
    "ior": 1.8,
    "specular": 0.7,
    "specular_color": (0.4, 0.8, 1.5),
    "clearcoat": 0.8,
    "clearcoat_roughness": 0.03,
    "anisotropy": 0.6,
    "anisotropy_direction": 0.5,
    "sheen_color": (0.5, 0.6, 0.8),
    "sheen_roughness": 0.3,
    "transmission": 0.2,
}
TEXTURED = [f for f in EVERY_INPUT if PROPERTIES[f].texture and f != "anisotropy_direction"]
TEXEL = (51, 102, 204, 153)


@pytest.fixture
def exported(scene, tmp_path):
    """Puts a material on a plane, and gives its JSON and its parameters in the exported file."""

    def export(material, **options):
        if not material.users:
            add_plane(material)
        return export_materials(tmp_path, **options)[material.name]

    gltf_brdf.register()
    bpy.context.scene.gltf_brdf.export_mode = "OFF"
    yield export
    gltf_brdf.unregister()


def assert_holds(parameters, values):
    for field, value in values.items():
        if field == "anisotropy_direction":  # U runs along X on the plane, and V along Y
            value = (math.cos(value), math.sin(value), 0)
        held = getattr(parameters, field)
        expected = np.broadcast_to(np.array(value)[..., None], held.shape)
        np.testing.assert_allclose(held, expected, atol=1e-5, err_msg=field)


def socket_of(node, field):
    return node.inputs[PROPERTIES[field].label]


def test_constants(exported):
    json, parameters = exported(new_material(**EVERY_INPUT)[0])
    assert_holds(parameters, EVERY_INPUT)
    assert json["alphaMode"] == "BLEND"


def test_a_fresh_node_needs_no_extension(exported):
    json, _ = exported(new_material()[0])
    assert json.keys() == {"name", "doubleSided", "pbrMetallicRoughness"}


def test_ior_alone(exported):
    assert_holds(exported(new_material(ior=2.4)[0])[1], {"ior": 2.4, "specular": 1})


def test_bright_emissive_colour_moves_into_the_strength(exported):
    _, parameters = exported(new_material(emissive_color=(4, 2, 0), emissive_strength=2)[0])
    assert_holds(parameters, {"emissive_color": (1, 0.5, 0), "emissive_strength": 8})


def test_constants_behind_nodes(exported):
    material, node = new_material()
    tree = material.node_tree
    for field, value in EVERY_INPUT.items():
        constant = add_node(tree, "RGB" if PROPERTIES[field].is_color else "Value").outputs[0]
        feed(constant, np.divide(value, 4))
        reroute = tree.nodes.new("NodeReroute")
        tree.links.new(product(product(constant, 2), 2), reroute.inputs[0])
        muted = add_node(tree, "Invert", {"Color": reroute.outputs[0]}, mute=True)
        feed(socket_of(node, field), muted.outputs[0])
    assert_holds(exported(material)[1], EVERY_INPUT)


def test_constants_on_an_outer_group(exported):
    material, outer = new_material()
    group = bpy.data.node_groups.new("Paint", "ShaderNodeTree")
    inner = add_node(group, "Group", node_tree=outer.node_tree)
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    feed(group.nodes.new("NodeGroupOutput").inputs[0], inner.outputs[0])
    inputs = group.nodes.new("NodeGroupInput")
    for field in EVERY_INPUT:
        kind = "NodeSocketColor" if PROPERTIES[field].is_color else "NodeSocketFloat"
        group.interface.new_socket(field, socket_type=kind)
        feed(socket_of(inner, field), inputs.outputs[field])
    outer.node_tree = group
    feed(material.node_tree.nodes["Material Output"].inputs["Surface"], outer.outputs[0])
    for field, value in EVERY_INPUT.items():
        feed(outer.inputs[field], value)
    assert_holds(exported(material)[1], EVERY_INPUT)


@pytest.mark.parametrize("output", ["grey", "Red", "Green", "Blue", "Alpha"])
def test_textures_with_factors(exported, output):
    material, node = new_material(**EVERY_INPUT)
    tree, expected = material.node_tree, dict(EVERY_INPUT)
    for field in TEXTURED:
        if PROPERTIES[field].is_color:
            source = add_texture(tree, TEXEL, is_data=False).outputs["Color"]
            texel = srgb_to_linear(np.divide(TEXEL[:3], 255))
        elif output == "grey":
            grey = add_texture(tree, (102, 102, 102, 255)).outputs["Color"]
            source, texel = (
                add_node(tree, "Math", {0: grey, 1: 1}, operation="DIVIDE").outputs[0],
                0.4,
            )
        else:
            texture = add_texture(tree, TEXEL)
            split = add_node(tree, "SeparateColor", {0: texture.outputs["Color"]})
            source = (texture if output == "Alpha" else split).outputs[output]
            texel = TEXEL["RGBA".index(output[0])] / 255
        if field == "occlusion":
            faded = add_node(tree, "Mix", {0: 0.5, 2: 1, 3: source})
            feed(socket_of(node, field), faded.outputs[0])
            expected[field] = 0.5 + 0.5 * texel
        else:
            feed(socket_of(node, field), product(source, EVERY_INPUT[field]))
            expected[field] = np.multiply(EVERY_INPUT[field], texel)
    _, parameters = exported(material)
    # Eight bits cannot hold the middle of the direction's range.
    turn = expected.pop("anisotropy_direction")
    assert np.arctan2(*parameters.anisotropy_direction[1::-1]) == pytest.approx(turn, abs=0.005)
    assert_holds(parameters, expected)


def test_a_rotation_texture_is_in_radians(exported):
    material, node = new_material(anisotropy=0.5)
    tree = material.node_tree
    turn = product(add_texture(tree, TEXEL).outputs["Alpha"], 2)
    feed(node.inputs["Anisotropy Rotation"], add_node(tree, "Math", {0: 0.25, 1: turn}).outputs[0])
    _, parameters = exported(material)
    assert np.arctan2(*parameters.anisotropy_direction[1::-1]) == pytest.approx(1.45, abs=0.005)
    assert_holds(parameters, {"anisotropy": 0.5})


def test_textures_keep_their_transform_and_uv_map(exported):
    material, node = new_material(**EVERY_INPUT)
    tree = material.node_tree
    add_plane(material).data.uv_layers.new(name="Second")
    uv = add_node(tree, "UVMap", uv_map="Second").outputs[0]
    mapped = add_node(tree, "Mapping", {"Vector": uv, "Scale": (2, 3, 1)}).outputs[0]
    fields = [*TEXTURED, "normal", "clearcoat_normal"]
    for field in fields:
        texture = add_texture(tree, TEXEL)
        feed(texture.inputs["Vector"], mapped)
        source = texture.outputs["Color"]
        if PROPERTIES[field].is_normal:
            strength = add_node(tree, "Value").outputs[0]
            feed(strength, 0.5)
            source = add_node(tree, "NormalMap", {"Color": source, "Strength": strength}).outputs[0]
        feed(socket_of(node, field), source)
    json, _ = exported(material)
    for row in map(PROPERTIES.get, fields):
        slot = (json | json["extensions"]).get(row.owner, json)[row.texture]
        assert slot["texCoord"] == 1, row.field
        assert slot["extensions"]["KHR_texture_transform"]["scale"] == [2, 3], row.field
        assert slot.get("scale") == (0.5 if row.is_normal else None), row.field


@pytest.mark.parametrize(
    ("steps", "mode", "cutoff"),
    [
        ([], "BLEND", None),
        ([("ROUND", 0, 0)], "MASK", 0.5),
        ([("GREATER_THAN", 0, 0.25)], "MASK", 0.25),
        ([("LESS_THAN", 0, 0.25), ("SUBTRACT", 1, 1)], "MASK", 0.25),
    ],
)
def test_alpha_modes(exported, steps, mode, cutoff):
    material, node = new_material()
    alpha = product(add_texture(material.node_tree, TEXEL).outputs["Alpha"], 0.75)
    for operation, slot, constant in steps:
        inputs = {slot: alpha, 1 - slot: constant}
        alpha = add_node(material.node_tree, "Math", inputs, operation=operation).outputs[0]
    feed(node.inputs["Alpha"], alpha)
    json, _ = exported(material)
    assert (json["alphaMode"], json.get("alphaCutoff")) == (mode, cutoff)
    assert json["pbrMetallicRoughness"]["baseColorFactor"][3] == 0.75


def test_vertex_colours(exported):
    material, node = new_material()
    colors = add_plane(material).data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colors.data.foreach_set("color", (0.2, 0.4, 0.6, 1) * 4)
    painted = add_node(material.node_tree, "VertexColor", layer_name="Paint").outputs["Color"]
    feed(node.inputs["Base Color"], product(painted, 0.5))
    assert_holds(exported(material)[1], {"base_color": (0.1, 0.2, 0.3)})


def test_anisotropy_gets_a_tangent_space(exported):
    material, _ = new_material(anisotropy=0.5)
    json, parameters = exported(material)
    assert "normalTexture" in json
    assert_holds(parameters, {"normal": (0, 0, 1)})
    assert "normalTexture" not in exported(material, export_tangents=True)[0]


def test_a_mesh_without_uvs_gets_no_texture_from_the_hook(exported):
    json, _ = exported(new_material(occlusion=0.5, anisotropy=0.5)[0], export_texcoords=False)
    assert not {"occlusionTexture", "normalTexture"} & json.keys()


def test_a_principled_material_is_left_to_the_exporter(exported, tmp_path):
    material, node = new_material(None)
    node.inputs["IOR"].default_value = 2.4
    with_hook, _ = exported(material)
    gltf_brdf.unregister()
    assert export_materials(tmp_path)[material.name][0] == with_hook


def test_a_saved_file_works_without_the_addon(exported, tmp_path):
    opaque = {field: value for field, value in EVERY_INPUT.items() if field != "alpha"}
    material, _ = new_material(**opaque)
    name, (before,) = material.name, Domes([material], side=16).shoot(45)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    gltf_brdf.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    after = render()
    np.testing.assert_allclose(after["Combined"][:, after["N"][2] > 0], before.radiance, rtol=1e-5)
    if bpy.app.version >= (5, 2):
        _, parameters = export_materials(tmp_path)[name]
        kept = ["base_color", "metallic", "roughness", "ior", "specular_color", "transmission"]
        kept += ["clearcoat", "sheen_color", "sheen_roughness", "anisotropy"]
        assert_holds(parameters, {field: EVERY_INPUT[field] for field in kept})
        glow = parameters.emissive_color * parameters.emissive_strength
        np.testing.assert_allclose(glow[:, 0], (0.25, 0.5, 0.75), rtol=1e-5)


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="older exporters read no group's constants")
def test_coat_and_ior_alone_are_exported_without_the_addon(scene, tmp_path):
    values = {"clearcoat": 0.8, "clearcoat_roughness": 0.2, "ior": 1.9}
    material, _ = new_material(**values)
    add_plane(material)
    json, parameters = export_materials(tmp_path)[material.name]
    assert_holds(parameters, values)
    assert json.get("alphaMode", "OPAQUE") == "OPAQUE"


def test_occlusion_follows_its_uv_map_on_each_mesh(exported, tmp_path):
    material, node = new_material()
    texture = add_texture(material.node_tree, TEXEL)
    feed(texture.inputs["Vector"], add_node(material.node_tree, "UVMap", uv_map="AO").outputs[0])
    feed(node.inputs["Ambient Occlusion"], texture.outputs["Color"])
    add_plane(material).data.uv_layers[0].name = "AO"
    add_plane(material).data.uv_layers.new(name="AO")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    file = load(tmp_path / "a.glb").json
    worn = (file["materials"][mesh["primitives"][0]["material"]] for mesh in file["meshes"])
    assert [each["occlusionTexture"].get("texCoord", 0) for each in worn] == [0, 1]
