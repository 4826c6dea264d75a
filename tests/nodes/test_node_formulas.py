"""The formula groups, evaluated by Cycles, against the same formulas in float64."""

import numpy as np
import pytest
from node_bench import evaluate_group

from gltf_brdf import nodes
from gltf_brdf.brdf import microfacet
from gltf_brdf.brdf.formulas import COOK_TORRANCE, SPEC
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.gltf.properties import PROPERTIES

pytestmark = pytest.mark.usefixtures("scene")
COUNT = 64 * 64


@pytest.fixture
def uniform():
    rng = np.random.default_rng(3)

    def draw(low=0.0, high=1.0, rows=()):
        return rng.uniform(low, high, (*rows, COUNT)).astype(np.float32).astype(float)

    return draw


def unit(v):
    return v / np.linalg.norm(v, axis=0)


def directions(uniform):
    """Any normal, with light and eye mostly above it and clear of its horizon."""
    normal = unit(uniform(-1, 1, (3,)))
    light, view = (unit(0.9 * normal + uniform(-1, 1, (3,))) for _ in range(2))
    light, view = (np.where(abs((v * normal).sum(0)) < 0.01, normal, v) for v in (light, view))
    return {"Light": light, "View": view, "Normal": normal}


def labelled(values):
    return {PROPERTIES[field].label: value for field, value in values.items()}


def assert_close(measured, expected):
    for name, value in expected.items():
        value = np.broadcast_to(value, measured[name].shape)
        np.testing.assert_allclose(measured[name], value, rtol=1e-4, atol=1e-9, err_msg=name)


def terms(lobe):
    return {"BRDF": lobe.brdf, "D": lobe.distribution, "V": lobe.visibility, "F": lobe.fresnel}


def test_distribution(uniform):
    n_dot_h, alpha = uniform(-0.1), uniform()
    measured = evaluate_group(nodes.DISTRIBUTION, {"NdotH": n_dot_h, "Alpha": alpha})
    assert_close(measured, {"D": microfacet.ggx_distribution(n_dot_h, alpha)})


def test_visibility(uniform):
    inputs = {"NdotL": uniform(), "NdotV": uniform(), "Alpha": uniform()}
    measured = evaluate_group(nodes.VISIBILITY, inputs)
    assert_close(measured, {"V": microfacet.smith_visibility(*inputs.values())})


def test_fresnel(uniform):
    f0, cosine = uniform(rows=(3,)), uniform()
    measured = evaluate_group(nodes.FRESNEL, {"F0": f0, "Cosine": cosine})
    assert_close(measured, {"F": f0 + (1 - f0) * (1 - cosine) ** 5})


def test_specular_brdf(uniform):
    around = directions(uniform)
    values = {
        "base_color": uniform(rows=(3,)),
        "metallic": uniform(),
        "roughness": uniform(),
        "ior": uniform(1, 3),
        "specular": uniform(),
        "specular_color": uniform(0, 2, (3,)),
    }
    measured = evaluate_group(nodes.SPECULAR_BRDF, around | labelled(values))
    parameters = Parameters(normal=around["Normal"], **values)
    assert_close(measured, terms(Shading(parameters, around["Light"], around["View"]).specular))


@pytest.mark.parametrize("formulas", [SPEC, COOK_TORRANCE], ids=lambda f: f.name)
def test_clearcoat_brdf(uniform, formulas):
    around = directions(uniform)
    values = {"clearcoat": uniform(), "clearcoat_roughness": uniform(), "ior": uniform(1.1, 3)}
    form = {"Cook-Torrance": np.full(COUNT, float(formulas is COOK_TORRANCE))}
    measured = evaluate_group(nodes.CLEARCOAT_BRDF, around | labelled(values) | form)
    parameters = Parameters(clearcoat_normal=around["Normal"], **values)
    shading = Shading(parameters, around["Light"], around["View"], formulas)
    assert_close(measured, terms(shading.clearcoat) | {"Attenuation": shading.attenuation})


@pytest.mark.parametrize(
    ("group", "roughness"),
    [(nodes.SPECULAR_BRDF, "Roughness"), (nodes.CLEARCOAT_BRDF, "Clearcoat Roughness")],
)
def test_mirrors_and_horizons_are_finite(group, roughness):
    ways = np.array([(0, 0, 1), (1, 0, 0), (-1, 0, 0), (1, 0, 1e-20), (-1, 0, 1e-7), (0, 0, -1)]).T
    inputs = {
        "Light": np.repeat(ways, 6, axis=1),
        "View": np.tile(ways, 6),
        "Normal": np.repeat(ways[:, :1], 36, axis=1),
        roughness: np.zeros(36),
    }
    measured = evaluate_group(group, inputs)
    assert all(np.isfinite(value).all() and (value >= 0).all() for value in measured.values())
    # Cycles writes 0 for a NaN, so the terms that cannot be 0 are the witnesses.
    assert (measured["F"] >= 0.0399).all()
    assert measured["D"][0, 0] == pytest.approx(1 / (np.pi * 1e-8), rel=1e-4)
    assert measured["V"][0, 3 * 6 + 3] > 0


@pytest.mark.parametrize("name", [nodes.SPECULAR_BRDF, nodes.CLEARCOAT_BRDF])
def test_lobes_use_the_small_groups(name):
    used = {node.node_tree for node in nodes.ensure_group(name).nodes if node.type == "GROUP"}
    small = (nodes.DISTRIBUTION, nodes.VISIBILITY, nodes.FRESNEL)
    assert used == set(map(nodes.ensure_group, small))
