"""The export loss of known small changes, on which the default tolerance rests."""

from dataclasses import replace

import numpy as np
from harness import print_table

from gltf_brdf.brdf.color import linear_to_srgb, srgb_to_linear
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.verify.compare.pixels import formula_losses

rng = np.random.default_rng(0)
color, metallic, roughness = np.split(rng.random((5, 20_000), np.float32), [3, 4])
p = Parameters(srgb_to_linear(color), metallic=(metallic[0] > 0.6) * 1.0, roughness=roughness[0])


def rounded(values):
    return np.round(values * 255) / 255


CHANGES = {
    "Colour and roughness rounded to 8 bits": {
        "base_color": srgb_to_linear(rounded(linear_to_srgb(p.base_color))),
        "roughness": rounded(p.roughness),
    },
    "Colour off by 2 codes of 255": {"base_color": srgb_to_linear(color + 2 / 255)},
    "IOR 1.45 against 1.5": {"ior": np.float32([1.45])},
    "Roughness off by 0.02": {"roughness": p.roughness + 0.02},
    "Colour 10 % darker": {"base_color": 0.9 * p.base_color},
    "Colour 25 % darker": {"base_color": 0.75 * p.base_color},
    "IOR 1.8 against 1.5": {"ior": np.float32([1.8])},
    "Roughness off by 0.1": {"roughness": p.roughness + 0.1},
}

rows = []
for name, change in CHANGES.items():
    losses = formula_losses(p, replace(p, **change))
    losses = losses[p.metallic == 0] if "ior" in change else losses
    rows.append([name, *(f"{x:.1f}" for x in np.percentile(losses, [50, 95, 100]))])
print_table(["Change", "Median", "95th percentile", "Largest"], rows)
