"""Builds the .blend files that the benchmarks time: python blends.py NAME OUT.blend"""

import sys
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from assets import ASSETS


def add(tree, kind, inputs=(), **settings):
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    for key, value in dict(inputs).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[key])
        else:
            node.inputs[key].default_value = value
    return node.outputs


def material(name, inputs):
    """`inputs` takes the node tree and gives the Principled BSDF's inputs."""
    made = bpy.data.materials.new(name)
    if made.node_tree is None:
        made.use_nodes = True
    tree = made.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    shader = add(tree, "BsdfPrincipled", inputs(tree))[0]
    tree.links.new(shader, tree.get_output_node("ALL").inputs["Surface"])
    return made


def procedural(seed, detail=2.0, is_masked=False):
    """Base Color, Metallic, Roughness and Emission Color, each from a noise of its own."""
    rng = np.random.default_rng(seed)

    def inputs(tree):
        def noise():
            return add(tree, "TexNoise", {"Scale": rng.uniform(2, 5), "Detail": detail})[0]

        def hardened(value):
            return add(tree, "Math", {0: value, 1: 0.5}, operation="GREATER_THAN")[0]

        def colors(brightness):
            low, high = ((*(brightness * rng.random(3)), 1) for _ in range(2))
            return add(tree, "Mix", {0: noise(), 6: low, 7: high}, data_type="RGBA")[2]

        return {
            "Base Color": colors(0.9),
            "Metallic": hardened(noise()) if is_masked else noise(),
            "Roughness": add(tree, "MapRange", {0: noise(), 3: 0.2, 4: 0.7})[0],
            "Emission Color": colors(0.2),
            "Emission Strength": 1.0,
        }

    return material(f"Procedural {seed}", inputs)


def hill(columns, rows):
    """A curved grid of 2 × columns × rows triangles whose UVs fill the unit square."""
    v, u = np.mgrid[: rows + 1, : columns + 1].reshape(2, -1) / [[rows], [columns]]
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    corners = (first + np.array([0, 1, columns + 2, columns + 1])).ravel()
    mesh = bpy.data.meshes.new("Hill")
    mesh.vertices.add(len(u))
    mesh.vertices.foreach_set("co", np.c_[u, v, np.sin(3 * u) * np.sin(3 * v) / 2].ravel())
    mesh.loops.add(len(corners))
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.add(len(first))
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4))
    mesh.update(calc_edges=True)
    mesh.uv_layers.new().uv.foreach_set("vector", np.c_[u, v][corners].ravel())
    mesh.shade_smooth()
    return mesh


def place(mesh, index, made=None):
    if made:
        mesh.materials.append(made)
    obj = bpy.data.objects.new(f"Object {index}", mesh)
    obj.location = (index % 100 * 1.5, index // 100 * 1.5, 0)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def objects(count):
    """Each has 4,000 triangles and its own procedural material."""
    for i in range(count):
        place(hill(50, 40), i, procedural(i))


def spheres(count):
    """Each has its own procedural material, with a hard mask of metal."""
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5)
    mesh = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    mesh.shade_smooth()
    for i in range(count):
        place(mesh.copy(), i, procedural(i, is_masked=True))


def detailed(_):
    """One object whose noises have detail down to the texel."""
    place(hill(50, 40), 0, procedural(0, detail=10.0))


def cube(_):
    bpy.ops.wm.read_factory_settings()


def materials(count):
    """Small objects, each with its own material. One in ten is procedural."""
    for i in range(count):
        plain = {"Base Color": (i % 7 / 7, i % 11 / 11, 0.5, 1), "Roughness": i % 10 / 10}
        made = material(f"Plain {i}", lambda _, plain=plain: plain) if i % 10 else procedural(i)
        place(hill(4, 4), i, made)


def triangles(count):
    side = round((count / 2) ** 0.5)
    place(hill(side, side), 0, procedural(0))


def textures(count):
    """Objects that each have a 4096² colour texture."""
    ramp = np.linspace(0, 1, 4096, dtype=np.float32)
    for i in range(count):
        path = Path(sys.argv[-1]).with_name(f"texture{i}.png")
        planes = [np.sin(np.add.outer(ramp * (40 + i), ramp * 9 * c)) / 2 + 0.5 for c in range(3)]
        oiio.ImageBuf(np.dstack(planes)).write(str(path), "uint8")
        image = bpy.data.images.load(str(path))

        def inputs(tree, image=image):
            return {"Base Color": add(tree, "TexImage", image=image)[0]}

        place(hill(20, 20), i, material(f"Textured {i}", inputs))


def instances(count):
    """Linked duplicates of one mesh with a procedural material."""
    mesh = hill(10, 10)
    mesh.materials.append(procedural(0))
    for i in range(count):
        place(mesh, i)


def passing(count):
    """Like `objects`, but each material has a 256² colour and roughness image of its own."""
    ramp = np.linspace(0, 1, 256, dtype=np.float32)

    def picture(name, seed, space):
        path = Path(sys.argv[-1]).with_name(f"{name}{seed}.png")
        planes = [np.sin(np.add.outer(ramp * (9 + seed), ramp * 30)) * 0.3 + 0.5] * 3
        oiio.ImageBuf(np.dstack(planes)).write(str(path), "uint8")
        image = bpy.data.images.load(str(path))
        image.colorspace_settings.name = space
        return image

    for i in range(count):

        def inputs(tree, i=i):
            return {
                "Base Color": add(tree, "TexImage", image=picture("color", i, "sRGB"))[0],
                "Roughness": add(tree, "TexImage", image=picture("rough", i, "Non-Color"))[0],
            }

        place(hill(50, 40), i, material(f"Textured {i}", inputs))


def tinted(count):
    """Instances of one collection, whose patterned material each tints at random."""

    def inputs(tree):
        value = add(tree, "MapRange", {0: add(tree, "ObjectInfo")["Random"], 3: 0.3, 4: 1.2})[0]
        bricks = add(tree, "TexBrick")[0]
        return {"Base Color": add(tree, "HueSaturation", {"Color": bricks, "Value": value})[0]}

    mesh, collection = hill(10, 10), bpy.data.collections.new("Prop")
    mesh.materials.append(material("Tinted", inputs))
    collection.objects.link(bpy.data.objects.new("Prop", mesh))
    for i in range(count):
        empty = place(None, i)
        empty.instance_type, empty.instance_collection = "COLLECTION", collection


def recoloured(side):
    """One large image behind a Hue/Saturation node."""
    ramp = np.linspace(0, 1, side, dtype=np.float32)
    path = Path(sys.argv[-1]).with_name("large.png")
    planes = [np.sin(np.add.outer(ramp * 400, ramp * 90 * c)) * 100 + 128 for c in range(3)]
    oiio.ImageBuf(np.dstack([plane.astype(np.uint8) for plane in planes])).write(str(path))

    def inputs(tree):
        color = add(tree, "TexImage", image=bpy.data.images.load(str(path)))[0]
        return {"Base Color": add(tree, "HueSaturation", {"Color": color, "Hue": 0.65})[0]}

    place(hill(20, 20), 0, material("Recoloured", inputs))


BUILDERS = (
    *(passing, tinted, objects, spheres, detailed, cube, materials),
    *(triangles, textures, instances, recoloured),
)

if __name__ == "__main__":
    name, _, count = sys.argv[1].partition(":")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.world = bpy.data.worlds.new("World")
    if name in ASSETS:
        ASSETS[name]()
    else:
        {builder.__name__: builder for builder in BUILDERS}[name](int(count or 1))
    bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2])
