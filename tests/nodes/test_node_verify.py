"""`verify` on materials built with glTF PBR."""

import bpy
import pytest
from node_bench import add_node, add_plane, add_texture, feed, new_material, product
from test_node_export import EVERY_INPUT, TEXTURED, socket_of

from gltf_brdf import api
from gltf_brdf.gltf.properties import PROPERTIES

LOSSES = ("Base Color", "Clearcoat", "Specular Color", "Emissive Color")


def add_material(name, **values):
    material, node = new_material(**values)
    material.name = name
    plane = add_plane(material)
    plane.location.x = 3 * len(bpy.data.objects)
    return material.node_tree, node


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_material("Constants", **EVERY_INPUT)

    tree, node = add_material("Textures", **EVERY_INPUT)
    for field in TEXTURED:
        texture = add_texture(tree, (180, 180, 180, 255), not PROPERTIES[field].is_color)
        source = texture.outputs["Color"]
        if PROPERTIES[field].is_color:
            source = product(source, EVERY_INPUT[field])
        feed(socket_of(node, field), source)
    for label, texel in (
        ("Normal", (150, 110, 250, 255)),
        ("Clearcoat Normal", (90, 140, 245, 255)),
    ):
        normal_map = add_node(tree, "NormalMap", {"Color": add_texture(tree, texel).outputs[0]})
        feed(node.inputs[label], normal_map.outputs[0])

    for label in LOSSES:
        tree, node = add_material(label, base_color=(0.05, 0.05, 0.05), clearcoat_roughness=0.2)
        checker = add_node(tree, "TexChecker", {"Color1": 1, "Color2": 0})
        feed(node.inputs[label], checker.outputs["Color"])

    path = tmp_path_factory.mktemp("nodes") / "materials.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    (file,) = api.verify(path).files
    assert file.error is None
    return {material.name: material for material in file.materials}


@pytest.mark.parametrize("name", ["Constants", "Textures"])
def test_every_input_passes(results, name):
    assert results[name].verdict == "pass", results[name].findings
    assert {f.code for f in results[name].findings if f.severity != "note"} <= {"MODEL_GAP"}


@pytest.mark.parametrize("label", LOSSES)
def test_a_loss_names_the_groups_socket(results, label):
    errors = [(f.input, f.node) for f in results[label].findings if f.severity == "error"]
    assert errors == [(label, "Checker Texture")]
