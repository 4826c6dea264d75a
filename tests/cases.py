"""Small materials whose fate under the stock exporter is known (model-labelled).

Each case is one shader on one curved patch. `inputs` are the Principled inputs at fault, or
"Surface"; `bake` says whether textures can repair it: "yes", "approximate" or "no".
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

Node = bpy.types.Node
Socket = bpy.types.NodeSocket

VERSIONS = ("4.5", "5.2")
BEFORE_5 = ("4.5",)
VERSION = VERSIONS[bpy.app.version >= (5, 0)]

DARK = (0.02, 0.02, 0.025, 1.0)
RED = (0.7, 0.05, 0.03, 1.0)
BLUE = (0.04, 0.15, 0.7, 1.0)
GOLD = (0.9, 0.6, 0.2, 1.0)

# Patterns are smooth and tile, so texture filtering does not decide a verdict.
SIZE = 64
V, U = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE


def wave(u: int, v: int, low: float = 0.1, high: float = 0.9) -> np.ndarray:
    """A sine with u periods across the image and v periods up it."""
    return low + (high - low) * (0.5 + 0.5 * np.sin(2 * np.pi * (u * U + v * V)))


ALBEDO = (wave(1, 0, 0.25), wave(0, 1, 0.25), wave(1, 1, 0.25))
GREY = (wave(2, 1),) * 3
MASK = (wave(1, -2, 0.0, 1.0),) * 3
_X, _Y = wave(2, 0, -0.45, 0.45), wave(0, 3, -0.55, 0.55)
NORMALS = tuple(0.5 + 0.5 * c for c in (_X, _Y, np.sqrt(1 - _X**2 - _Y**2)))


class Graph:
    """Shorthand for building a node tree. An input takes a value or an output socket."""

    def __init__(self, tree: bpy.types.NodeTree, obj: bpy.types.Object) -> None:
        self.tree, self.obj = tree, obj

    def node(self, kind: str, inputs: dict | None = None, **props: Any) -> Node:
        node = self.tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
        for name, value in props.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            if isinstance(value, Socket):
                self.tree.links.new(value, node.inputs[key])
            elif value is not None:
                node.inputs[key].default_value = value
        return node

    def out(self, kind: str, inputs: dict | None = None, **props: Any) -> Socket:
        return self.node(kind, inputs, **props).outputs[0]

    def bsdf(self, **inputs: Any) -> Socket:
        """A Principled BSDF; underscores in the keywords stand for spaces."""
        return self.out("BsdfPrincipled", {k.replace("_", " "): v for k, v in inputs.items()})

    def image(self, planes: tuple, space: str, uv: Socket | None = None, **props: Any) -> Node:
        size = len(planes[0])
        image = bpy.data.images.new("Image", size, size, alpha=len(planes) == 4)
        image.colorspace_settings.name = space
        pixels = np.ones((size, size, 4), np.float32)
        pixels[..., : len(planes)] = np.stack(planes, axis=-1)
        image.pixels.foreach_set(pixels.ravel())
        image.pack()
        return self.node("TexImage", {"Vector": uv}, image=image, **props)

    def albedo(self, uv: Socket | None = None, **props: Any) -> Socket:
        return self.image(ALBEDO, "sRGB", uv, **props).outputs["Color"]

    def data(self, planes: tuple = GREY, uv: Socket | None = None) -> Socket:
        return self.image(planes, "Non-Color", uv).outputs["Color"]

    def value(self, value: float) -> Socket:
        socket = self.out("Value")
        socket.default_value = value
        return socket

    def math(self, operation: str, a: Any, b: Any = None) -> Socket:
        return self.out("Math", {0: a, 1: b}, operation=operation)

    def mix(self, blend: str, factor: Any, a: Any, b: Any, **props: Any) -> Socket:
        inputs = {0: factor, 6: a, 7: b}
        return self.node("Mix", inputs, data_type="RGBA", blend_type=blend, **props).outputs[2]

    def ramp(self, factor: Socket, *stops: tuple[float, tuple]) -> Socket:
        node = self.node("ValToRGB", {0: factor})
        for element, (position, color) in zip(node.color_ramp.elements, stops, strict=False):
            element.position, element.color = position, color
        return node.outputs["Color"]

    def noise(self) -> Socket:
        """Procedural blotches that span the range 0 to 1."""
        noise = self.out("TexNoise", {"Scale": 3.0, "Detail": 0.0})
        return self.out("MapRange", {0: noise, 1: 0.3, 2: 0.7})

    def coords(self, output: str = "UV") -> Socket:
        return self.node("TexCoord").outputs[output]

    def mapping(self, vector: Socket | None = None, **inputs: Any) -> Socket:
        return self.out("Mapping", {"Vector": vector or self.coords(), **inputs})

    def normal_map(self, color: Socket, **props: Any) -> Socket:
        return self.out("NormalMap", {"Color": color}, **props)

    def bump(self, height: Socket) -> Socket:
        return self.out("Bump", {"Height": height, "Distance": 0.15})

    def group(self, kind: str, build: Callable[[Graph, Socket], Socket], color: Any) -> Socket:
        """A node group with one colour input and one output of the given socket kind."""
        tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
        tree.interface.new_socket("In", in_out="INPUT", socket_type="NodeSocketColor")
        tree.interface.new_socket("Out", in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        inner = Graph(tree, self.obj)
        inner.node("NodeGroupOutput", {0: build(inner, inner.out("NodeGroupInput"))})
        return self.out("Group", {0: color}, node_tree=tree)

    def second_uv(self) -> str:
        """Add a UV map that is the first one given a quarter turn, and return its name."""
        layers = self.obj.data.uv_layers
        uv = np.array([loop.uv for loop in layers[0].data])
        layer = layers.new(name="UVMap.001")
        layer.data.foreach_set("uv", np.c_[uv[:, 1], 1 - uv[:, 0]].ravel())
        return layer.name

    def vertex_color(self) -> Socket:
        mesh = self.obj.data
        layer = mesh.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
        for item, vertex in zip(layer.data, mesh.vertices, strict=True):
            x, y = (0.5 + 0.5 * c for c in vertex.co.xy)
            item.color = (x, y, 1 - x, 1)
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
        return self.out("VertexColor", layer_name="Color")


def dome(cells: int = 12) -> bpy.types.Object:
    """A smooth curved patch whose UVs fill the unit square once."""
    n = cells + 1
    uv = np.mgrid[:n, :n][::-1].reshape(2, -1).T / cells
    xy = 2 * uv - 1
    corners = [row * n + column for row in range(cells) for column in range(cells)]
    faces = [(i, i + 1, i + n + 1, i + n) for i in corners]
    mesh = bpy.data.meshes.new("Mesh")
    mesh.from_pydata(np.c_[xy, 0.5 * (2 - (xy**2).sum(axis=1))].tolist(), [], faces)
    mesh.uv_layers.new(name="UVMap").data.foreach_set("uv", uv[np.ravel(faces)].ravel())
    mesh.shade_smooth()
    obj = bpy.data.objects.new("Object", mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


Shader = Callable[[Graph], Socket]


@dataclass(frozen=True)
class Case:
    shader: Shader
    cause: str
    inputs: tuple[str, ...] = ()
    bake: str | None = None
    differs_on: tuple[str, ...] = ()

    @property
    def faults(self) -> tuple[str, ...]:
        """The inputs at fault under the running Blender."""
        return self.inputs if VERSION in self.differs_on else ()

    def build(self) -> bpy.types.Object:
        """Adds this case to the open file."""
        obj = dome()
        obj.data.materials.append(material_of(self.shader, obj))
        return obj


def material_of(shader: Shader, obj: Any = None, name: str = "Material") -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    graph = Graph(tree, obj)
    output = graph.node("OutputMaterial", name="Output")
    if surface := shader(graph):
        tree.links.new(surface, output.inputs["Surface"])
    return material


CASES: dict[str, Case] = {}


def _register(**fields: Any) -> Callable[[Shader], Shader]:
    def add(shader: Shader) -> Shader:
        CASES[shader.__name__] = Case(shader, shader.__doc__, **fields)
        return shader

    return add


def differs(*inputs: str, bake: str = "yes", on: tuple[str, ...] = VERSIONS):
    return _register(inputs=inputs, bake=bake, differs_on=on)


def faithful():
    return _register()


# Base colour


@differs("Base Color")
def noise_color(g: Graph) -> Socket:
    """A procedural colour has no image to export and becomes white."""
    return g.bsdf(Base_Color=g.ramp(g.noise(), (0, RED), (1, BLUE)))


@differs("Base Color")
def ramp_recolor(g: Graph) -> Socket:
    """The Color Ramp is skipped and the grey image behind it is exported."""
    return g.bsdf(Base_Color=g.ramp(g.data(), (0.2, RED), (0.8, GOLD)))


@differs("Base Color")
def mix_tint(g: Graph) -> Socket:
    """A colour blended over the image in Mix mode is dropped."""
    return g.bsdf(Base_Color=g.mix("MIX", 0.7, g.albedo(), RED))


@differs("Base Color")
def multiply_two_images(g: Graph) -> Socket:
    """Of two multiplied images only the first is exported."""
    return g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, g.albedo(), g.data()))


@differs("Base Color")
def image_alpha_unlinked(g: Graph) -> Socket:
    """With the Alpha output unused Cycles darkens the colour by it; glTF does not."""
    return g.bsdf(Base_Color=g.image((*ALBEDO, wave(1, -2, 0.2, 1.0)), "sRGB").outputs["Color"])


@differs("Base Color")
def color_as_non_color(g: Graph) -> Socket:
    """A Non-Color image is copied unchanged into a slot that glTF decodes as sRGB."""
    return g.bsdf(Base_Color=g.data(ALBEDO))


@differs("Base Color", bake="no")
def facing_color(g: Graph) -> Socket:
    """The colour depends on the view direction, which no texture can hold."""
    return g.bsdf(Base_Color=g.mix("MIX", g.node("LayerWeight").outputs["Facing"], RED, BLUE))


# Roughness and metallic


@differs("Roughness")
def roughness_as_srgb(g: Graph) -> Socket:
    """An sRGB image is copied unchanged into a slot that glTF reads as linear."""
    return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=g.image(GREY, "sRGB").outputs[0])


@differs("Roughness")
def gloss_inverted(g: Graph) -> Socket:
    """The Invert node is skipped, so gloss is exported as roughness."""
    return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=g.out("Invert", {"Color": g.data()}))


@differs("Metallic", "Roughness")
def noise_metal_rough(g: Graph) -> Socket:
    """Procedural metallic and roughness both fall back to the glTF default of 1."""
    noise = g.noise()
    roughness = g.out("MapRange", {0: noise, 3: 0.5, 4: 0.2})
    return g.bsdf(Base_Color=RED, Metallic=noise, Roughness=roughness)


@differs("Roughness")
def metal_rough_two_mappings(g: Graph) -> Socket:
    """Metallic and roughness share one glTF texture, so one loses its own Mapping."""
    roughness = g.data(GREY, g.mapping(Scale=(2, 2, 1)))
    return g.bsdf(Base_Color=GOLD, Metallic=g.data(MASK), Roughness=roughness)


# Normals


@differs("Normal")
def bump_image(g: Graph) -> Socket:
    """The height image behind a Bump node is exported as if it were a normal map."""
    return g.bsdf(Base_Color=RED, Roughness=0.3, Normal=g.bump(g.data()))


@differs("Normal")
def normal_green_flipped(g: Graph) -> Socket:
    """Nodes that flip the green channel of a DirectX normal map are skipped."""
    red, green, blue = g.node("SeparateColor", {0: g.data(NORMALS)}).outputs
    color = g.out("CombineColor", {0: red, 1: g.math("SUBTRACT", 1.0, green), 2: blue})
    return g.bsdf(Base_Color=RED, Roughness=0.3, Normal=g.normal_map(color))


# Texture coordinates


@differs("Base Color")
def box_projection(g: Graph) -> Socket:
    """Object coordinates and box projection are replaced by the UV map."""
    return g.bsdf(Base_Color=g.albedo(g.coords("Object"), projection="BOX"))


# Alpha and emission


@differs("Emission Strength")
def emission_strength_image(g: Graph) -> Socket:
    """An image on Emission Strength is dropped and the whole surface glows."""
    return g.bsdf(Base_Color=DARK, Emission_Color=GOLD, Emission_Strength=g.data(MASK))


# Specular, IOR, coat, sheen and thin film


@differs("IOR")
def ior_alone(g: Graph) -> Socket:
    """IOR is omitted unless specular, transmission or volume is exported too, yet it sets F0."""
    return g.bsdf(Base_Color=DARK, Roughness=0.3, IOR=2.4)


@differs("Specular IOR Level")
def specular_image_color(g: Graph) -> Socket:
    """The image's alpha is exported, though its Color output is the one linked."""
    return g.bsdf(Base_Color=DARK, Roughness=0.3, Specular_IOR_Level=g.data(MASK))


@differs("Coat IOR", bake="approximate")
def coat_ior(g: Graph) -> Socket:
    """The glTF clearcoat has a fixed IOR of 1.5."""
    return g.bsdf(Base_Color=DARK, Coat_Weight=1.0, Coat_Roughness=0.2, Coat_IOR=2.4)


@differs("Coat Tint", bake="approximate")
def coat_tint(g: Graph) -> Socket:
    """The glTF clearcoat has no colour."""
    return g.bsdf(Coat_Weight=1.0, Coat_Roughness=0.2, Coat_Tint=RED)


@differs("Sheen Weight")
def sheen_weight_low(g: Graph) -> Socket:
    """Any Sheen Weight above 0 is exported at full strength."""
    return g.bsdf(Base_Color=DARK, Roughness=0.9, Sheen_Weight=0.1, Sheen_Roughness=0.7)


@differs("Thin Film Thickness", bake="no")
def thin_film(g: Graph) -> Socket:
    """Thin film is dropped; 5.2 exports it only with extra glTF Material Output inputs."""
    return g.bsdf(Base_Color=DARK, Roughness=0.3, Thin_Film_Thickness=300.0, Thin_Film_IOR=2.2)


# Shader level


@differs("Surface", bake="approximate")
def mix_two_shaders(g: Graph) -> Socket:
    """Of two mixed Principled BSDFs only one is exported."""
    paint = g.bsdf(Base_Color=BLUE, Roughness=0.6)
    metal = g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=0.3)
    return g.out("MixShader", {0: g.data(MASK), 1: paint, 2: metal})


@differs("Surface")
def mix_transparent(g: Graph) -> Socket:
    """Transparency from a Mix Shader with a Transparent BSDF is exported as opaque."""
    clear, solid = g.out("BsdfTransparent"), g.bsdf(Base_Color=RED)
    return g.out("MixShader", {0: g.data(MASK), 1: clear, 2: solid})


@differs("Surface")
def diffuse_bsdf(g: Graph) -> Socket:
    """Without a Principled BSDF the colour is lost."""
    return g.out("BsdfDiffuse", {"Color": g.albedo()})


@differs("Surface")
def displacement_bump(g: Graph) -> Socket:
    """Bump from the output's Displacement socket is dropped."""
    offset = g.out("Displacement", {"Height": g.data(), "Scale": 0.15})
    g.tree.links.new(offset, g.tree.nodes["Output"].inputs["Displacement"])
    return g.bsdf(Base_Color=RED, Roughness=0.3)


# The outcome depends on the Blender version


@differs("Base Color", on=BEFORE_5)
def constant_mix(g: Graph) -> Socket:
    """A mix of two constant colours becomes white on 4.x; 5.2 folds it."""
    return g.bsdf(Base_Color=g.mix("MIX", 0.3, RED, BLUE))


@differs("Base Color")
def constant_mix_with_occlusion(g: Graph) -> Socket:
    """A mix of constants becomes white; the glTF Material Output group turns off 5.2's folding."""
    tree = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    tree.interface.new_socket("Occlusion", in_out="INPUT", socket_type="NodeSocketFloat")
    g.node("Group", node_tree=tree)
    return g.bsdf(Base_Color=g.mix("MIX", 0.3, RED, BLUE))


@differs("Base Color", on=BEFORE_5)
def mapping_scale_linked(g: Graph) -> Socket:
    """A Value node driving Mapping Scale is ignored on 4.x; 5.2 folds it."""
    return g.bsdf(Base_Color=g.albedo(g.mapping(Scale=g.value(2.0))))


@differs("Coat Weight", on=BEFORE_5)
def coat_weight_linked(g: Graph) -> Socket:
    """A Value node driving Coat Weight removes the coat on 4.x; 5.2 folds it."""
    return g.bsdf(Base_Color=DARK, Roughness=0.9, Coat_Weight=g.value(1.0), Coat_Roughness=0.2)


@faithful()
def alpha_image_flat_color(g: Graph) -> Socket:
    """The colours of an image used only for its alpha stay out of the base colour."""
    alpha = g.image((*GREY, wave(1, 1, 0.6, 1.0)), "Non-Color").outputs["Alpha"]
    return g.bsdf(Base_Color=RED, Alpha=alpha)


# Faithful exports


@faithful()
def plain(g: Graph) -> Socket:
    """Constants map straight to glTF factors."""
    return g.bsdf(Base_Color=RED, Roughness=0.35)


@faithful()
def reroutes(g: Graph) -> Socket:
    """Reroutes are followed, on colour and shader links alike."""
    color = g.out("NodeReroute", {0: g.out("NodeReroute", {0: g.albedo()})})
    return g.out("NodeReroute", {0: g.bsdf(Base_Color=color)})


@faithful()
def shader_in_group(g: Graph) -> Socket:
    """A Principled BSDF inside a group is found, and so is the image outside it."""
    return g.group("Shader", lambda h, color: h.bsdf(Base_Color=color, Roughness=0.3), g.albedo())


@faithful()
def neutral_adjustments(g: Graph) -> Socket:
    """Hue/Saturation and Gamma are skipped, but their settings change nothing."""
    color = g.out("HueSaturation", {"Color": g.albedo()})
    return g.bsdf(Base_Color=g.out("Gamma", {"Color": color, "Gamma": 1.0}))


@faithful()
def identity_ramp(g: Graph) -> Socket:
    """The Color Ramp is skipped, but it runs linearly from black to white."""
    return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=g.ramp(g.data()))


@faithful()
def unconnected_nodes(g: Graph) -> Socket:
    """A procedural shader lies in the tree but does not reach the output."""
    g.bsdf(Base_Color=g.noise(), Coat_Weight=1.0, Coat_Tint=RED)
    return g.bsdf(Base_Color=g.albedo())


@faithful()
def packed_orm(g: Graph) -> Socket:
    """Roughness in green and metallic in blue is glTF's own layout."""
    _, green, blue = g.node("SeparateColor", {0: g.data(ALBEDO)}).outputs
    return g.bsdf(Base_Color=GOLD, Roughness=green, Metallic=blue)


@faithful()
def mapping_carried(g: Graph) -> Socket:
    """Offset, Z rotation and scale become KHR_texture_transform."""
    uv = g.mapping(Location=(0.2, 0.1, 0), Rotation=(0, 0, 0.5), Scale=(2, 1.5, 1))
    return g.bsdf(Base_Color=g.albedo(uv))


@faithful()
def normal_tangent_space(g: Graph) -> Socket:
    """A Non-Color tangent-space normal map is what glTF expects."""
    return g.bsdf(Base_Color=RED, Roughness=0.3, Normal=g.normal_map(g.data(NORMALS)))


@faithful()
def alpha_clip(g: Graph) -> Socket:
    """A Round node on the image's alpha becomes alpha mode MASK."""
    node = g.image((*ALBEDO, wave(1, -2, 0.3, 0.9)), "sRGB")
    node.image.alpha_mode = "CHANNEL_PACKED"
    color, alpha = node.outputs
    return g.bsdf(Base_Color=color, Alpha=g.math("ROUND", alpha))


@faithful()
def added_emission(g: Graph) -> Socket:
    """An added Emission shader becomes the emissive texture and strength."""
    glow = g.out("Emission", {"Color": g.albedo(), "Strength": 2.0})
    return g.out("AddShader", {0: g.bsdf(Base_Color=DARK), 1: glow})


@faithful()
def specular_level_high(g: Graph) -> Socket:
    """A level above 0.5 becomes a specularColorFactor above 1, which gives the same F0."""
    return g.bsdf(Base_Color=DARK, Roughness=0.3, Specular_IOR_Level=0.8)


@faithful()
def ior_with_specular_tint(g: Graph) -> Socket:
    """The tint brings in KHR_materials_specular, so the IOR is exported as well."""
    return g.bsdf(Base_Color=DARK, Roughness=0.3, IOR=1.8, Specular_Tint=GOLD)


@faithful()
def coat_image(g: Graph) -> Socket:
    """A clear coat of IOR 1.5 with an image for its weight maps to KHR_materials_clearcoat."""
    return g.bsdf(Base_Color=DARK, Roughness=0.9, Coat_Weight=g.data(MASK), Coat_Roughness=0.2)


@faithful()
def noise_on_unused_lobes(g: Graph) -> Socket:
    """The procedural feeds only coat, sheen and emission, whose weights are all 0."""
    noise = g.noise()
    return g.bsdf(Base_Color=BLUE, Coat_Roughness=noise, Sheen_Tint=noise, Emission_Color=noise)
