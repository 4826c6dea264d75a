import json
from pathlib import Path

import numpy as np
import pytest

from gltf_brdf.brdf.algebra import vector
from gltf_brdf.brdf.formulas import FORMULAS
from gltf_brdf.brdf.integrals import mean_split_sum, split_sum
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.brdf.reflectance import Reflectance

PAINT = Parameters.of(
    base_color=(0.8, 0.2, 0.05),
    metallic=0.3,
    roughness=0.55,
    ior=1.8,
    specular=0.7,
    specular_color=(1, 0.6, 0.3),
    clearcoat=0.8,
    clearcoat_roughness=0.4,
)


def unit_gauss(order):
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def view_at(cosine):
    return vector(np.sqrt(1 - cosine**2), 0, cosine)


def summed_over_lights(parameters, cosine, formulas):
    """Each layer of `Shading`, times N·L, added up over a fine grid of light directions."""
    nodes, weights = unit_gauss(96)
    z, phi = (grid.ravel() for grid in np.meshgrid(nodes, np.pi * nodes))
    light = np.stack([np.sqrt(1 - z * z) * np.cos(phi), np.sqrt(1 - z * z) * np.sin(phi), z])
    shading = Shading(parameters, light, view_at(cosine), formulas)
    layers = {
        "specular": shading.specular.brdf,
        "clearcoat": shading.clearcoat.brdf,
        "diffuse": shading.diffuse,
        "attenuation": shading.attenuation / np.pi,
        "total": shading.brdf,
    }
    weight = 2 * np.pi * z * np.outer(weights, weights).ravel()
    return {name: (layer * weight).sum(axis=-1) for name, layer in layers.items()}


def test_split_sum_matches_the_reference_values():
    rows = json.loads((Path(__file__).parents[1] / "dfg_reference.json").read_text())["values"]
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    found = split_sum(columns["n_dot_v"], columns["roughness"])
    assert np.abs(found - [columns["scale"], columns["bias"]]).max() < 1e-7


def test_split_sum_has_its_closed_forms_at_both_ends_of_roughness():
    cosines = np.geomspace(6e-5, 1, 40)
    rough = split_sum(cosines, 1.0).sum(axis=0)
    assert np.abs(rough - (1 - cosines * np.log(1 + 1 / cosines))).max() < 2e-6
    scale, bias = split_sum(cosines[10:], 1e-4)
    assert np.abs(bias - (1 - cosines[10:]) ** 5).max() < 2e-6
    assert np.abs(scale + bias - 1).max() < 2e-6


def test_mean_albedo_has_its_closed_form_at_roughness_one():
    assert mean_split_sum(np.ones(1)).sum() == pytest.approx(4 / 3 * (1 - np.log(2)), abs=1e-6)


@pytest.mark.parametrize("formulas", FORMULAS.values(), ids=FORMULAS)
@pytest.mark.parametrize("cosine", [0.15, 0.6, 1.0])
def test_directional_reflectance_is_the_integral_of_the_brdf(formulas, cosine):
    reflectance = Reflectance(PAINT, view_at(cosine), formulas)
    for name, expected in summed_over_lights(PAINT, cosine, formulas).items():
        # The total leaves out how the Fresnel terms of coat and base vary together.
        bound = {"abs": 0.01} if name == "total" else {"rel": 3e-4}
        assert getattr(reflectance, name)[..., 0] == pytest.approx(expected, **bound), name


@pytest.mark.parametrize("formulas", FORMULAS.values(), ids=FORMULAS)
def test_view_independent_reflectance_is_the_mean_over_views(formulas):
    roots, weights = unit_gauss(12)
    views = [summed_over_lights(PAINT, root**2, formulas) for root in roots]
    reflectance = Reflectance(PAINT, None, formulas)
    for name in ("specular", "clearcoat", "diffuse", "attenuation"):
        expected = (4 * roots**3 * weights) @ np.array([view[name] for view in views])
        assert getattr(reflectance, name)[..., 0] == pytest.approx(expected, rel=3e-4), name


def test_nothing_is_reflected_towards_an_eye_below_the_surface():
    assert not Reflectance(PAINT, vector(0.6, 0, -0.8)).total.any()
