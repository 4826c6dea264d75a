"""One copy of each group in a file, and never at the cost of the user's own."""

from itertools import combinations
from pathlib import Path

import bpy
import numpy as np
import pytest
from node_bench import add_texture, feed, new_material

import gltf_brdf
from gltf_brdf.errors import BrdfError
from gltf_brdf.nodes import GROUPS, PBR, ensure_group, identity

RELEASED = Path(__file__).parents[1] / "data" / "0.1.0" / "repaired.blend"

pytestmark = pytest.mark.usefixtures("scene")


def names():
    return sorted(tree.name for tree in bpy.data.node_groups)


def test_asking_twice_or_renaming_makes_no_duplicate():
    trees = [ensure_group(name) for name in GROUPS]
    assert names() == sorted(GROUPS)
    trees[0].name = "My Shader"
    assert [ensure_group(name) for name in GROUPS] == trees
    assert len(names()) == len(GROUPS)


def test_an_unknown_name_lists_the_groups():
    with pytest.raises(BrdfError, match="Smith Visibility"):
        ensure_group("Phong")


def test_a_users_group_of_the_same_name_is_left_alone():
    own = bpy.data.node_groups.new(PBR, "ShaderNodeTree")
    _, node = new_material()
    assert identity.is_gltf_pbr(node)
    assert (own.name, len(own.nodes)) == (PBR, 0)
    node.node_tree = own
    assert not identity.is_gltf_pbr(node)


def test_appended_copies_are_merged(tmp_path):
    material, _ = new_material(roughness=0.25)
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {material})
    before = names()
    with bpy.data.libraries.load(path) as (source, target):
        target.materials = source.materials
    assert names() != before
    tree = ensure_group(PBR)
    assert names() == before
    appended = target.materials[0].node_tree.nodes["Group"]
    assert appended.node_tree == tree
    assert appended.inputs["Roughness"].default_value == 0.25
    assert appended.outputs[0].is_linked


def test_an_edited_copy_is_kept():
    original = ensure_group(PBR)
    edited = original.copy()
    next(node for node in edited.nodes if node.type == "MATH").inputs[1].default_value = 7
    assert ensure_group(PBR) == original
    assert edited.name in names()


def test_an_older_version_is_replaced(monkeypatch):
    _, node = new_material(roughness=0.25)
    before = names()
    monkeypatch.setattr(identity, "VERSION", identity.VERSION + 1)
    assert ensure_group(PBR) == node.node_tree
    assert identity.version(node.node_tree) == identity.VERSION
    assert node.inputs["Roughness"].default_value == 0.25
    assert names() == before


@pytest.mark.parametrize("name", GROUPS)
def test_trees_can_be_read(name):
    tree = ensure_group(name)
    assert all(item.description for item in tree.interface.items_tree if item.item_type == "SOCKET")
    assert all(node.label for node in tree.nodes if node.type == "FRAME")
    for link in tree.links:
        assert link.from_node.location_absolute.x < link.to_node.location_absolute.x
    corners = [node.location_absolute for node in tree.nodes if node.type != "FRAME"]
    assert min((a - b).length for a, b in combinations(corners, 2)) > 100


def test_a_file_of_version_1_keeps_its_links_and_values(tmp_path):
    def users():
        return [n for m in bpy.data.materials for n in m.node_tree.nodes if identity.is_gltf_pbr(n)]

    def state(node):
        return [
            (np.ravel(s.default_value).tolist(), [k.from_socket.name for k in s.links])
            for s in node.inputs
        ], [link.to_socket.name for link in node.outputs[0].links]

    bpy.ops.wm.open_mainfile(filepath=str(RELEASED))
    node = users()[0]
    tree = node.id_data
    assert identity.version(node.node_tree) == 1
    for number, socket in enumerate(s for s in node.inputs if s.type == "VALUE"):
        socket.default_value += 0.01 * number
    feed(node.inputs["Occlusion"], add_texture(tree, (9, 9, 9, 255)).outputs["Alpha"])
    (inputs, outputs), groups = state(node), names()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"))

    gltf_brdf.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    finally:
        gltf_brdf.unregister()
    node = users()[0]
    assert identity.version(node.node_tree) == 2
    assert "Occlusion" not in node.inputs
    assert node.inputs["Ambient Occlusion"].links[0].from_socket.name == "Alpha"
    assert state(node) == ([*inputs, ([0], [])], outputs)
    assert outputs == ["Surface"]
    assert names() == groups
