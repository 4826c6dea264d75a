"""Remembered results are those that a fresh check gives, and only what changed is measured."""

import random
import shutil
import time
from dataclasses import asdict

import bpy
import numpy as np
import pytest
from shell_scenes import add_plane, link_base_color

from gltf_brdf.api.verify import verify_job
from gltf_brdf.errors import BrdfError
from gltf_brdf.session import commands, settings
from gltf_brdf.session.tasks import Run
from gltf_brdf.worker import Job, Worker, working_copy

pytestmark = pytest.mark.usefixtures("addon")

NAMES = ("Textured", "Gradient", "Painted", "Plain")


def write_image(path, level):
    image = bpy.data.images.new("Scratch", 4, 4)
    image.pixels = [value for i in range(16) for value in (level * (i % 3), level, 0.2, 1)]
    image.save(filepath=str(path))
    bpy.data.images.remove(image)


@pytest.fixture
def folder(scene, tmp_path):
    """With four planes in the scene, whose losses depend on all that an edit can change."""
    write_image(tmp_path / "wood.png", 0.3)
    textured, gradient, painted, _ = (add_plane(name, 3 * i) for i, name in enumerate(NAMES))
    texture = link_base_color(textured, "ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(tmp_path / "wood.png"))

    tree, ramp = gradient.node_tree, link_base_color(gradient, "ShaderNodeValToRGB")
    group = tree.nodes.new("ShaderNodeGroup")
    inner = group.node_tree = bpy.data.node_groups.new("Place", "ShaderNodeTree")
    inner.interface.new_socket("Value", in_out="OUTPUT", socket_type="NodeSocketFloat")
    place, scale, out = map(
        inner.nodes.new, ("ShaderNodeNewGeometry", "ShaderNodeMath", "NodeGroupOutput")
    )
    scale.operation, scale.inputs[1].default_value = "MULTIPLY", 0.4
    inner.links.new(place.outputs["Position"], scale.inputs[0])
    inner.links.new(scale.outputs[0], out.inputs[0])
    tree.links.new(group.outputs[0], ramp.inputs[0])

    bpy.data.objects["Painted"].data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    gamma = link_base_color(painted, "ShaderNodeGamma")
    gamma.inputs["Gamma"].default_value = 2
    paint = painted.node_tree.nodes.new("ShaderNodeVertexColor")
    painted.node_tree.links.new(paint.outputs["Color"], gamma.inputs["Color"])
    return tmp_path


def node(material, name):
    return bpy.data.materials[material].node_tree.nodes[name]


def any_object(rng):
    return bpy.data.objects[rng.choice(NAMES)]


def set_input(rng, folder):
    node("Plain", "Principled BSDF").inputs["Specular IOR Level"].default_value = rng.random() / 3


def move_ramp(rng, folder):
    node("Gradient", "Color Ramp").color_ramp.elements[1].color = (rng.random(), 0.2, 0.1, 1)


def edit_group(rng, folder):
    bpy.data.node_groups["Place"].nodes["Math"].inputs[1].default_value = rng.uniform(0.1, 0.9)


def toggle_uv_map(rng, folder):
    layers = bpy.data.objects["Textured"].data.uv_layers
    layers.remove(layers[0]) if layers else layers.new()


def paint_vertices(rng, folder):
    """As scripts do it, which Blender does not report."""
    colours = bpy.data.objects["Painted"].data.color_attributes[0].data
    colours.foreach_set("color", np.tile([rng.random(), 0.5, 0.5, 1], len(colours)))


def move_vertex_in_edit_mode(rng, folder):
    import bmesh

    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Gradient"]
    obj.hide_viewport = False
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(obj.data).verts)).co.x -= rng.uniform(0.5, 1)


def move_object(rng, folder):
    bpy.data.objects["Gradient"].location.y -= rng.uniform(0.5, 1)


def move_parent(rng, folder):
    obj = bpy.data.objects["Gradient"]
    if not obj.parent:
        obj.parent = bpy.data.objects.new("Parent", None)
        bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.location.z += rng.uniform(0.5, 1)


def edit_modifier(rng, folder):
    modifiers = bpy.data.objects["Plain"].modifiers
    (modifiers.get("Array") or modifiers.new("Array", "ARRAY")).count += 1


def rewrite_image(rng, folder):
    write_image(folder / "wood.png", rng.uniform(0.1, 0.45))


def toggle_image_file(rng, folder):
    here, away = folder / "wood.png", folder / "away.png"
    shutil.move(*((here, away) if here.exists() else (away, here)))


def toggle_color_space(rng, folder):
    space = bpy.data.images["wood.png"].colorspace_settings
    space.name = "sRGB" if space.is_data else "Non-Color"


def animate_and_change_frame(rng, folder):
    socket = bpy.data.node_groups["Place"].nodes["Math"].inputs[1]
    for frame, value in ((0, 0.1), (20, 0.9)):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_set(rng.randrange(2, 20))


def swap_material(rng, folder):
    bpy.data.objects["Plain"].material_slots[0].material = bpy.data.materials[rng.choice(NAMES)]


def toggle_hidden(rng, folder):
    obj = bpy.data.objects["Painted"]
    obj.hide_set(not obj.hide_get())
    bpy.context.scene["glTF2ExportSettings"] = {"use_visible": True}


def duplicate(rng, folder):
    copy = bpy.data.objects["Gradient"].copy()
    copy.location.y += rng.uniform(3, 9)
    bpy.context.scene.collection.objects.link(copy)


def ignore_finding(rng, folder):
    owner = rng.choice([bpy.data.materials["Gradient"], bpy.context.scene])
    owner["gltf_brdf_ignore"] = "" if owner.get("gltf_brdf_ignore") else "PROCEDURAL"


def set_exposure(rng, folder):
    bpy.context.scene.view_settings.exposure = rng.random()


def set_tolerance(rng, folder):
    bpy.context.scene.gltf_brdf.tolerance = rng.choice([1, 20, 90])


def add_drawing(rng, folder):
    bpy.ops.object.grease_pencil_add(type="STROKE")


EDITS = (
    *(set_input, move_ramp, edit_group, toggle_uv_map, paint_vertices, move_vertex_in_edit_mode),
    *(move_object, move_parent, edit_modifier, rewrite_image, toggle_image_file, swap_material),
    *(toggle_color_space, animate_and_change_frame, toggle_hidden, duplicate, ignore_finding),
    *(set_exposure, set_tolerance, add_drawing),
)


def options():
    return settings.of(bpy.context.scene).verify_options()


def remembered():
    return Run(commands.verify(options())).finish()


@pytest.fixture
def jobs(monkeypatch):
    """For each job from now on, the .blend files that it was sent."""
    asked, submit = [], Worker.submit

    def noting(self, job):
        asked.append([file.name for file in self.scratch.glob("files/*.blend")])
        submit(self, job)

    monkeypatch.setattr(Worker, "submit", noting)
    return asked


def test_after_random_edits_the_remembered_result_is_the_fresh_one(folder):
    rng = random.Random(15)
    edits = [*EDITS, move_ramp, set_input, move_ramp]
    rng.shuffle(edits)
    remembered()
    with Worker() as other:
        for edit in edits:
            edit(rng, folder)
            result = remembered()
            copy = working_copy.save(other.scratch)
            other.submit(Job(working_copy.run_on, copy, Job(verify_job, copy.file, options())))
            while not other.poll():
                time.sleep(0.01)
            fresh = other.result()
            for one, expected in zip(result.materials, fresh.materials, strict=True):
                assert asdict(one) == asdict(expected), edit.__name__
            said = [[(f.severity, f.message) for f in one.findings] for one in (result, fresh)]
            assert said[0] == said[1], edit.__name__
            if bpy.context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")


def test_only_what_changed_is_sent_and_measured(folder, jobs):
    bpy.context.scene.view_settings.view_transform = "Standard"
    node("Plain", "Principled BSDF").inputs["IOR"].default_value = 1.45
    first = {result.name: result for result in remembered().materials}
    bpy.data.objects["Plain"].select_set(False)
    node("Gradient", "Color Ramp").location.x += 100
    bpy.context.scene.frame_set(5)
    remembered()
    assert jobs == [["untitled.blend"]]

    move_ramp(random.Random(0), folder)
    second = {result.name: result for result in remembered().materials}
    assert jobs[1:] == [["objects.blend"]]
    assert [name for name in NAMES if second[name] is not first[name]] == ["Gradient"]

    toggle_uv_map(None, folder)
    third = {result.name: result for result in remembered().materials}
    assert [name for name in NAMES if third[name] is not second[name]] == ["Textured"]
    assert (second["Textured"].verdict, third["Textured"].verdict) == ("pass", "fail")


def verdicts():
    return {result.name: result.verdict for result in remembered().materials}


def test_a_material_is_checked_again_when_another_takes_its_meshs_colours(scene):
    materials = [add_plane("First"), add_plane("Second")]
    bpy.data.batch_remove(bpy.data.objects)
    bpy.ops.mesh.primitive_cube_add()
    mesh, readers = bpy.context.object.data, []
    for name, color in (("Red", (1, 0, 0, 1)), ("Blue", (0, 0, 1, 1))):
        layer = mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
        layer.data.foreach_set("color", color * len(layer.data))
    for material in materials:
        mesh.materials.append(material)
        readers.append(link_base_color(material, "ShaderNodeVertexColor"))
        readers[-1].layer_name = "Blue"
    mesh.polygons[0].material_index = 1
    assert verdicts()["Second"] == "pass"

    readers[0].layer_name = "Red"
    assert verdicts()["Second"] == "fail"


def test_a_property_that_a_script_sets_reaches_the_material_that_it_drives(scene):
    checker = link_base_color(add_plane("Driven"), "ShaderNodeTexChecker")
    checker.inputs[1].default_value = checker.inputs[2].default_value = (1, 1, 1, 1)
    scene["green"] = 1.0
    driver = checker.inputs[1].driver_add("default_value", 1).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, '["green"]'
    assert verdicts() == {"Driven": "pass"}

    scene["green"] = 0.0
    assert verdicts() == {"Driven": "fail"}


def test_a_library_that_has_changed_on_disk_must_be_reloaded(scene, tmp_path):
    library, material = str(tmp_path / "library.blend"), add_plane("Linked")
    bpy.data.libraries.write(str(tmp_path / "plain.blend"), {material})
    link_base_color(material, "ShaderNodeTexChecker")
    bpy.data.libraries.write(library, {material})
    bpy.data.materials.remove(material)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.materials = ["Linked"]
    bpy.data.objects["Linked"].data.materials[0] = linked.materials[0]

    shutil.copyfile(tmp_path / "plain.blend", library)
    with pytest.raises(BrdfError, match=r"library\.blend.*reload"):
        remembered()
    bpy.data.libraries[0].reload()
    assert list(verdicts().values()) == ["pass"]


def test_a_volume_is_missed_only_while_it_is_there_to_be_seen(folder):
    def is_missed():
        return "NOT_A_MESH" in [finding.code for finding in remembered().findings]

    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 9))  # No material's key leads to this one.
    bpy.ops.object.volume_add()
    cloud = bpy.context.object
    assert not is_missed()
    cloud.modifiers.new("Cloud", "MESH_TO_VOLUME").object = bpy.data.objects["Cube"]
    assert is_missed()
    cloud.hide_render = True
    assert not is_missed()
