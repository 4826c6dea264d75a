"""The light of a glance may end a check, and so must never double a loss that passes."""

from dataclasses import replace

import numpy as np
import pytest

from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.verify.compare.lighting import GLANCING
from gltf_brdf.verify.compare.pixels import formula_losses


@pytest.mark.parametrize("field", ["base_color", "roughness", "metallic", "alpha", "transmission"])
def test_what_passes_is_not_plainly_lost_at_a_glance(field):
    *color, roughness, metallic, damage = np.random.default_rng(1).random((6, 1500), np.float32)
    p = replace(Parameters(np.square(color)), roughness=roughness, metallic=metallic.round())
    value = getattr(p, field)
    damaged = replace(p, **{field: value + 0.2 * damage**2 * np.sign(0.5 - value)})
    passes = formula_losses(p, damaged) <= 3
    assert passes.any()
    assert formula_losses(p, damaged, lighting=GLANCING)[passes].max() < 6
