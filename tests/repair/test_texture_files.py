"""The sizes and formats of a repair's images, on plain arrays."""

import numpy as np
import pytest

from gltf_brdf.gltf.codecs.plain import decode
from gltf_brdf.imaging.formats import PNG, Format, encode
from gltf_brdf.repair.textures.files import TextureFile
from gltf_brdf.repair.textures.packing import packed
from gltf_brdf.repair.textures.prefilter import calmed


def noise(channels, side=16):
    return np.random.default_rng(0).integers(1, 256, (side, side, channels), np.uint8)


def test_grey_with_alpha_becomes_a_webp():
    texels = noise(2)
    assert np.array_equal(decode(encode(texels, Format("webp"))), texels[..., [0, 0, 0, 1]])


@pytest.mark.parametrize("form", [PNG, Format("webp", dropped_bits=2)], ids=str)
def test_what_is_told_without_encoding_is_what_the_file_holds(form):
    smooth = np.add.outer(np.arange(512), np.arange(512))[..., None] // 5 + noise(3, 512) // 32
    candidate = TextureFile("Ramp", smooth.astype(np.uint8), is_color=True).candidate(
        (512, 512), form
    )
    assert candidate.file_bytes == pytest.approx(len(candidate.data), rel=0.1)
    assert np.array_equal(candidate.texels(), decode(candidate.data)[..., :3])


def test_halving_a_colour_averages_its_light():
    checks = np.tile(np.array([[0, 255], [255, 0]], np.uint8), (2, 2))[..., None]
    assert TextureFile("Checks", checks, is_color=True).candidate((2, 2)).codes.max() == 188
    assert TextureFile("Checks", checks, is_color=False).candidate((2, 2)).codes.max() == 128


@pytest.mark.parametrize(("scales_normals", "least", "most"), [(True, 0, 0.02), (False, 0.2, 0.4)])
def test_gentle_slopes_use_all_of_their_bits_where_scale_is_read(scales_normals, least, most):
    slopes = np.random.default_rng(0).uniform(-0.03, 0.03, (2, 16, 16))
    normals = np.concatenate([slopes, np.ones((1, 16, 16))])
    normals /= np.linalg.norm(normals, axis=0)
    codes, factors = packed({"normal": normals / 2 + 0.5}, frozenset(), scales_normals)
    scale = factors["normal"][0]
    read = (codes / 127.5 - 1) * [scale, scale, 1]  # as the specification has it
    cosines = (read * normals.transpose(1, 2, 0)).sum(axis=2) / np.linalg.norm(read, axis=2)
    assert least <= np.degrees(np.arccos(cosines.min())) < most


def test_calming_finds_a_broad_slope_under_steep_noise_and_spares_a_clean_one():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (64, 64))
    noisy = np.stack([0.2 + 0.7 * np.cos(angles), 0.7 * np.sin(angles), 0.3 + 0 * angles])
    x, y, z = 2 * calmed(noisy / 2 + 0.5) - 1
    assert (x.mean(), y.mean()) == pytest.approx((0.2, 0), abs=0.03)
    assert z.min() > 0.75
    ramp = np.broadcast_to(np.linspace(-0.5, 0.5, 64), (64, 64))
    clean = np.stack([ramp, 0 * ramp, np.sqrt(1 - ramp**2)]) / 2 + 0.5
    assert calmed(clean) == pytest.approx(clean, abs=1e-3)
