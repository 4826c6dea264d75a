"""A repair in the scene only adds, and the way back takes nothing of the user's."""

import bpy
import numpy as np
import pytest
from cases import CASES, RED, material_of
from mathutils import Matrix
from scene_parts import fix_scene, give_variants, inventory, planned, reopen, without_uvs
from scenes import SCENES, dressed, geometry_nodes, link, other_material, procedural, save

from gltf_brdf.errors import BrdfError
from gltf_brdf.exporter.variants import material_pointers
from gltf_brdf.nodes.convert import convert
from gltf_brdf.nodes.identity import is_gltf_pbr
from gltf_brdf.repair.into_scene import original_of
from gltf_brdf.repair.into_scene.applying import apply, apply_at_once
from gltf_brdf.repair.into_scene.job import fix_into_copy
from gltf_brdf.repair.into_scene.marks import marked_materials
from gltf_brdf.repair.into_scene.restoring import restore
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


def verdicts(result):
    return {material.verdict for material in result.materials}


def worn():
    return {obj.name: obj.active_material.name for obj in bpy.data.objects if obj.active_material}


def saved_inventory(folder):
    reopen(save(folder / "in.blend"))
    return inventory()


def world_space(g):
    position = g.node("NewGeometry").outputs["Position"]
    return g.bsdf(Base_Color=g.out("TexNoise", {"Vector": position, "Scale": 1.0, "Detail": 0.0}))


def modified(kind):
    def build(material):
        without_uvs(dressed(material)).modifiers.new(kind, kind)
        return {"export_apply": True}

    return build


def bare(kind):
    def build(material):
        options = SCENES[kind](material)
        for mesh in (mesh for mesh in bpy.data.meshes if not mesh.library):
            mesh.uv_layers.remove(mesh.uv_layers[0])
        return options

    return build


@pytest.mark.parametrize(
    "build",
    [bare("shape_keys"), bare("linked_duplicates"), modified("TRIANGULATE")],
    ids=["shape keys", "linked duplicates", "triangulated"],
)
def test_the_scene_carries_it_and_restore_leaves_no_trace(scene, tmp_path, build):
    options = {"export_options": build(material_of(procedural)) or {}}
    before = saved_inventory(tmp_path)
    result = fix_scene(tmp_path, **options)
    assert [(one.applied, one.at_export) for one in result.repairs] == [(True, False)]
    assert set(worn().values()) == {"Material (glTF)"}
    path = save(tmp_path / "out.blend")
    assert verdicts(verify_blend(path, VerifyOptions(**options))) == {"pass"}
    reopen(path)
    assert restore(bpy.data.materials) == []
    assert inventory() == before


@pytest.mark.parametrize("name", ["bump_image", "ior_alone", "mix_transparent", "ramp_recolor"])
def test_a_principled_bsdf_shows_and_exports_it(scene, tmp_path, name):
    CASES[name].build()
    result = fix_scene(tmp_path)
    assert [(one.applied, one.at_export) for one in result.repairs] == [(True, False)]
    assert verdicts(result.check) == {"pass"}


def dirty_tiles(g):
    """Fine tiles under broad dirt, which vertex colours can hold."""
    tiles = g.albedo(g.mapping(Scale=(40, 30, 1), Rotation=(0, 0, 0.3), Location=(0.2, 0.1, 0)))
    across = g.node("SeparateXYZ", {0: g.coords("Generated")}).outputs["X"]
    return g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, tiles, g.ramp(across, (0, RED))))


def test_a_tile_keeps_its_image_and_mapping_under_vertex_colours(scene, tmp_path):
    dressed(material_of(dirty_tiles), cells=16)
    before = saved_inventory(tmp_path)
    result = fix_scene(tmp_path)
    assert (verdicts(result.check), result.repairs[0].at_export) == ({"pass"}, False)
    assert bpy.data.meshes[0].color_attributes.keys() == ["glTF Bake Color"]
    restore(bpy.data.materials)
    assert inventory() == before


def test_a_gltf_pbr_node_stays_one(addon, tmp_path):
    material = dressed(material_of(procedural)).active_material
    convert([material])
    assert not fix_scene(tmp_path).repairs[0].at_export
    assert any(map(is_gltf_pbr, bpy.data.objects[0].active_material.node_tree.nodes))


def overridden(material):
    """A linked collection with a library override."""
    collection, library = bpy.data.collections.new("Kit"), f"{bpy.app.tempdir}/kit.blend"
    obj = dressed(material)
    collection.objects.link(obj)
    bpy.data.libraries.write(library, {collection})
    bpy.data.batch_remove([collection, obj, obj.data, material])
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.collections = ["Kit"]
    wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)


def animated(material):
    dressed(material)
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Roughness"].keyframe_insert("default_value")


def object_space(g):
    return g.bsdf(
        Base_Color=g.out("TexNoise", {"Vector": g.coords("Object"), "Scale": 1.5, "Detail": 0.0})
    )


def object_color(g):
    return g.bsdf(Base_Color=g.node("ObjectInfo").outputs["Color"])


def inverted_colors(g):
    return g.bsdf(Base_Color=g.out("Invert", {1: g.out("VertexColor", layer_name="Dirt")}))


def even_checker(g):
    return g.bsdf(Base_Color=g.out("TexChecker", {1: RED, 2: RED}))


def shadowless(g):
    is_shadow = g.node("LightPath").outputs["Is Shadow Ray"]
    return g.out("MixShader", {0: is_shadow, 1: procedural(g), 2: g.out("BsdfTransparent")})


def plain(material):
    dressed(material)


def displaced(material):
    tree = dressed(material).active_material.node_tree
    noise, relief = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexNoise", "Displacement"))
    noise.inputs["Detail"].default_value, relief.inputs["Scale"].default_value = 0, 0.1
    tree.links.new(noise.outputs[0], relief.inputs["Height"])
    tree.links.new(relief.outputs[0], tree.get_output_node("ALL").inputs["Displacement"])
    material.displacement_method = "DISPLACEMENT"


def copied_beyond_the_export(as_instance):
    def build(material):
        source = dressed(material)
        source.select_set(True)

        def fetch(tree, _):
            info = tree.nodes.new("GeometryNodeObjectInfo")
            info.inputs[0].default_value, info.inputs[1].default_value = source, as_instance
            return info.outputs["Geometry"]

        geometry_nodes(link("Forest", bpy.data.meshes.new("Forest"), (5, 0, 0)), fetch)
        return {"use_selection": True}

    return build


def posed(material):
    SCENES["posed_rig"](material)
    bpy.data.objects.remove(bpy.data.objects["Prop"])


def changing_color(material):
    obj = dressed(material)
    obj.color = RED
    obj.keyframe_insert("color")


def mirrored_but_not_in_the_export(material):
    obj = dressed(material)
    obj.data.transform(Matrix.Translation((1.5, 0, 0)))
    obj.modifiers.new("Mirror", "MIRROR")


def chosen_by_geometry_nodes(material):
    def build(tree, mesh):
        choose = tree.nodes.new("GeometryNodeMaterialSelection")
        keep = tree.nodes.new("GeometryNodeSeparateGeometry")
        choose.inputs[0].default_value, keep.domain = material, "FACE"
        tree.links.new(mesh, keep.inputs[0])
        tree.links.new(choose.outputs[0], keep.inputs["Selection"])
        return keep.outputs[0]

    geometry_nodes(dressed(material), build)


def cut_by_a_hidden_object(material):
    """The cut faces take the first slot, unless the wall has the cutter's very material."""
    for place in ((0.7, 0.7, 0.7), (0, 0, 0)):
        bpy.ops.mesh.primitive_cube_add(location=place)
    cutter, wall = bpy.data.objects
    cutter.data.materials.append(material)
    cutter.hide_set(True)
    for one in (other_material(), material):
        wall.data.materials.append(one)
    wall.data.polygons[0].material_index = 1
    wall.modifiers.new("Cut", "BOOLEAN").object = cutter
    return {"use_visible": True, "export_apply": True}


def beside_other_vertex_colors(material):
    mesh = dressed(material).data
    mesh.materials.append(
        material_of(
            lambda g: g.bsdf(Base_Color=g.out("VertexColor", layer_name="Tint")), name="Plain"
        )
    )
    for face in mesh.polygons[:12]:
        face.material_index = 1
    for name, blue in (("Tint", 0.8), ("Dirt", 0.2)):
        layer = mesh.color_attributes.new(name, "FLOAT_COLOR", "POINT")
        for item, vertex in zip(layer.data, mesh.vertices, strict=True):
            item.color = (0.5 + 0.4 * vertex.co.x, 0.3, blue, 1)


@pytest.mark.parametrize(
    ("build", "shader", "reason"),
    [
        (overridden, procedural, "comes from a library"),
        (modified("ARRAY"), procedural, "only the export of"),
        (SCENES["collection_instances"], world_space, "their own looks"),
        (animated, procedural, "animation"),
        (plain, shadowless, "Light Path"),
        (displaced, procedural, "displacement twice"),
        (copied_beyond_the_export(as_instance=True), world_space, "instances"),
        (copied_beyond_the_export(as_instance=False), object_space, "Geometry Nodes meshes"),
        (changing_color, object_color, "animation"),
        (posed, object_space, "animation"),
        (mirrored_but_not_in_the_export, object_space, "look the same in Blender"),
        (chosen_by_geometry_nodes, procedural, "tells it from a copy"),
        (cut_by_a_hidden_object, even_checker, "tells it from a copy"),
        (beside_other_vertex_colors, inverted_colors, "vertex colours"),
    ],
)
def test_what_cannot_be_carried_is_marked(scene, tmp_path, build, shader, reason):
    options = build(material_of(shader)) or {}
    before = saved_inventory(tmp_path)
    result = fix_scene(tmp_path, export_options=options)
    (repair,) = result.repairs
    assert repair.at_export
    assert reason in repair.steps[-1]
    assert verdicts(result.check) == {"pass"}
    assert saved_inventory(tmp_path)[:2] == before[:2]
    assert marked_materials() == (repair.name,)
    restore(bpy.data.materials)
    assert inventory() == before


def test_a_mesh_carries_its_repair_although_text_cannot(scene, tmp_path):
    material = material_of(procedural)
    without_uvs(dressed(material))
    link("Text", bpy.data.curves.new("Text", "FONT"), (3, 0, 0)).data.materials.append(material)
    (repair,) = fix_scene(tmp_path).repairs
    assert worn() == {"Object": "Material (glTF)", "Text": "Material"}
    assert repair.steps[-1].startswith("Some objects are repaired at export")
    assert marked_materials() == ("Material",)


def test_objects_that_share_a_mesh_but_not_a_look_get_their_own(scene, tmp_path):
    link("Copy", dressed(material_of(world_space)).data, (3, 0, 0))
    before = saved_inventory(tmp_path)
    fix_scene(tmp_path)
    assert all(original_of(obj.active_material) for obj in bpy.data.objects)
    assert bpy.data.objects["Copy"].data == bpy.data.objects["Object"].data
    restore(bpy.data.materials)
    assert inventory() == before


def test_variants_are_repaired_and_restored(scene, tmp_path):
    obj = without_uvs(dressed(material_of(lambda g: g.bsdf(Base_Color=RED), name="Paint")))
    give_variants(obj, 0, New=obj.active_material, Old=material_of(procedural, name="Rust"))

    def variants():
        return [entry[key].name for entry, key in material_pointers(bpy.data.meshes[0])]

    assert verdicts(fix_scene(tmp_path).check) == {"pass"}
    assert variants() == ["Paint", "Rust (glTF)"]
    restore(bpy.data.materials)
    assert (variants(), bpy.data.meshes[0].uv_layers.keys()) == (["Paint", "Rust"], [])


def test_fixing_again_bakes_the_edit_and_piles_up_nothing(scene, tmp_path):
    without_uvs(dressed(material_of(procedural)))
    fix_scene(tmp_path)
    once, green = inventory()[2], np.mean(bpy.data.images[0].pixels[:][1::4])
    ramp = bpy.data.materials["Material"].node_tree.nodes["Color Ramp"]
    ramp.color_ramp.elements[0].color = (0, 1, 0, 1)
    bpy.context.view_layer.objects.active = bpy.data.objects[0]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")
    fix_scene(tmp_path)
    assert inventory()[2] == once
    assert bpy.data.meshes[0].uv_layers.keys() == ["glTF Bake"]
    assert np.mean(bpy.data.images[0].pixels[:][1::4]) > green + 0.1


def test_what_the_user_made_of_a_repair_outlives_it(scene, tmp_path):
    for i, name in enumerate("ABC"):
        without_uvs(dressed(material_of(procedural, name=name), name, (3 * i, 0, 0)))
    fix_scene(tmp_path)
    materials, objects = bpy.data.materials, bpy.data.objects
    mine = materials["A (glTF)"].copy()
    mine.name = "Mine"
    objects["A"].data.materials.append(mine)
    materials["B (glTF)"].node_tree.nodes["Principled BSDF"].inputs["IOR"].default_value = 2
    objects["C"].data.uv_layers["glTF Bake"].uv[0].vector.x += 0.1

    assert restore(materials) == ["B (glTF)"]
    reopen(save(tmp_path / "out.blend"))
    assert set(bpy.data.materials.keys()) == {"A", "B", "C", "Mine", "B (glTF)"}
    assert bpy.data.objects["A"].data.materials.keys() == ["A", "Mine"]
    for name in ("Mine", "B (glTF)"):
        assert bpy.data.materials[name].node_tree.nodes["Image Texture"].image.packed_file
    assert all("glTF Bake" in mesh.uv_layers for mesh in bpy.data.meshes)


def test_a_failure_part_way_changes_nothing(scene, tmp_path):
    for i, name in enumerate("AB"):
        without_uvs(dressed(material_of(procedural, name=name), name, (3 * i, 0, 0)))
    _, additions = planned(tmp_path)
    before = inventory()
    for count in range(1, 5):
        steps = apply(additions)
        for _ in range(count):
            next(steps)
        steps.close()
        assert inventory() == before
    last = bpy.data.objects[additions.assignments[-1].object]
    last.active_material = None
    before = inventory()
    with pytest.raises(BrdfError, match="changed while"):
        apply_at_once(additions)
    assert inventory() == before


def test_relative_images_survive_saving_elsewhere(scene, tmp_path):
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo(), Roughness=g.noise())))
    path, output = save(tmp_path / "in.blend"), tmp_path / "deep" / "down" / "out.blend"
    bpy.data.images[0].unpack(method="WRITE_LOCAL")
    fix_into_copy(save(path), output, VerifyOptions(), FixOptions())
    assert verdicts(verify_blend(output, VerifyOptions())) == {"pass"}


def test_restore_hands_the_roles_of_its_uv_map_on(scene, tmp_path):
    without_uvs(dressed(material_of(procedural)))
    fix_scene(tmp_path)
    maps = bpy.data.objects["Object"].data.uv_layers
    maps.new(name="Mine")
    restore(bpy.data.materials)
    assert [(one.name, one.active, one.active_render) for one in maps] == [("Mine", True, True)]
