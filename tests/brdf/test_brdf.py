"""The formulas against values worked out from the specification's text, and against their laws."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gltf_brdf.brdf import microfacet, sheen
from gltf_brdf.brdf.algebra import cross, dot, normalize, tangent_frame, vector
from gltf_brdf.brdf.anisotropy import anisotropic_terms
from gltf_brdf.brdf.formulas import COOK_TORRANCE, FORMULAS, SAMPLE_VIEWER, SPEC
from gltf_brdf.brdf.iridescence import film_fresnel
from gltf_brdf.brdf.material import Shading, emission
from gltf_brdf.brdf.parameters import Parameters

UP, VIEW, LIGHT = vector(0, 0, 1), vector(0.6, 0, 0.8), vector(-0.48, 0.36, 0.8)
RED = {"base_color": (0.6, 0.15, 0.1), "metallic": 0}
GOLD = {"base_color": (0.95, 0.7, 0.3), "metallic": 1}
BRUSHED = {"anisotropy": 0.6, "anisotropy_direction": (math.cos(0.5), math.sin(0.5), 0)}
TINTED = {"ior": 1.8, "specular": 0.7, "specular_color": (0.4, 0.8, 1.5)}
COATED = {"clearcoat": 1, "clearcoat_roughness": 0.25}
VELVET = {"sheen_color": (0.5, 0.6, 0.8), "sheen_roughness": 0.5}


def brdf(values, light=LIGHT, view=VIEW, formulas=SPEC):
    return Shading(Parameters.of(**values), light, view, formulas).brdf


def hemisphere(steps=300):
    """Directions above the surface, crowded towards the pole, and their solid angles."""
    s, turn = (np.mgrid[:steps, :steps].reshape(2, -1) + 0.5) / steps
    theta, phi = s * s * math.pi / 2, turn * 2 * math.pi
    directions = np.array([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
    return directions, np.sin(theta) * s * math.pi * 2 * math.pi / steps**2


def scattered(count, seed):
    return normalize(np.random.default_rng(seed).normal(size=(3, count)))


def above(count, seed):
    directions = scattered(count, seed)
    directions[2] = np.abs(directions[2])
    return directions


@pytest.mark.parametrize(
    ("values", "expected", "tolerance"),
    [
        (GOLD | {"roughness": 0.4}, (0.50000, 0.36845, 0.15796), 1e-5),
        (GOLD | BRUSHED | {"roughness": 0.4}, (0.37015, 0.27276, 0.11694), 1e-5),
        (RED | {"roughness": 0.4}, (0.20446, 0.06697, 0.05169), 1e-5),
        (RED | TINTED | {"roughness": 0.4}, (0.18669, 0.06777, 0.07427), 1e-5),
        (RED | COATED | {"roughness": 0.6}, (0.20133, 0.06938, 0.05472), 1e-5),
        (RED | VELVET | {"roughness": 0.6}, (0.1917, 0.0624, 0.0482), 2e-4),
    ],
)
def test_check_values(values, expected, tolerance):
    assert brdf(values)[:, 0] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("f0", "cosine", "expected"),
    [
        (0.04, 1.0, (0.00744, 0.03845, 0.01605)),
        (0.04, 0.5, (0.06089, 0.02283, 0.05053)),
        (0.5, 1.0, (0.34112, 0.49510, 0.38026)),
        (0.5, 0.5, (0.49086, 0.25784, 0.41848)),
    ],
)
def test_film_check_values(f0, cosine, expected):
    film = film_fresnel(np.full((3, 1), f0 + 1e-4), np.array([cosine]), 1.3, 400.0)
    assert film[:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("roughness", "expected"),
    [
        (0.2, (0.560, 0.205, 0.033, 0.000)),
        (0.5, (0.567, 0.367, 0.188, 0.027)),
        (1.0, (0.721, 0.534, 0.356, 0.164)),
    ],
)
def test_sheen_albedo_check_values(roughness, expected):
    albedo = sheen.albedo(np.array([0.1, 0.25, 0.5, 1]), np.array([roughness]))
    assert albedo == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("roughness", [0.1, 0.4, 1.0])
def test_distributions_project_to_unit_area(roughness):
    half, solid_angle = hemisphere()
    mirrored = 2 * half[2] * half - UP
    stretched, _ = anisotropic_terms(UP, vector(1, 0, 0), mirrored, UP, roughness, 0.3)
    plain = microfacet.ggx_distribution(half[2], roughness**2)
    fibres = sheen.charlie_distribution(half[2], roughness**2)
    for density in (plain, stretched, fibres):
        assert (density * half[2]) @ solid_angle == pytest.approx(1, abs=3e-3)


@pytest.mark.parametrize("cosine", [0.2, 0.6, 1.0])
def test_visible_microfacets_project_to_the_surface(cosine):
    """Heitz's weak white furnace. With the light overhead, G is the eye's masking alone."""
    half, solid_angle = hemisphere()
    facing = np.maximum(dot(half, vector(math.sqrt(1 - cosine**2), 0, cosine)), 0)
    seen = microfacet.ggx_distribution(half[2], 0.4) * facing @ solid_angle
    masking = 4 * cosine * microfacet.smith_visibility(1.0, cosine, 0.4)
    assert seen * masking == pytest.approx(cosine, abs=1e-3)


@pytest.mark.parametrize(
    ("values", "formulas"),
    [
        (RED | TINTED, SPEC),
        (GOLD | BRUSHED, SPEC),
        (RED | VELVET, SPEC),
        (RED | {"iridescence": 1}, SPEC),
        (RED | COATED, COOK_TORRANCE),
    ],
)
def test_reciprocity(values, formulas):
    a, b, values = above(200, 1), above(200, 2), values | {"roughness": 0.4}
    assert np.allclose(brdf(values, a, b, formulas), brdf(values, b, a, formulas), rtol=1e-5)


@pytest.mark.parametrize("roughness", [0.25, 0.6, 1.0])
@pytest.mark.parametrize("layers", [{}, BRUSHED, COATED, VELVET])
def test_white_metal_reflects_no_more_than_it_receives(roughness, layers):
    light, solid_angle = hemisphere(200)
    shading = Shading(Parameters.of(roughness=roughness, **layers), light, VIEW)
    albedo = shading.reflected @ solid_angle
    assert np.all(albedo < 1.002)
    assert np.all(albedo > (0.9 if roughness < 0.3 and layers is not BRUSHED else 0.3))


def test_the_roughest_white_metal_has_its_closed_form_albedo():
    light, solid_angle = hemisphere()
    albedo = Shading(Parameters(), light, UP).reflected @ solid_angle
    assert albedo == pytest.approx([1 - math.log(2)] * 3, abs=1e-4)


def test_without_specular_a_dielectric_is_lambertian():
    found = brdf(RED | {"specular": 0}, above(50, 1), above(50, 2))
    assert np.allclose(found.T, np.array(RED["base_color"]) / math.pi)


def test_ior_zero_takes_f0_from_the_specular_colour():
    glossy = {
        "base_color": (0, 0, 0),
        "metallic": 0,
        "ior": 0,
        "specular_color": GOLD["base_color"],
    }
    assert np.allclose(brdf(glossy), brdf(GOLD))


@pytest.mark.parametrize(
    ("formulas", "f0", "cosine"),
    [(SPEC, 0.04, 0.28), (SAMPLE_VIEWER, 1 / 9, 0.28), (COOK_TORRANCE, 1 / 9, 0.8)],
)
def test_the_three_accounts_of_the_coat(formulas, f0, cosine):
    view = vector(0.96, 0, 0.28)  # with the light overhead, V·H is 0.8
    bare = RED | {"ior": 2, "emissive_color": (1, 0.5, 0), "emissive_strength": 3}
    coated = Parameters.of(**bare, clearcoat=0.5, clearcoat_roughness=1)
    taken = 0.5 * (f0 + (1 - f0) * (1 - cosine) ** 5)
    lobe = 1 / math.pi * 0.5 / (1 + 0.28)  # D·V at roughness 1
    expected = brdf(bare, UP, view, formulas) * (1 - taken) + taken * lobe
    assert np.allclose(Shading(coated, UP, view, formulas).brdf, expected)
    dimming = 1 - 0.5 * (f0 + (1 - f0) * 0.72**5)
    assert np.allclose(emission(coated, view, formulas), vector(3, 1.5, 0) * dimming)


def test_the_coat_has_its_own_normal_and_cosine():
    black = {"base_color": (0, 0, 0), "metallic": 0, "specular": 0} | COATED
    tilted = Shading(Parameters.of(**black, clearcoat_normal=(0.6, 0, 0.8)), VIEW, VIEW)
    assert np.allclose(tilted.reflected, 0.04 / (4 * math.pi * 0.25**4), rtol=1e-4)


def test_a_thin_wall_passes_light_from_behind_only():
    glass = RED | {"roughness": 0.5, "transmission": 1}
    expected = np.array(RED["base_color"]) * 0.96 / (4 * math.pi * 0.5**4)
    assert np.allclose(brdf(glass, -UP, UP)[:, 0], expected)
    assert np.allclose(brdf(glass), brdf(glass | {"base_color": (0, 0, 0), "transmission": 0}))
    assert not brdf(glass | {"metallic": 1}, -UP, UP).any()


def test_the_viewer_applies_fresnel_twice_and_no_cosine_to_transmission():
    glass = Parameters.of(metallic=0, roughness=1, transmission=1)
    found = Shading(glass, vector(0.96, 0, -0.28), UP, SAMPLE_VIEWER).reflected
    passed = 0.96 * (1 - 0.2**5) * 0.96 * (1 - 0.4**5)  # V·H is 0.8 mirrored and 0.6 as it is
    assert np.allclose(found, passed / math.pi * 0.5 / 1.28)


def test_diffuse_transmission_moves_light_to_the_far_side():
    leaf = RED | {"specular": 0, "diffuse_transmission": 0.25}
    assert np.allclose(brdf(leaf, -LIGHT), 0.25 / math.pi)
    assert np.allclose(brdf(leaf)[:, 0], np.array(RED["base_color"]) * 0.75 / math.pi)


def test_unlit_shows_its_base_colour_and_nothing_else():
    flat = Parameters.of(**RED, emissive_color=(1, 1, 1), unlit=True)
    assert not Shading(flat, LIGHT, VIEW).reflected.any()
    assert np.allclose(emission(flat, VIEW)[:, 0], RED["base_color"])


def test_a_sharp_highlight_keeps_its_digits_in_float32():
    light = normalize(np.array([np.linspace(0, 0.004, 50), np.zeros(50), np.ones(50)]))
    values = GOLD | {"roughness": 0.03}
    assert np.allclose(
        brdf(values, light.astype(np.float32), UP), brdf(values, light, UP), rtol=1e-4
    )


SHARE = st.sampled_from([0, 1]) | st.floats(0, 1, width=32)
COLOR = st.tuples(SHARE, SHARE, SHARE)
SHARES = (
    "metallic roughness specular clearcoat clearcoat_roughness sheen_roughness anisotropy "
    "iridescence transmission diffuse_transmission"
)
MATERIALS = st.fixed_dictionaries(
    dict.fromkeys(SHARES.split(), SHARE)
    | dict.fromkeys(["base_color", "sheen_color", "specular_color"], COLOR)
    | {"ior": st.sampled_from([0, 1, 1.5, 50]), "iridescence_ior": st.sampled_from([1, 1.3, 3])}
    | {"iridescence_thickness": st.sampled_from([0, 400, 5000])}
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("formulas", FORMULAS.values(), ids=list(FORMULAS))
@given(values=MATERIALS)
def test_float32_is_finite_and_never_negative(formulas, values):
    edges = [[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 1e-7], [1, 0, 1e-20], [-1, 0, 1e-3]]
    directions = np.hstack([np.transpose(edges), -np.transpose(edges), scattered(6, 3)])
    directions = normalize(directions).astype(np.float32)
    count = directions.shape[1]
    light, view = directions.repeat(count, axis=1), np.tile(directions, count)
    parameters = Parameters.of(**values)
    shading = Shading(parameters, light, view, formulas)
    for result in (shading.brdf, shading.reflected, emission(parameters, view, formulas)):
        assert result.dtype == np.float32
        assert np.all((result >= 0) & np.isfinite(result))


def test_tangent_frames_are_right_handed():
    normal = np.hstack([scattered(100, 4), UP, -UP])
    tangent, bitangent = tangent_frame(normal)
    assert np.allclose(cross(tangent, bitangent), normal)
    assert np.allclose([dot(tangent, tangent), dot(bitangent, bitangent)], 1)
