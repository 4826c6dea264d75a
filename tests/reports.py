"""The smallest scenes that show public reports of "looks wrong after glTF export".

Each builder fills an empty file. Its docstring states the right outcome (model-labelled).
"""

from pathlib import Path

import bpy  # isort: skip
import bmesh
import numpy as np

REPORTS = {}


def case(function):
    REPORTS[function.__name__] = function
    return function


def build(name, folder):
    """Saves one of `REPORTS` in a folder, beside the images that must be on disk."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    blend = Path(folder, f"{name}.blend")
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))  # so that `path` knows the folder
    REPORTS[name]()
    bpy.ops.wm.save_mainfile()
    return blend


def path(name):
    return str(Path(bpy.data.filepath).with_name(name))


def checks(size=64, a=(0.8, 0.15, 0.1), b=(0.1, 0.3, 0.8), count=4):
    y, x = np.mgrid[:size, :size]
    odd = ((x * count // size + y * count // size) % 2)[..., None]
    return np.dstack([np.where(odd, a, b), np.ones((size, size))]).astype(np.float32)


def write(name, pixels, file_format="PNG"):
    height, width = pixels.shape[:2]
    made = bpy.data.images.new(
        "tmp", width, height, alpha=True, float_buffer=file_format == "OPEN_EXR"
    )
    made.pixels.foreach_set(pixels.astype(np.float32).ravel())
    made.filepath_raw, made.file_format = path(name), file_format
    made.save()
    bpy.data.images.remove(made)
    return path(name)


def image(name, pixels, data=False, file_format="PNG"):
    loaded = bpy.data.images.load(write(name, pixels, file_format))
    if data:
        loaded.colorspace_settings.name = "Non-Color"
    loaded.pack()
    return loaded


def node(tree, kind, inputs=None, **properties):
    made = tree.nodes.new(kind)
    for key, value in properties.items():
        setattr(made, key, value)
    for key, value in (inputs or {}).items():
        put(tree, made.inputs[key], value)
    return made


def put(tree, socket, value):
    if isinstance(value, bpy.types.NodeSocket):
        tree.links.new(value, socket)
    else:
        socket.default_value = value


def material(name, color=None):
    made = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    bsdf = made.node_tree.nodes["Principled BSDF"]
    if color:
        bsdf.inputs["Base Color"].default_value = (*color, 1)
    return made, made.node_tree, bsdf


def surface(tree, socket):
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    tree.links.new(socket, tree.nodes["Material Output"].inputs["Surface"])


def texture(tree, picture, vector=None, **properties):
    return node(
        tree,
        "ShaderNodeTexImage",
        {"Vector": vector} if vector else None,
        image=picture,
        **properties,
    )


def textured(name, picture, **properties):
    made, tree, bsdf = material(name)
    tex = texture(tree, picture, **properties)
    tree.links.new(tex.outputs["Color"], bsdf.inputs["Base Color"])
    return made, tree, bsdf, tex


def multiply(tree, a, b):
    return node(
        tree, "ShaderNodeMix", {0: 1.0, 6: a, 7: b}, data_type="RGBA", blend_type="MULTIPLY"
    ).outputs[2]


def add(kind, made=None, smooth=False, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    obj = bpy.context.object
    if made:
        obj.data.materials.append(made)
    if smooth:
        obj.data.shade_smooth()
    return obj


def ball(made=None, **options):
    return add("uv_sphere", made, smooth=True, segments=16, ring_count=8, **options)


def move_uvs(layer, function):
    for item in layer.data:
        item.uv = function(*item.uv)


def geometry_nodes(obj):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, node(tree, "NodeGroupInput").outputs[0], node(tree, "NodeGroupOutput").inputs[0]


def remember(**settings):
    """What Remember Export Settings stores."""
    bpy.context.scene["glTF2ExportSettings"] = settings


def noise_colour(tree):
    noise = node(tree, "ShaderNodeTexNoise", {"Scale": 2.0, "Detail": 0.0})
    ramp = node(tree, "ShaderNodeValToRGB", {0: noise.outputs[0]})
    for element, place, colour in zip(
        ramp.color_ramp.elements, (0.3, 0.7), ((0.5, 0.1, 0, 1), (0.1, 0.5, 0.1, 1)), strict=True
    ):
        element.position, element.color = place, colour
    return ramp.outputs[0]


# Transparency and sides


@case
def alpha_opaque_blend():
    """Should warn: an alpha of all ones is exported as BLEND, so far faces show through near ones;
    fix to OPAQUE.
    """
    made, tree, bsdf, tex = textured(
        "Skin", image("skin.png", checks(a=(0.9, 0.6, 0.5), b=(0.8, 0.5, 0.4)))
    )
    tree.links.new(tex.outputs["Alpha"], bsdf.inputs["Alpha"])
    add("monkey", made, smooth=True)


@case
def culled_flipped_faces():
    """Should fail: Cycles shows the flipped faces, but Backface Culling is on, so every viewer
    shows holes.
    """
    made, _, _ = material("Walls", (0.7, 0.3, 0.1))
    made.use_backface_culling = True
    obj = add("cube", made)
    bpy.context.scene.render.engine = "CYCLES"
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.reverse_faces(
        mesh, faces=[f for f in mesh.faces if f.normal.z > 0.5 or f.normal.y < -0.5]
    )
    mesh.to_mesh(obj.data)


@case
def backfacing_two_sides():
    """Should fail and name Backfacing; one glTF material cannot hold both sides, so advise doubling
    the faces.
    """
    made, tree, _ = material("Card")
    sides = [
        node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": c})
        for c in ((0.8, 0.05, 0.05, 1), (0.05, 0.1, 0.8, 1))
    ]
    back = node(tree, "ShaderNodeNewGeometry").outputs["Backfacing"]
    surface(
        tree,
        node(
            tree, "ShaderNodeMixShader", {0: back, 1: sides[0].outputs[0], 2: sides[1].outputs[0]}
        ).outputs[0],
    )
    add("cylinder", made, vertices=12, end_fill_type="NOTHING")


@case
def glass_bsdf():
    """Should fail (Glass BSDF is not read) and be fixed with transmission."""
    made, tree, _ = material("Glass")
    surface(
        tree,
        node(tree, "ShaderNodeBsdfGlass", {"Color": (0.6, 0.9, 0.7, 1), "Roughness": 0.0}).outputs[
            0
        ],
    )
    add("cube", made)


@case
def glass_bsdf_clear():
    """Should fail and be fixed with transmission: the node at its default, white, colour."""
    glass_bsdf()
    bpy.data.materials["Glass"].node_tree.nodes["Glass BSDF"].inputs["Color"].default_value = (
        1,
        1,
        1,
        1,
    )


# Modifiers, with the exporter's default of not applying them


@case
def mirror_unapplied():
    """Should fail: the mirrored half is missing from the file; advise Apply Modifiers."""
    obj = ball(material("Gloves", (0.1, 0.2, 0.7))[0])
    for vertex in obj.data.vertices:
        vertex.co.x += 1.2
    obj.modifiers.new("Mirror", "MIRROR")


@case
def nodes_set_material():
    """Should fail: Blender shows the red material that Geometry Nodes set, and the file has the
    grey one.
    """
    obj = add("cube", material("Placeholder", (0.6, 0.6, 0.6))[0])
    tree, source, sink = geometry_nodes(obj)
    red = material("Red", (0.8, 0.03, 0.03))[0]
    tree.links.new(
        node(tree, "GeometryNodeSetMaterial", {0: source, "Material": red}).outputs[0], sink
    )


@case
def nodes_colour_attribute():
    """Should fail: the colour comes from an attribute that the unapplied modifier stores; advise
    Apply Modifiers.
    """
    made, tree, bsdf = material("Atoms")
    tree.links.new(
        node(tree, "ShaderNodeAttribute", attribute_name="tint").outputs["Color"],
        bsdf.inputs["Base Color"],
    )
    tree, source, sink = geometry_nodes(ball(made))
    place = node(tree, "GeometryNodeInputPosition").outputs[0]
    colour = node(
        tree,
        "ShaderNodeVectorMath",
        {0: place, 1: (0.4,) * 3, 2: (0.45,) * 3},
        operation="MULTIPLY_ADD",
    )
    store = node(
        tree,
        "GeometryNodeStoreNamedAttribute",
        {0: source, "Name": "tint", "Value": colour.outputs[0]},
        data_type="FLOAT_COLOR",
    )
    tree.links.new(store.outputs[0], sink)


@case
def nodes_colour_attribute_applied():
    """Should pass, or fail and be fixed: the same with Apply Modifiers on."""
    nodes_colour_attribute()
    remember(export_apply=True)


@case
def hidden_object_exported():
    """Should warn: a box that is hidden everywhere in Blender is exported, and covers the model."""
    ball(material("Model", (0.8, 0.1, 0.1))[0])
    box = add("cube", material("Guide", (0.5, 0.5, 0.5))[0], size=2.2)
    box.hide_render = True
    box.hide_set(True)


@case
def no_material():
    """Should warn: Blender shows a pale dielectric, and glTF's default material is a rough white
    metal.
    """
    ball()
    ball(material("Painted", (0.8, 0.1, 0.1))[0], location=(2.2, 0, 0))


# UVs and images


@case
def second_uv_renders():
    """The file is right (texCoord 1) and should pass, with a note that Godot reads only the first
    set.
    """
    obj = add("plane", textured("Floor", image("floor.png", checks()))[0])
    second = obj.data.uv_layers.new(name="Second")
    move_uvs(second, lambda u, v: (3 * u, 3 * v))
    second.active_render = True


@case
def fix_adds_second_uv():
    """Should fail and be fixed; for Godot the baked colour must end up on the first UV set."""
    made, tree, bsdf = material("Ground")
    tree.links.new(noise_colour(tree), bsdf.inputs["Base Color"])
    move_uvs(add("cube", made).data.uv_layers[0], lambda u, v: (4 * u, 4 * v))


@case
def clip_decal():
    """Should fail (Clip is written as clamp, which smears the edge) and be fixed."""
    made, tree, bsdf, tex = textured("Decal", image("decal.png", checks()), extension="CLIP")
    tree.links.new(tex.outputs["Alpha"], bsdf.inputs["Alpha"])
    move_uvs(add("plane", made).data.uv_layers[0], lambda u, v: (2 * u - 0.5, 2 * v - 0.5))


@case
def udim_tile_border():
    """Should fail if faces that touch a tile border get the wrong tile or vanish, and be fixed;
    else pass.
    """
    write("tile.1002.png", checks(a=(0.1, 0.7, 0.1), b=(0.9, 0.9, 0.1)))
    write("tile.1001.png", checks())
    picture = bpy.data.images.load(path("tile.1001.png"))
    picture.source, picture.filepath = "TILED", path("tile.<UDIM>.png")
    if len(picture.tiles) < 2:
        picture.tiles.new(1002)
    picture.reload()
    obj = add("grid", textured("Body", picture)[0], x_subdivisions=4, y_subdivisions=2)
    move_uvs(obj.data.uv_layers[0], lambda u, v: (2 * u, v))


@case
def image_sequence():
    """Should fail: frame 3 is green in Blender, and the file holds one still image or none."""
    for frame, colour in enumerate(((0.9, 0.1, 0.1), (0.1, 0.1, 0.9), (0.1, 0.8, 0.1)), 1):
        write(f"film_{frame:03}.png", checks(a=colour, b=(0.9, 0.9, 0.9)))
    picture = bpy.data.images.load(path("film_001.png"))
    picture.source = "SEQUENCE"
    made, _, _, tex = textured("Screen", picture)
    tex.image_user.frame_duration, tex.image_user.use_auto_refresh = 3, True
    add("plane", made)
    bpy.context.scene.frame_set(3)


@case
def draco_stray_uv():
    """Should fail: Draco is on, and one far UV island leaves no precision for the rest."""
    obj = add(
        "grid",
        textured("Label", image("label.png", checks()))[0],
        x_subdivisions=4,
        y_subdivisions=4,
    )
    for index in obj.data.polygons[0].loop_indices:
        obj.data.uv_layers[0].data[index].uv.x += 3000
    remember(export_draco_mesh_compression_enable=True)


# Node trees


@case
def toon_import_group():
    """Should fail (an importer's group of Diffuse, Glossy and Transparent) and be fixed, opaque and
    textured.
    """
    group = bpy.data.node_groups.new("Imported Shader", "ShaderNodeTree")
    group.interface.new_socket("Texture", socket_type="NodeSocketColor")
    group.interface.new_socket("Alpha", socket_type="NodeSocketFloat")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    given = node(group, "NodeGroupInput").outputs
    diffuse = node(
        group, "ShaderNodeBsdfDiffuse", {"Color": multiply(group, given[0], (0.9, 0.8, 0.8, 1))}
    )
    glossy = node(group, "ShaderNodeBsdfAnisotropic", {"Roughness": 0.3})
    lit = node(group, "ShaderNodeMixShader", {0: 0.02, 1: diffuse.outputs[0], 2: glossy.outputs[0]})
    clear = node(group, "ShaderNodeBsdfTransparent")
    both = node(group, "ShaderNodeMixShader", {0: given[1], 1: clear.outputs[0], 2: lit.outputs[0]})
    node(group, "NodeGroupOutput", {0: both.outputs[0]})
    made, tree, _ = material("Dress")
    tex = texture(tree, image("dress.png", checks()))
    surface(
        tree,
        node(
            tree, "ShaderNodeGroup", {0: tex.outputs[0], 1: tex.outputs[1]}, node_tree=group
        ).outputs[0],
    )
    ball(made)


@case
def viewport_colour_only():
    """The file matches the render and should pass, with a note that the red of Solid view is not
    exported.
    """
    made, _, _ = material("Scripted")
    made.diffuse_color = (0.8, 0.05, 0.05, 1)
    add("cube", made)


@case
def view_transform():
    """The file is right and should pass, with a note that AgX at -1.5 stops is not what a viewer
    shows.
    """
    ball(material("Swatch", (0.02, 0.25, 0.6))[0])
    bpy.context.scene.view_settings.view_transform = "AgX"
    bpy.context.scene.view_settings.exposure = -1.5


# Rebuilt from what real files showed


@case
def missing_library_group():
    """Should fail and name the missing library; fix must leave it alone, as with a missing image,
    not paint it black.
    """
    group = bpy.data.node_groups.new("Studio Shader", "ShaderNodeTree")
    group.interface.new_socket("Colour", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    bsdf = node(
        group, "ShaderNodeBsdfPrincipled", {"Base Color": node(group, "NodeGroupInput").outputs[0]}
    )
    node(group, "NodeGroupOutput", {0: bsdf.outputs[0]})
    bpy.data.libraries.write(path("library.blend"), {group})
    bpy.data.node_groups.remove(group)
    with bpy.data.libraries.load(path("library.blend"), link=True) as (_, wanted):
        wanted.node_groups = ["Studio Shader"]
    made, tree, _ = material("Linked")
    tex = texture(tree, image("linked.png", checks()))
    surface(
        tree,
        node(tree, "ShaderNodeGroup", {0: tex.outputs[0]}, node_tree=wanted.node_groups[0]).outputs[
            0
        ],
    )
    add("plane", made)
    Path(path("library.blend")).unlink()  # it is missed once the file is opened again


@case
def unfixable_input_blocks_sheen():
    """Should fail twice; fix cannot hold the view-dependent normal, but should still repair the
    Sheen Weight.
    """
    made, tree, bsdf = material("Paint", (0.5, 0.02, 0.0))
    bsdf.inputs["Sheen Weight"].default_value = 0.08
    tree.links.new(node(tree, "ShaderNodeTexCoord").outputs["Reflection"], bsdf.inputs["Normal"])
    ball(made)
