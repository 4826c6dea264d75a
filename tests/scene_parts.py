"""Objects and materials for the tests of carrying out a repair."""

import bpy
import numpy as np
from scenes import save

from gltf_brdf.repair.into_scene.applying import apply_at_once
from gltf_brdf.repair.into_scene.job import fix_scene_job
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.options import VerifyOptions


def material_with(name):
    """A new material, its node tree and its Principled BSDF."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material, material.node_tree, material.node_tree.nodes["Principled BSDF"]


def painted(name):
    """A material that exports well, with an image of its own."""
    material, tree, shader = material_with(name)
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new(name, 2, 2)
    pixels = np.random.default_rng(list(name.encode())).random((4, 4))
    pixels[:, 3] = 1
    node.image.pixels = pixels.ravel()
    node.image.pack()
    tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
    return material


def cube(*materials, name="Cube", **placing):
    bpy.ops.mesh.primitive_cube_add(**placing)
    obj = bpy.context.object
    obj.name = name
    for material in materials:
        obj.data.materials.append(material)
    return obj


def give_variants(obj, slot, **materials):
    preferences = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    if not preferences.KHR_materials_variants_ui:
        preferences.KHR_materials_variants_ui = True
    known = bpy.data.scenes[0].gltf2_KHR_materials_variants_variants
    for name, material in materials.items():
        if name not in known:
            variant = known.add()
            variant.variant_idx, variant.name = len(known) - 1, name
        mapping = obj.data.gltf2_variant_mesh_data.add()
        mapping.material_slot_index, mapping.material = slot, material
        mapping.variants.add().variant.variant_idx = known[name].variant_idx


def without_uvs(obj):
    obj.data.uv_layers.remove(obj.data.uv_layers[0])
    return obj


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def planned(folder, **options):
    """What Fix would add to the open file, which is saved and opened again on the way."""
    path = save(folder / "in.blend")
    result, additions = fix_scene_job(path, VerifyOptions(**options), FixOptions())
    reopen(path)
    return result, additions


def fix_scene(folder, **options):
    result, additions = planned(folder, **options)
    apply_at_once(additions)
    return result


def inventory():
    """All that a repair may touch."""

    def properties(block):
        return sorted(key for key in block.keys() if key.startswith("gltf_brdf"))  # noqa: SIM118

    objects = {
        obj.name_full: (
            obj.type,
            obj.data and obj.data.name_full,
            [(slot.link, slot.material and slot.material.name_full) for slot in obj.material_slots],
            [modifier.name for modifier in obj.modifiers],
            [collection.name_full for collection in obj.users_collection],
        )
        for obj in bpy.data.objects
    }
    layers = {
        mesh.name_full: (
            {layer.name: [tuple(uv.vector) for uv in layer.uv] for layer in mesh.uv_layers},
            sorted(name for name in mesh.attributes.keys() if "glTF" in name),  # noqa: SIM118
        )
        for mesh in bpy.data.meshes
    }
    kinds = ("objects", "materials", "images", "meshes", "node_groups", "collections", "scenes")
    blocks = {(k, b.name_full): properties(b) for k in kinds for b in getattr(bpy.data, k)}
    return objects, layers, blocks
