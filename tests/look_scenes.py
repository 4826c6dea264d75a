"""Whole pictures of several kinds, for `bake look`: python look_scenes.py FOLDER [NAME...]"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector

SCENES = {}
SECOND_VIEWS = {
    "pedestal": ((-2.0, -2.3, 1.3), (0, 0, 0.5)),
    "bar": ((-1.9, -1.6, 1.7), (0.6, 1.2, 0.9)),
    "yard": ((-4.5, -4, 2.6), (0, 0, 0.7)),
}
"""For each scene, a position and a target that the bake is not told of."""


def scene(build):
    def fresh(folder):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        render = bpy.context.scene.render
        render.engine, render.resolution_x, render.resolution_y = "CYCLES", 512, 512
        build()
        bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder, f"{build.__name__}.blend")))
        return path

    SCENES[build.__name__] = fresh
    return fresh


def paint(name, color, roughness=0.6, **inputs):
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    sockets = material.node_tree.nodes["Principled BSDF"].inputs
    for key, value in {"Base_Color": (*color, 1), "Roughness": roughness, **inputs}.items():
        sockets[key.replace("_", " ")].default_value = value
    return material


def glow(name, color, strength):
    return paint(name, (0, 0, 0), Emission_Color=(*color, 1), Emission_Strength=strength)


def solid(kind, name, material, at=(0, 0, 0), stretch=(1, 1, 1), **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=at, **options)
    obj = bpy.context.object
    obj.name, obj.scale = name, stretch
    obj.data.materials.append(material)
    obj.data.shade_smooth()
    obj.data.set_sharp_from_angle(angle=0.7)
    return obj


def box(name, material, at, size):
    return solid("cube", name, material, at, size, size=1)


def copy(obj, at, **changes):
    twin = obj.copy()
    for name, value in {"location": at, **changes}.items():
        setattr(twin, name, value)
    bpy.context.scene.collection.objects.link(twin)
    return twin


def aim(data, at, towards, **settings):
    for name, value in settings.items():
        setattr(data, name, value)
    obj = bpy.data.objects.new(data.name, data)
    obj.location = at
    obj.rotation_euler = (Vector(towards) - Vector(at)).to_track_quat("-Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(obj)
    return obj


def lamp(kind, at, towards=(0, 0, 0), **settings):
    return aim(bpy.data.lights.new(kind.title(), kind), at, towards, **settings)


def camera(at, towards, **settings):
    bpy.context.scene.camera = aim(bpy.data.cameras.new("Camera"), at, towards, **settings)
    return bpy.context.scene.camera


def world(color, strength=1):
    made = bpy.context.scene.world = bpy.data.worlds.new("World")
    if made.node_tree is None:
        made.use_nodes = True
    background = made.node_tree.nodes["Background"]
    background.inputs[0].default_value, background.inputs[1].default_value = (*color, 1), strength
    return background


def view(transform, **settings):
    for name, value in {"view_transform": transform, **settings}.items():
        setattr(bpy.context.scene.view_settings, name, value)


def figure(material, at, height=1.6):
    """A skinned column with a head, which bows between frames 1 and 20. The frame is 8."""
    body = solid("uv_sphere", "Figure", material, segments=24, ring_count=24)
    for vertex in body.data.vertices:
        level = (vertex.co.z + 1) / 2
        waist = 1 - 0.6 * math.exp(-(((level - 0.78) / 0.05) ** 2))
        vertex.co = (*(vertex.co.xy * 0.15 * height * waist), level * height)
    rig = aim(bpy.data.armatures.new("Rig"), at, Vector(at) - Vector((0, 0, 1)))
    rig.rotation_euler = (0, 0, 0)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    hips, chest = (rig.data.edit_bones.new(name) for name in ("Hips", "Chest"))
    hips.tail = chest.head = (0, 0, height / 2)
    chest.tail, chest.parent = (0, 0, height), hips
    bpy.ops.object.mode_set(mode="OBJECT")
    groups = [body.vertex_groups.new(name=name) for name in ("Hips", "Chest")]
    for vertex in body.data.vertices:
        upper = min(max(3 * vertex.co.z / height - 1, 0), 1)
        for group, weight in zip(groups, (1 - upper, upper), strict=True):
            group.add([vertex.index], weight, "REPLACE")
    body.parent, body.modifiers.new("Armature", "ARMATURE").object = rig, rig
    bone = rig.pose.bones["Chest"]
    bone.rotation_mode = "XYZ"
    for frame, angle in ((1, 0), (20, 1.2)):
        bone.rotation_euler.z = angle
        bone.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(8)
    return body


@scene
def pedestal():
    """Three things on a round, glossy stage before a curved backdrop, under spots. Filmic."""
    sweep = [(-6, 0), *((1 + math.sin(a / 5), 1 - math.cos(a / 5)) for a in range(9)), (2, 4)]
    mesh = bpy.data.meshes.new("Backdrop")
    faces = [(2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2) for i in range(len(sweep) - 1)]
    mesh.from_pydata([(x, y, z) for y, z in sweep for x in (-6, 6)], [], faces, shade_flat=False)
    mesh.materials.append(paint("Paper", (0.35, 0.4, 0.5), 0.8))
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Backdrop", mesh))
    stone = paint("Stone", (0.5, 0.47, 0.42), 0.25)
    solid("cylinder", "Stage", stone, (0, 0, 0.1), radius=0.8, depth=0.2, vertices=64)
    steel = paint("Steel", (0.8, 0.8, 0.82), 0.15, Metallic=1)
    solid("uv_sphere", "Ball", steel, (-0.38, -0.15, 0.4), radius=0.2)
    clay = paint("Clay", (0.7, 0.25, 0.1), 0.45)
    solid("monkey", "Head", clay, (0.15, 0.15, 0.5), size=0.6).modifiers.new("Smooth", "SUBSURF")
    lacquer = paint("Lacquer", (0.03, 0.2, 0.1), Coat_Weight=1)
    solid("torus", "Ring", lacquer, (0.35, -0.38, 0.25), major_radius=0.15, minor_radius=0.05)
    world((0.1, 0.11, 0.14))
    spot = {"spot_size": 0.8, "spot_blend": 0.4, "shadow_soft_size": 0.1}
    lamp("SPOT", (-2, -2, 3), (0, 0, 0.3), energy=450, color=(1, 0.9, 0.75), **spot)
    lamp("SPOT", (2.5, -0.5, 2.5), (0, 0, 0.3), energy=200, color=(0.6, 0.75, 1), **spot)
    camera((1, -3, 1.4), (0, 0, 0.4), lens=55)
    view("Filmic", look="Medium High Contrast", exposure=-0.3)


@scene
def bar():
    """One inside-out box, lit by glowing strips and a spot, with copies of a stool. AgX, curves."""
    box("Room", paint("Plaster", (0.55, 0.5, 0.45), 0.85), (0, 0, 1.35), (5, 4.5, 2.7))
    box("Boards", paint("Boards", (0.2, 0.12, 0.07), 0.4), (0, 0, 0.01), (5, 4.5, 0.02))
    box("Counter", paint("Counter", (0.05, 0.12, 0.2), 0.5), (0, 1.2, 0.52), (3, 0.6, 1))
    box("Slab", paint("Marble", (0.8, 0.78, 0.75), 0.2), (0, 1.2, 1.045), (3.2, 0.8, 0.05))
    box("Neon", glow("Pink", (1, 0.15, 0.4), 25), (-0.8, 2.2, 1.9), (1.4, 0.04, 0.04))
    box("Panel", glow("White", (1, 0.85, 0.65), 12), (0.3, 0, 2.68), (1.5, 0.4, 0.04))
    chrome, leather = paint("Chrome", (0.8,) * 3, 0.2, Metallic=1), paint("Hide", (0.4, 0.05, 0.03))
    post = solid("cylinder", "Post", chrome, (-1, 0.45, 0.36), radius=0.03, depth=0.68)
    seat = solid("cylinder", "Seat", leather, (-1, 0.45, 0.73), radius=0.18, depth=0.07)
    for x in (-0.3, 0.4, 1.1):
        copy(post, (x, 0.45, 0.36))
        copy(seat, (x, 0.45, 0.73))
    bottle = paint("Bottle", (0.05, 0.3, 0.08), 0.1)
    first = solid(
        "cone", "Bottle", bottle, (0.3, 1.3, 1.22), radius1=0.06, radius2=0.015, depth=0.3
    )
    for x in (0.5, 0.75, 0.9):
        copy(first, (x, 1.2 + x / 5, 1.22))
    lamp("SPOT", (1.6, 1.5, 2.6), (1.7, 2.2, 1), energy=60, spot_size=1, color=(0.5, 0.8, 1))
    camera((1.6, -2, 1.5), (-0.2, 1.2, 1.1), lens=24)
    view("AgX", look="AgX - Punchy", exposure=1, use_curve_mapping=True)
    curves = bpy.context.scene.view_settings.curve_mapping
    curves.curves[2].points.new(0.4, 0.46)
    curves.update()


@scene
def yard():
    """A skinned figure among instanced trees, on ground that reaches the horizon. Standard."""
    solid("plane", "Ground", paint("Sand", (0.45, 0.38, 0.26), 0.9), size=400)
    tree = bpy.data.collections.new("Tree")
    trunk = solid(
        "cylinder", "Trunk", paint("Bark", (0.2, 0.1, 0.05)), (0, 0, 0.5), (0.1, 0.1, 0.55)
    )
    crown = solid("ico_sphere", "Crown", paint("Leaves", (0.1, 0.3, 0.06)), (0, 0, 1.5), radius=0.6)
    crown.data.shade_flat()
    for obj in (trunk, crown):
        bpy.context.scene.collection.objects.unlink(obj)
        tree.objects.link(obj)
    empty = bpy.data.objects.new("Tree", None)
    empty.instance_type, empty.instance_collection = "COLLECTION", tree
    for n in range(9):
        place = (2.6 * math.cos(0.45 * n - 0.3), 1 + 2.2 * math.sin(0.45 * n - 0.3), 0)
        copy(empty, place, scale=(0.8 + n % 3 / 5,) * 3)
    box("Bench", paint("Paint", (0.6, 0.6, 0.65), 0.4), (1, 0.3, 0.2), (1.2, 0.4, 0.4))
    figure(paint("Coat", (0.6, 0.12, 0.08), 0.5), (-0.5, -0.3, 0))
    world((0.35, 0.5, 0.8), 0.7)
    lamp("SUN", (-3, -4, 5), energy=3, color=(1, 0.95, 0.85))
    camera((2.5, -6, 2), (0, 0, 0.9), lens=40, shift_y=0.03, clip_end=1000)
    view("Standard")


if __name__ == "__main__":
    for name in sys.argv[2:] or SCENES:
        SCENES[name](Path(sys.argv[1]).absolute())
