"""Objects and materials for the tests of carrying out a repair."""

import bpy
import numpy as np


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
