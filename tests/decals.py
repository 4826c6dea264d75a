"""Seeded objects with one small thing each, and a file of them that lacks it."""

import bpy
import numpy as np
from cases import ALBEDO, GOLD, dome, material_of

WIDTH = 2.0
"""Of every shape."""


def cube():
    bpy.ops.mesh.primitive_cube_add(size=WIDTH)
    return bpy.context.object


def ball():
    import bmesh

    bpy.ops.mesh.primitive_uv_sphere_add(radius=WIDTH / 2, segments=64, ring_count=32)
    data, mesh = bpy.context.object.data, bmesh.new()
    mesh.from_mesh(data)
    # Blender orders them differently each time, so that no seed would give the same spot twice.
    mesh.faces.sort(key=lambda face: face.calc_center_median().dot((1, 3**0.5, 1000)))
    mesh.to_mesh(data)
    data.shade_smooth()
    return bpy.context.object


def spot_on(obj, rng):
    """A random point of the surface, a little away from the edges of its face."""
    faces = obj.data.polygons
    corners = [obj.data.vertices[i].co for i in faces[int(rng.integers(len(faces)))].vertices]
    return tuple(rng.dirichlet([2] * len(corners)) @ np.array(corners))


def near(g, spot, size, stretch=(1, 1, 1)):
    offset = g.out("VectorMath", {0: g.coords("Object"), 1: spot}, operation="SUBTRACT")
    offset = g.out("VectorMath", {0: offset, 1: stretch}, operation="MULTIPLY")
    distance = g.node("VectorMath", {0: offset}, operation="LENGTH").outputs["Value"]
    return g.math("LESS_THAN", distance, size * WIDTH / 2)


def tinted(g, mask, rng):
    color = (*[float(rng.integers(2))] * 3, 1)
    return g.bsdf(Base_Color=g.mix("MIX", mask, g.albedo(), color))


def procedural(rng, size):
    obj = (dome, cube, ball)[rng.integers(3)]()
    return obj, lambda g: tinted(g, near(g, spot_on(obj, rng), size), rng)


def line(rng, size):
    obj = dome()
    return obj, lambda g: tinted(g, near(g, spot_on(obj, rng), size, (1, 0.2, 0.2)), rng)


def lamp(rng, size):
    obj = (dome, cube, ball)[rng.integers(3)]()

    def shader(g):
        strength = g.math("MULTIPLY", near(g, spot_on(obj, rng), size), 5.0)
        return g.bsdf(Base_Color=g.albedo(), Emission_Color=GOLD, Emission_Strength=strength)

    return obj, shader


def image(rng, size):
    """A round logo in an image of its own, placed by a Mapping node."""
    y, x = np.mgrid[-1:1:32j, -1:1:32j]

    def shader(g):
        place = g.mapping(Location=(*rng.uniform(0.05, 0.93, 2), 0), Scale=(size, size, 1))
        place.node.vector_type = "TEXTURE"
        logo = g.image((0 * x, 0 * x, 0 * x, np.hypot(x, y) < 1), "sRGB", place, extension="CLIP")
        return tinted(g, logo.outputs["Alpha"], rng)

    return dome(), shader


def painted(rng, size):
    """A dot in the very texture that the material shows."""
    v, u = (np.mgrid[:512, :512] + 0.5) / 512 - rng.uniform(0.05, 0.95, (2, 1, 1))
    planes = [np.kron(plane, np.ones((8, 8))) * (np.hypot(u, v) > size / 2) for plane in ALBEDO]
    return dome(), lambda g: g.bsdf(Base_Color=g.image(planes, "sRGB").outputs[0])


def _marked(rng, size, domain):
    obj = dome(200)
    items = obj.data.vertices if domain == "POINT" else obj.data.polygons
    places = np.empty((len(items), 3))
    items.foreach_get("co" if domain == "POINT" else "center", places.ravel())
    middle = np.round(rng.uniform(-0.9, 0.9, 2), 2)
    return obj, np.abs(places[:, :2] - middle).max(axis=1) < size * WIDTH / 2 + 1e-4


def vertex_colors(rng, size):
    obj, marked = _marked(rng, size * 0.9, "POINT")
    layer = obj.data.color_attributes.new("Mask", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", marked.repeat(4).astype(np.float32))
    return obj, lambda g: tinted(g, g.out("VertexColor", layer_name="Mask"), rng)


def tiny_faces(rng, size):
    obj, marked = _marked(rng, size, "FACE")
    obj.data.attributes.new("mask", "FLOAT", "FACE").data.foreach_set("value", marked * 1.0)
    return obj, lambda g: tinted(g, g.node("Attribute", attribute_name="mask").outputs[2], rng)


KINDS = (procedural, line, lamp, image, painted, vertex_colors, tiny_faces)


def build(kind, size, seeds, without):
    """Adds an object for each seed, and first exports them all without their small things."""
    shaders = {}
    for seed in seeds:
        obj, shaders[seed] = kind(np.random.default_rng(seed), size)
        obj.name, obj.location.x = f"Object {seed}", 3 * seed
        plain = material_of(lambda g: g.bsdf(Base_Color=g.albedo()), name=f"Material {seed}")
        obj.data.materials.append(plain)
    bpy.ops.export_scene.gltf(filepath=str(without), export_vertex_color="NONE")
    for seed, shader in shaders.items():
        bpy.data.materials.remove(bpy.data.materials[f"Material {seed}"])
        obj = bpy.data.objects[f"Object {seed}"]
        obj.data.materials[0] = material_of(shader, obj, f"Material {seed}")
