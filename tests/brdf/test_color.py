"""The colour functions against published values."""

import numpy as np
import pytest

from gltf_brdf.brdf import color


def column(*values):
    return np.array(values, float)[:, None]


def test_srgb_curve():
    encoded = np.array([0, 0.04045, 0.5, 188 / 255, 1])
    linear = [0, 0.0031308, 0.214041, 0.502886, 1]
    assert color.srgb_to_linear(encoded) == pytest.approx(linear, abs=1e-6)
    assert color.linear_to_srgb(np.array(linear)) == pytest.approx(encoded, abs=1e-5)


@pytest.mark.parametrize(
    ("rgb", "lab"),
    [
        ((1, 1, 1), (100, 0, 0)),
        ((0, 0, 0), (0, 0, 0)),
        ((0.18, 0.18, 0.18), (49.496, 0, 0)),
        ((0.005, 0.005, 0.005), (4.516, 0, 0)),
        ((1, 0, 0), (53.24, 80.09, 67.20)),
        ((0, 1, 0), (87.73, -86.18, 83.18)),
        ((0, 0, 1), (32.30, 79.19, -107.86)),
    ],
)
def test_cielab_of_the_srgb_primaries_and_greys(rgb, lab):
    assert color.cielab(column(*rgb))[:, 0] == pytest.approx(lab, abs=0.05)


def test_cie94_weights_lightness_chroma_and_hue():
    assert color.delta_e(column(50, 0, 0), column(53, 0, 0)) == pytest.approx(3)
    assert color.delta_e(column(50, 16, 0), column(50, 25, 0)) == pytest.approx(9 / 1.9)
    assert color.delta_e(column(50, 40, 30), column(50, 40, -30)) == pytest.approx(60 / 1.75)


def test_pbr_neutral_shows_a_dielectric_in_its_base_colour():
    base = np.random.default_rng(0).uniform(0.04, 0.76, (3, 100))
    assert np.allclose(color.tone_map(base + 0.04), base)


def test_pbr_neutral_toe_and_shoulder():
    """By hand from Khronos' equations, with F90 = 0.04, Ks = 0.76 and Kd = 0.15."""
    assert np.allclose(color.tone_map(column(0.04, 0.04, 0.04)), 0.01)
    assert np.allclose(color.tone_map(column(1.04, 1.04, 1.04)), 0.88)
    whitened = 0.88 * 0.018 / 1.018
    assert np.allclose(color.tone_map(column(1, 0, 0)), column(0.88, whitened, whitened))
    assert np.allclose(color.tone_map(column(1e6, 0, 0)), 1, atol=1e-4)
