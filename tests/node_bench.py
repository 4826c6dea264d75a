"""Small scenes in which Cycles shades the node groups without noise."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio

from gltf_brdf.brdf.algebra import normalize, vector
from gltf_brdf.brdf.material import Shading, emission
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.gltf import document, materials
from gltf_brdf.gltf.properties import PROPERTIES
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.nodes import PBR, ensure_group
from gltf_brdf.nodes.graph.build import add_node, set_input

feed = set_input

VIEW = vector(0, 0, 1)


def new_material(group=PBR, **values):
    """A material and its one shader node. `values` are glTF's, named as in `Parameters`."""
    material = bpy.data.materials.new("Material")
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    if group is None:
        return material, tree.nodes["Principled BSDF"]
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    node = add_node(tree, "Group", node_tree=ensure_group(group))
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    for field, value in values.items():
        set_input(node.inputs[PROPERTIES[field].label], value)
    return material, node


def add_texture(tree, color, is_data=True):
    """An Image Texture node of one 8-bit RGBA colour."""
    image = bpy.data.images.new("Texture", 2, 2, alpha=True, is_data=is_data)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels = [channel / 255 for channel in color] * 4
    image.pack()
    return add_node(tree, "TexImage", image=image)


def product(a, b):
    """`a` times `b`, by the node that the glTF importer would use."""
    if a.type == "VALUE":
        return add_node(a.id_data, "Math", {0: a, 1: b}, operation="MULTIPLY").outputs[0]
    settings = {"data_type": "RGBA", "blend_type": "MULTIPLY"}
    return add_node(a.id_data, "Mix", {0: 1, 6: a, 7: b}, **settings).outputs[2]


def surfaces(path):
    """The material of each primitive in a glTF file, with points on that primitive."""
    file = document.load(path)
    return [(materials.read(file, i.primitive.material), scatter(i, 64)) for i in instances(file)]


def export_materials(folder, **options):
    """Exports the scene. Gives each material's JSON and its parameters, by name."""
    path = folder / "export.glb"
    bpy.ops.export_scene.gltf(filepath=str(path), **options)
    return {m.name: (m.json, m.at(points)) for m, points in surfaces(path)}


def add_plane(material):
    bpy.ops.mesh.primitive_plane_add(size=2)
    bpy.context.object.data.materials.append(material)
    return bpy.context.object


def add_aov(socket, name):
    layer = bpy.context.view_layer
    if name not in layer.aovs:
        layer.aovs.add().name = name
    add_node(socket.id_data, "OutputAOV", {"Color": socket}, aov_name=name)


def _add_object(data):
    obj = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def aim_camera(columns, side):
    """Looks down on a row of squares of size 2, which get `side`² pixels each."""
    scene = bpy.context.scene
    scene.camera = _add_object(bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2 * columns
    scene.camera.location = (columns - 1, 0, 5)
    scene.render.resolution_x, scene.render.resolution_y = columns * side, side
    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.samples, cycles.max_bounces, cycles.filter_width = 1, 0, 0.01
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
    cycles.blur_glossy = cycles.sample_clamp_indirect = cycles.light_sampling_threshold = 0


def use_eevee(samples):
    scene = bpy.context.scene
    scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    scene.render.filter_size = 0
    scene.eevee.taa_render_samples, scene.eevee.use_shadows = samples, False


def render():
    """Every pass as an array of shape (3, rows, columns), with the bottom row first."""
    settings = bpy.context.scene.render
    output = settings.image_settings
    if hasattr(output, "media_type"):
        output.media_type = "MULTI_LAYER_IMAGE"
    output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR_MULTILAYER", "32", "NONE"
    channels = {}
    with tempfile.TemporaryDirectory() as folder:
        settings.filepath = str(Path(folder, "render.exr"))
        bpy.ops.render.render(write_still=True)
        file, part = oiio.ImageInput.open(settings.filepath), 0
        while file.seek_subimage(part, 0):
            pixels = np.moveaxis(file.read_image("float")[::-1], -1, 0)
            channels |= dict(zip(file.spec().channelnames, pixels, strict=True))
            part += 1
        file.close()
    passes = [name.removesuffix(".R") for name in channels if name.endswith(".R")]
    return {p.split(".")[1]: np.stack([channels[f"{p}.{c}"] for c in "RGB"]) for p in passes}


def evaluate_group(name, inputs):
    """A formula group's outputs, shape (3, N), for inputs (N,) or (3, N). N is a square."""
    material, node = new_material(name)
    side = math.isqrt(next(iter(inputs.values())).shape[-1])
    for label, values in inputs.items():
        image = bpy.data.images.new(label, side, side, float_buffer=True, is_data=True)
        pixels = np.ones((side * side, 4), np.float32)
        pixels[:, :3] = np.atleast_2d(values).T
        image.pixels.foreach_set(pixels.ravel())
        texture = add_node(material.node_tree, "TexImage", image=image, interpolation="Closest")
        split = add_node(material.node_tree, "SeparateXYZ", {0: texture.outputs["Color"]})
        feed(node.inputs[label], (texture if values.ndim == 2 else split).outputs[0])
    for socket in node.outputs:
        add_aov(socket, socket.name)
    add_plane(material)
    aim_camera(1, side)
    passes = render()
    return {socket.name: passes[socket.name].reshape(3, -1) for socket in node.outputs}


@dataclass
class Shot:
    """The pixels of one dome: what was rendered, and the geometry that Cycles shaded there."""

    radiance: np.ndarray
    normal: np.ndarray
    tangent: np.ndarray
    light: np.ndarray

    def where(self, mask):
        return Shot(self.radiance[:, mask], self.normal[:, mask], self.tangent[:, mask], self.light)

    def error(self, values, **directions):
        """Summed absolute difference from the formulas, as a share of their sum."""
        values = {"base_color": (0.8, 0.8, 0.8), "metallic": 0, "roughness": 0.5} | values
        turn = values.pop("anisotropy_direction", 0.0)
        across = np.cross(self.normal, self.tangent, axis=0)
        arrays = Parameters.of(**values).arrays() | {
            "normal": self.normal,
            "clearcoat_normal": self.normal,
            "anisotropy_direction": math.cos(turn) * self.tangent + math.sin(turn) * across,
        }
        parameters = Parameters(**(arrays | directions))
        expected = Shading(parameters, self.light, VIEW).reflected + emission(parameters, VIEW)
        return float(np.abs(self.radiance - expected).sum() / expected.sum())


class Domes:
    """A row of smooth half spheres that face the camera, one for each material, under one sun."""

    def __init__(self, shown, side=48):
        self.count = len(shown)
        self.sun = _add_object(bpy.data.lights.new("Sun", "SUN"))
        self.sun.data.angle, self.sun.data.energy, self.sun.data.use_shadow = 0, 1, False
        for index, material in enumerate(shown):
            self._add_dome(2 * index, material)
        aim_camera(self.count, side)

    @staticmethod
    def _add_dome(x, material):
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=64, y_subdivisions=64, location=(x, 0, 0))
        dome = bpy.context.object
        u, v, _ = np.array([vertex.co for vertex in dome.data.vertices]).T * (math.pi / 2)
        v = v * 0.99  # the poles stay open, so that every face has an area
        points = np.stack([np.sin(u) * np.cos(v), np.sin(v), np.cos(u) * np.cos(v)], axis=1)
        dome.data.vertices.foreach_set("co", points.ravel())
        dome.data.shade_smooth()
        dome.data.materials.append(material)
        dome.visible_diffuse = dome.visible_glossy = dome.visible_transmission = False
        material.cycles.use_bump_map_correction = False
        material.cycles.emission_sampling = "NONE"
        tree = material.node_tree
        add_aov(add_node(tree, "NewGeometry").outputs["Normal"], "N")
        add_aov(add_node(tree, "Tangent", direction_type="UV_MAP").outputs[0], "T")

    def light_from(self, degrees):
        """Puts the sun that far from the eye, and returns the direction towards it."""
        angle = math.radians(degrees)
        self.sun.rotation_euler = (0, angle, 0)
        return vector(math.sin(angle), 0, math.cos(angle))

    def shoot(self, degrees):
        light, passes = self.light_from(degrees), render()
        tiles = (np.split(passes[name], self.count, axis=2) for name in ("Combined", "N", "T"))
        shots = []
        for radiance, normal, tangent in zip(*tiles, strict=True):
            hit = normal[2] > 0
            shots.append(Shot(radiance[:, hit], normal[:, hit], normalize(tangent[:, hit]), light))
        return shots
