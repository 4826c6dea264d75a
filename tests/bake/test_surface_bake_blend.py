"""The surface bake of .blend files, against Cycles' own bakes and renders."""

import math

import bpy
import numpy as np
import OpenImageIO as oiio
import pytest
from bake_reference import image_note, relative_error, save_image, sunny_sky
from look_scenes import paint, solid
from mathutils import Vector
from node_bench import add_node, add_plane, aim_camera, feed, new_material, render

from gltf_brdf.api.surface import bake_surface
from gltf_brdf.bake.environment import world
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.worker import child

SIZE = 32
UP = (0, 0, 1)


@pytest.fixture
def bake(scene, tmp_path, monkeypatch):
    """Saves the scene and bakes it in this Blender. Maps have their bottom row first."""
    monkeypatch.setattr(child, "serving", True)

    def run(**options):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        if not options.keys() & {"light", "environment"}:
            options.setdefault("mode", "reflectance")
        paths = bake_surface(tmp_path / "scene.blend", tmp_path, **{"size": SIZE} | options)
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
        images = {p.stem: oiio.ImageBuf(str(p)) for p in paths if p.suffix == ".exr"}
        return {name: image.get_pixels(oiio.FLOAT)[::-1] for name, image in images.items()}

    return run


def add_light(kind, towards=UP, **settings):
    bpy.ops.object.light_add(type=kind, location=towards)
    lamp = bpy.context.object
    lamp.rotation_euler = Vector(towards).to_track_quat("Z", "Y").to_euler()
    for name, value in {"use_shadow": False, **settings}.items():
        setattr(lamp.data, name, value)
    return lamp


def lambert(source=None):
    """A Lambertian material, whose diffuse reflectance is its colour."""
    material, node = new_material(base_color=(0.2, 0.4, 0.6), metallic=0, specular=0)
    if source:
        kind, output = source
        feed(node.inputs["Base Color"], add_node(material.node_tree, kind).outputs[output])
    return material


def test_a_procedural_material_agrees_with_a_cycles_bake(bake):
    material, node = new_material(
        base_color=(0.9, 0.6, 0.3), metallic=1, clearcoat=0.8, clearcoat_roughness=0.4
    )
    tree, light = material.node_tree, Vector((0.3, 0.2, 0.9)).normalized()
    feed(node.inputs["Roughness"], add_node(tree, "TexNoise", {"Scale": 1.5}).outputs[0])
    plane = add_plane(material)
    add_light("SUN", light, angle=0, energy=1)
    aim_camera(1, SIZE)
    image = bpy.data.images.new("Bake", SIZE, SIZE, float_buffer=True, is_data=True)
    tree.nodes.active = add_node(tree, "TexImage", image=image)
    plane.select_set(True)
    bpy.context.object.select_set(False)
    bpy.context.view_layer.objects.active = plane
    bpy.ops.object.bake(type="COMBINED")
    cycles = np.array(image.pixels).reshape(SIZE, SIZE, 4)[..., :3]

    maps = bake(light=light, maps=["specular", "clearcoat", "attenuation"])
    ours = (maps["Plane_specular"] * maps["Plane_attenuation"] + maps["Plane_clearcoat"]) * light.z
    assert cycles.std() > 0.05
    assert np.abs(ours / cycles - 1).max() < 1e-3


def test_scene_mode_agrees_with_a_cycles_render(bake):
    add_plane(
        new_material(
            base_color=(0.9, 0.6, 0.3),
            metallic=1,
            roughness=0.6,
            clearcoat=1,
            clearcoat_roughness=0.4,
        )[0]
    )
    aim_camera(1, SIZE)
    lamps = [
        add_light("SUN", (1, 0, 2), angle=0, energy=0.5, color=(1, 0.5, 0.2)),
        add_light("POINT", (-0.5, 0.5, 1), shadow_soft_size=0, exposure=1, use_temperature=True),
        add_light("SPOT", (0, -1, 1.5), shadow_soft_size=0, energy=40, spot_blend=0.6),
    ]
    lamps[1].data.temperature = 3000
    lamps[2].scale.x = 1.5
    add_light("POINT").hide_render = True
    cycles = 0
    for lamp in lamps:  # one sample takes one light
        for other in lamps:
            other.hide_render = other != lamp
        cycles += np.moveaxis(render()["Combined"], 0, -1)
    for lamp in lamps:
        lamp.hide_render = False
    lamps[0].hide_viewport = True
    ours = bake(mode="scene", maps=["brdf"])["Plane_brdf"]
    assert np.abs(ours - cycles).sum() / cycles.sum() < 1e-3


def cycles_render(samples):
    bpy.context.scene.cycles.samples = samples
    return np.moveaxis(render()["Combined"], 0, -1)


def add_world(sky, folder):
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    if world.node_tree is None:
        world.use_nodes = True
    image = bpy.data.images.load(str(save_image(folder / "sky.exr", sky)))
    texture = add_node(world.node_tree, "TexEnvironment", image=image)
    world.node_tree.links.new(texture.outputs[0], world.node_tree.nodes["Background"].inputs[0])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("AREA", {"shape": "RECTANGLE", "size": 1.2, "size_y": 0.5}),
        ("AREA", {"shape": "DISK", "size": 0.8, "spread": 1.5}),
        ("POINT", {"shadow_soft_size": 0.3}),
        ("SPOT", {"shadow_soft_size": 0.1, "spot_size": 1.2}),
        ("SUN", {"angle": 0.3}),
        ("WORLD", {}),
    ],
)
def test_soft_lights_and_their_shadows_agree_with_a_cycles_render(
    bake, tmp_path, monkeypatch, kind, settings
):
    values = {"metallic": 1, "roughness": 0.6, "clearcoat": 1, "clearcoat_roughness": 0.1}
    add_plane(new_material(base_color=(0.3, 0.2, 0.1), **values)[0])
    bpy.ops.mesh.primitive_cube_add(size=0.5, location=(0.2, 0.1, 0.5), rotation=(0, 0, 0.5))
    bpy.context.object.visible_camera = False
    aim_camera(1, SIZE)
    if kind == "WORLD":
        monkeypatch.setattr(world, "_RAYS", 0)
        add_world(sunny_sky(128), tmp_path)
    else:
        add_light(kind, (0.5, 0.3, 1.6), use_shadow=True, **settings)
    cycles = cycles_render(1024)
    ours = bake(mode="scene", maps="brdf", objects="Plane")["Plane_brdf"]
    assert cycles.min() < 0.3 * np.median(cycles)
    assert relative_error(ours, cycles) < 0.05


def test_the_world_lights_a_bake_unless_it_is_one_plain_colour(bake, scene, tmp_path, monkeypatch):
    monkeypatch.setattr(world, "_RAYS", 0)
    add_plane(lambert())
    scene.world = bpy.data.worlds.new("World")
    bake(mode="environment", maps="diffuse", size=2)
    assert image_note(tmp_path / "Plane_diffuse.exr", "environment") == "studio"
    add_world(np.repeat([[(1, 2, 3)] * 64, [(9, 9, 9)] * 64], 16, axis=0) * 0.5, tmp_path)
    found = bake(mode="environment", maps="diffuse", size=2)["Plane_diffuse"]
    assert found[0, 0] == pytest.approx((0.1, 0.4, 0.9), rel=0.03)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="working spaces came with Blender 5")
def test_lamps_and_the_world_keep_their_colours_in_a_wide_working_space(bake, scene):
    add_plane(new_material(base_color=(1, 1, 1), metallic=0, specular=0)[0])
    aim_camera(1, SIZE)
    add_light("SUN", angle=0, energy=math.pi, color=(0.5, 0.1, 0))
    scene.world = bpy.data.worlds.new("World")
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0, 0.1, 0.8, 1)
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=True)
    found = bake(mode="scene", maps="diffuse", size=2)["Plane_diffuse"]
    assert np.allclose(found, (0.5, 0.2, 0.8), atol=0.01)


@pytest.mark.parametrize("maker", ["nodes", "vertices"])
def test_scattered_instances_are_baked_each_with_its_own_values(bake, scene, tmp_path, maker):
    material, node = new_material()
    position = add_node(material.node_tree, "NewGeometry").outputs["Position"]
    scaled = add_node(
        material.node_tree, "VectorMath", {0: position, 1: (8, 8, 8)}, operation="DIVIDE"
    )
    material.node_tree.links.new(scaled.outputs[0], node.inputs["Base Color"])
    pebble = add_plane(material)
    bpy.ops.mesh.primitive_plane_add(size=4, location=(4, 4, 1))
    field = bpy.context.object
    field.name = "Field"
    if maker == "vertices":
        pebble.parent, field.instance_type = field, "VERTS"
    else:
        tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        kinds = (
            "NodeGroupInput",
            "GeometryNodeObjectInfo",
            "GeometryNodeInstanceOnPoints",
            "NodeGroupOutput",
        )
        given, info, place, result = map(tree.nodes.new, kinds)
        info.inputs["Object"].default_value = pebble
        tree.links.new(given.outputs[0], place.inputs["Points"])
        tree.links.new(info.outputs["Geometry"], place.inputs["Instance"])
        tree.links.new(place.outputs[0], result.inputs[0])
        field.modifiers.new("Scatter", "NODES").node_group = tree
    image = bake(maps="base_color", objects="Field", layout="fresh", size=64)[
        "Field_instances_base_color"
    ]
    points = scatter(instances(load(tmp_path / "Field_instances_layout.glb"))[0], 100)
    column, row = (points.uv(0) * 64).astype(int)
    assert points.instance.area == pytest.approx(16)
    assert np.abs(image[::-1][row, column] - points.position.T / 8).max() < 0.02


def test_objects_are_taken_as_the_user_sees_them(bake, scene):
    plane = add_plane(lambert(("NewGeometry", "Position")))
    plane.modifiers.new("Displace", "DISPLACE").strength = 0.5  # lifts it by 0.25
    plane.scale = (-0.25, 0.5, 1)
    for frame, height in ((1, 0), (9, 0.5)):
        plane.location = (0.5, 0.5, height)
        plane.keyframe_insert("location", frame=frame)
    scene.frame_set(9)
    plane.hide_viewport = plane.hide_render = True
    v, u = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE
    expected = np.dstack([0.75 - u / 2, v, 0.75 + 0 * u])
    assert np.allclose(bake(maps=["diffuse"])["Plane_diffuse"], expected, atol=1e-4)


def test_the_active_uv_map_or_a_named_one(bake):
    layers = add_plane(lambert(("TexCoord", "UV"))).data.uv_layers
    layers.active = layers.new(name="Flipped")
    for corner in layers.active.uv:
        corner.vector.x = 1 - corner.vector.x
    ramp = (np.arange(SIZE) + 0.5) / SIZE
    assert np.allclose(bake(maps="diffuse")["Plane_diffuse"][..., 0], 1 - ramp, atol=1e-4)
    assert np.allclose(bake(maps="diffuse", uv="UVMap")["Plane_diffuse"][..., 0], ramp, atol=1e-4)


def test_view_dependent_nodes_see_the_bakes_eye(bake):
    add_plane(lambert(("LayerWeight", "Facing")))
    found = bake(light=UP, view=(0.8, 0, 0.6), maps="diffuse")["Plane_diffuse"]
    assert np.allclose(found, 0.4 / math.pi, atol=1e-4)


def test_text_empty_slots_and_collection_instances(bake, scene):
    plane = add_plane(lambert(("ObjectInfo", "Color")))
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(plane)
    scene.collection.objects.unlink(plane)
    bpy.ops.object.collection_instance_add(collection="Kit", location=(5, 0, 0))
    bpy.context.object.color = (0.1, 0.2, 0.3, 1)
    bpy.ops.object.text_add()
    bpy.context.object.data.materials.append(lambert(("TexCoord", "Normal")))
    bpy.ops.mesh.primitive_cube_add()
    with pytest.warns(UserWarning, match='"Text".*fresh layout'):
        maps = bake(maps="diffuse", size=64)
    assert set(maps) == {"Cube_diffuse", "Kit_Plane_diffuse", "Text_diffuse"}
    assert np.allclose(maps["Kit_Plane_diffuse"], (0.1, 0.2, 0.3), atol=1e-4)
    assert np.allclose(maps["Text_diffuse"].max(axis=(0, 1)), UP, atol=1e-4)
    assert maps["Cube_diffuse"].max() == pytest.approx(0.8 * 0.96, abs=0.02)


def test_metaballs_make_one_surface(bake):
    for x in (0, 2):
        bpy.ops.object.metaball_add(location=(x, 0, 0))
        bpy.context.object.data.materials.append(lambert(("NewGeometry", "Position")))
    maps = bake(maps="diffuse", layout="fresh", size=64)
    assert list(maps) == ["Mball_diffuse"]
    assert maps["Mball_diffuse"][..., 0].max() > 3


def test_a_missing_image_is_an_error(bake):
    material = lambert(("TexImage", "Color"))
    image = material.node_tree.nodes["Image Texture"].image = bpy.data.images.new("Lost", 1, 1)
    image.source, image.filepath = "FILE", "//lost.png"
    add_plane(material)
    with pytest.raises(BrdfError, match=r"lost\.png., which is missing"):
        bake()


def test_the_background_blender_leaves_the_file_and_the_open_scene_alone(scene, tmp_path):
    plane, path = add_plane(lambert(("TexChecker", "Color"))), tmp_path / "scene.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    saved = path.read_bytes()
    written = bake_surface(path, tmp_path / "maps", size=8)
    assert [file.name for file in written] == ["Plane_specular.exr", "Plane_clearcoat.exr"]
    assert path.read_bytes() == saved
    assert list(bpy.data.objects) == [plane]


def test_scene_mode_has_the_light_that_bounces_and_metal_reflects_it(bake, scene):
    """In a closed, glowing shell of albedo a, the radiance is 1 / (1 - a) everywhere."""
    add_plane(lambert())
    add_plane(new_material(base_color=(1, 0.8, 0.4), metallic=1, roughness=0.1)[0]).location.x = 3
    glowing = {"Emission_Color": (1, 1, 1, 1), "Emission_Strength": 1, "Specular_IOR_Level": 0}
    solid("ico_sphere", "Shell", paint("Shell", (0.5, 0.25, 0), **glowing), radius=40)
    aim_camera(1, SIZE)
    scene.camera.location.z = 10
    scene.cycles.max_bounces = scene.cycles.diffuse_bounces = 12
    maps = bake(mode="scene", maps="brdf", objects=["Plane", "Plane.001"], size=8)
    radiance = 1 / (1 - np.array([0.5, 0.25, 0]))
    for name, color in (("Plane", (0.2, 0.4, 0.6)), ("Plane.001", (1, 0.8, 0.4))):
        assert np.allclose(maps[f"{name}_brdf"], radiance * color, rtol=0.06)
