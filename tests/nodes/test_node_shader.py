"""glTF PBR, rendered on lit domes, against the formulas."""

import numpy as np
import pytest
from node_bench import Domes, add_node, feed, new_material, render, use_eevee

from gltf_brdf.brdf.algebra import dot, normalize, vector

pytestmark = pytest.mark.usefixtures("scene")

BLACK, RED, WHITE = (0, 0, 0), (0.6, 0.15, 0.1), (1, 1, 1)
GOLD = {"base_color": (0.95, 0.7, 0.3), "metallic": 1}
COAT = {"clearcoat": 0.8, "clearcoat_roughness": 0.25}

EXACT = [
    GOLD | {"roughness": 0.15},
    GOLD | {"roughness": 1},
    GOLD | COAT,
    GOLD | {"roughness": 0.4, "anisotropy": 0.6, "anisotropy_direction": 0.5},
    {"base_color": BLACK},
    {"base_color": BLACK, "ior": 1.8, "specular": 0.7, "specular_color": (0.4, 0.8, 1.5)},
    {"base_color": BLACK, "specular": 0} | COAT,
    {"base_color": BLACK, "emissive_color": RED, "emissive_strength": 3} | COAT,
    {"base_color": RED, "specular": 0},
]
DIELECTRICS = [
    {"base_color": WHITE, "roughness": 1},
    {"base_color": WHITE, "roughness": 0.05},
    {"base_color": RED, "roughness": 0.4},
    {"base_color": RED, "metallic": 0.5},
    {"base_color": RED, "ior": 2.4, "specular": 0.5, "specular_color": (1, 0.5, 0.2)} | COAT,
]


def worst_errors(cases, angles):
    domes = Domes([new_material(**values)[0] for values in cases])
    shots = (zip(domes.shoot(angle), cases, strict=True) for angle in angles)
    return [max(shot.error(values) for shot, values in pairs) for pairs in shots]


def test_lobes_are_exact():
    assert max(worst_errors(EXACT, (0, 70, 130))) < 0.001


def test_whole_dielectrics():
    *near, far = worst_errors(DIELECTRICS, (0, 45, 75, 90, 130))
    assert max(near) < 0.005
    assert far < 0.05


@pytest.mark.parametrize("field", ["normal", "clearcoat_normal"])
def test_each_layer_has_its_own_normal(field):
    values, lean = GOLD | COAT, (0.15, 0.1, 0.2)
    material, node = new_material(**values)
    tree = material.node_tree
    smooth = add_node(tree, "NewGeometry").outputs["Normal"]
    bent = add_node(tree, "VectorMath", {0: smooth, 1: lean}, operation="ADD")
    feed(node.inputs[field.replace("_", " ").title()], bent.outputs[0])
    (shot,) = Domes([material]).shoot(40)
    # Whatever the shading normal, Cycles lets no light through the surface itself.
    shot = shot.where(dot(shot.normal, shot.light) > 0.05)
    assert shot.error(values, **{field: normalize(shot.normal + vector(*lean))}) < 0.001
    assert shot.error(values) > 0.02


def test_sheen_and_transmission_stay_within_their_documented_error():
    sheen = {"base_color": RED, "sheen_color": (0.5, 0.6, 0.8), "sheen_roughness": 0.5}
    glass = {"roughness": 0.4, "transmission": 1}
    domes = Domes([new_material(**values)[0] for values in (sheen, glass)])
    assert domes.shoot(45)[0].error(sheen) < 0.17
    assert domes.shoot(175)[1].error(glass) < 0.3


def test_alpha_fades_emission():
    glow = {"base_color": BLACK, "specular": 0, "emissive_color": WHITE}
    (shot,) = Domes([new_material(alpha=0.75, **glow)[0]], side=8).shoot(0)
    np.testing.assert_allclose(np.median(shot.radiance), 0.75, rtol=1e-5)


def test_eevee_is_close_to_cycles():
    domes = Domes([new_material(base_color=RED, roughness=0.4, **COAT)[0]], side=32)
    domes.light_from(45)
    cycles = render()["Combined"]
    use_eevee(samples=1)
    eevee = render()["Combined"]
    assert np.abs(eevee - cycles).sum() / cycles.sum() < 0.03
