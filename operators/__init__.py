"""The operators under `bpy.ops.gltf_brdf`."""
