"""A small scene for testing the commands, operators and export hook, and ways to watch them."""

import json
import struct

import bpy
import psutil


def add_plane(name, x=0.0):
    """A plane with a plain material of the same name, which exports faithfully."""
    bpy.ops.mesh.primitive_plane_add(location=(x, 0, 0))
    obj = bpy.context.object
    obj.name = name
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    obj.data.materials.append(material)
    return material


def link_base_color(material, kind):
    tree = material.node_tree
    node = tree.nodes.new(kind)
    tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return node


def add_good_and_bad():
    """The exporter cannot write Bad's gradient, and leaves it white."""
    add_plane("Good", x=3)
    link_base_color(add_plane("Bad"), "ShaderNodeTexGradient").name = "Gradient"


def save(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def verdicts(json_path):
    (file,) = json.loads(json_path.read_text(encoding="utf-8"))["files"]
    return {material["name"]: material["verdict"] for material in file["materials"]}


def glb_json(path):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length])


def scene_state():
    """What checking must leave alone."""
    context = bpy.context
    kinds = ("materials", "images", "meshes", "node_groups", "objects", "scenes")
    return {
        "data": {kind: getattr(bpy.data, kind).keys() for kind in kinds},
        "slots": {o.name: [s.name for s in o.material_slots] for o in bpy.data.objects},
        "uvs": {mesh.name: mesh.uv_layers.keys() for mesh in bpy.data.meshes},
        "images": [(i.filepath, i.is_dirty, bool(i.packed_file)) for i in bpy.data.images],
        "selected": context.view_layer.objects.selected.keys(),
        "properties": list(context.scene.keys()),
        "place": (context.scene.frame_current, context.mode, bpy.data.filepath),
    }


def workers_in(folder):
    """The processes of the workers whose scratch folder lies in `folder`."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if (process.info["cmdline"] or [""])[-1].startswith(str(folder.resolve() / "gltf-brdf-"))
    ]
