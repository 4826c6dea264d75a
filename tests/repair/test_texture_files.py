"""The sizes and formats of a repair's images, on plain arrays."""

import numpy as np

from gltf_brdf.gltf.codecs.plain import decode
from gltf_brdf.imaging.formats import PNG, Format, encode
from gltf_brdf.repair.textures.budget import Budget
from gltf_brdf.repair.textures.files import TextureFile, Version


def noise(channels):
    return np.random.default_rng(0).integers(1, 256, (16, 16, channels), np.uint8)


def test_grey_with_alpha_becomes_a_webp():
    texels = noise(2)
    assert np.array_equal(decode(encode(texels, Format("webp"))), texels[..., [0, 0, 0, 1]])


def test_a_budget_that_cannot_be_met_leaves_the_smallest_textures():
    texture = TextureFile("Noise", Version(noise(3), PNG), is_color=True)
    assert not Budget({texture: lambda: [0.0]}, "png").save(10_000)
    assert texture.chosen.size == (1, 1)
