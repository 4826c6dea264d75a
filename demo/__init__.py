"""The scene of `gltf-brdf demo`, built in code."""
