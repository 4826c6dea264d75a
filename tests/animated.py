"""Animated materials as artists make them, each on a plane, over frames 1 to 24."""

import bpy
import numpy as np
from assets import X, Y, grain, grey, look, normals_of, picture, read
from cases import BLUE, GOLD, RED

MATERIALS = {}
LAST = 24


def animated(build):
    MATERIALS[build.__name__] = build
    return build


def plane(shader, name="Animated"):
    """Returns the material's nodes."""
    bpy.ops.mesh.primitive_plane_add(rotation=(np.pi / 2, 0, 0))
    material = look(name, shader)
    bpy.context.object.data.materials.append(material)
    bpy.context.scene.frame_end = LAST
    return material.node_tree.nodes


def key(owner, *keys, name="default_value"):
    for frame, value in keys:
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_set(1)


def inputs(nodes):
    return nodes["Principled BSDF"].inputs


def noise(g, scale=2.0):
    return g.out("TexNoise", {0: g.coords("Object"), "Scale": scale, "Detail": 1})


def tile():
    return picture("tile", np.dstack([grain(seed, 2) for seed in range(3)]), kind="PNG")


@animated
def pulse():
    """It is dark but for three frames."""
    nodes = plane(lambda g: g.bsdf(Base_Color=grey(0.1), Emission_Color=GOLD))
    key(inputs(nodes)["Emission Strength"], (1, 0), (9, 0), (11, 3), (13, 0))


@animated
def glow_from_nothing():
    nodes = plane(lambda g: g.bsdf(Base_Color=grey(0.1), Emission_Color=read(g, tile())))
    key(inputs(nodes)["Emission Strength"], (1, 0), (LAST, 2))


@animated
def fade_of_a_procedural():
    nodes = plane(lambda g: g.bsdf(Base_Color=g.ramp(noise(g), (0.3, RED), (0.7, BLUE))))
    key(inputs(nodes)["Alpha"], (1, 1), (LAST, 0))


@animated
def fade_by_a_mix_shader():
    def shader(g):
        return g.out("MixShader", {1: g.bsdf(Base_Color=RED), 2: g.out("BsdfTransparent")})

    key(plane(shader)["Mix Shader"].inputs[0], (4, 0), (20, 1))


@animated
def colour_through_a_ramp():
    nodes = plane(lambda g: g.bsdf(Base_Color=g.ramp(g.value(0), (0, RED), (0.4, GOLD), (1, BLUE))))
    key(nodes["Value"].outputs[0], (1, 0), (LAST, 1))


@animated
def tint_of_an_image():
    nodes = plane(lambda g: g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, read(g, tile()), RED)))
    key(nodes["Mix"].inputs[7], (1, (1, 0.1, 0, 1)), (LAST, (0, 0.3, 1, 1)))


@animated
def driven_roughness():
    nodes = plane(lambda g: g.bsdf(Base_Color=GOLD, Metallic=1))
    driver = inputs(nodes)["Roughness"].driver_add("default_value").driver
    driver.expression = "0.5 + 0.3 * sin(frame / 3)"


@animated
def belt():
    nodes = plane(lambda g: g.bsdf(Base_Color=read(g, tile(), g.mapping(Scale=(2, 1, 1)))))
    key(nodes["Mapping"].inputs["Location"], (1, (0, 0, 0)), (LAST, (1.4, 0.2, 0)))


@animated
def turning_ramped_image():
    def shader(g):
        shade = read(g, picture("shade", grain(3, 2), data=True, kind="PNG"), g.mapping())
        return g.bsdf(Base_Color=g.ramp(shade, (0.2, RED), (0.8, GOLD)))

    key(plane(shader)["Mapping"].inputs["Rotation"], (1, (0, 0, 0)), (LAST, (0, 0, 4)))


@animated
def dissolve():
    def shader(g):
        return g.bsdf(Base_Color=BLUE, Alpha=g.math("GREATER_THAN", noise(g), g.value(0)))

    key(plane(shader)["Value"].outputs[0], (1, 0.1), (LAST, 0.9))


@animated
def swelling_normal_map():
    ribs = picture("ribs", normals_of(np.sin(12 * np.pi * X) * np.sin(6 * np.pi * Y), 8), data=True)
    nodes = plane(lambda g: g.bsdf(Base_Color=GOLD, Normal=g.normal_map(read(g, ribs))))
    key(nodes["Normal Map"].inputs["Strength"], (1, 0), (LAST, 1))


@animated
def object_colour():
    plane(lambda g: g.bsdf(Base_Color=g.node("ObjectInfo").outputs["Color"]))
    key(bpy.context.object, (1, RED), (LAST, BLUE), name="color")


@animated
def strip_in_a_group():
    """A coat that an NLA strip plays twice, keyed inside a node group."""
    group = bpy.data.node_groups.new("Wetness", "ShaderNodeTree")
    group.interface.new_socket("Wet", in_out="OUTPUT", socket_type="NodeSocketFloat")
    value, output = map(group.nodes.new, ("ShaderNodeValue", "NodeGroupOutput"))
    group.links.new(value.outputs[0], output.inputs[0])
    plane(lambda g: g.bsdf(Base_Color=grey(0.02), Coat_Weight=g.out("Group", node_tree=group)))
    key(value.outputs[0], (1, 0), (8, 1))
    action, group.animation_data.action = group.animation_data.action, None
    group.animation_data.nla_tracks.new().strips.new("Rain", 5, action).repeat = 2
