"""Fits glTF's sheen to that of Cycles, and prints the table that `brdf/principled.py` holds.

    python benchmarks/sheen_fit.py

For each Sheen Roughness it searches for the gain and the roughness that bring the `spec` formulas
closest to Cycles, on balls of four cloths that are lit from every side in turn. The slack is
the point on the way from those to the literal values, from which the literal ones differ by as much
as the fit comes closer.
"""

import numpy as np
from harness import print_table

from gltf_brdf.brdf.algebra import mix, vector
from gltf_brdf.brdf.color import cielab, delta_e, tone_map
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.brdf.principled import SHEEN_ROUGHNESSES
from gltf_brdf.probe.cycles.standin import StandIn
from gltf_brdf.probe.material.closure import PRINCIPLED, Closure, column

COUNT = 2000
UP = vector(0, 0, 1)
BASES = np.array([(0.02, 0.02, 0.03), (0.08, 0, 0.02), (0.05, 0.25, 0.3), (0.5, 0.4, 0.3)])
TINTS = np.array([(0.6, 0.6, 0.6), (0.8, 0.35, 0.45), (0.3, 0.3, 0.3), (0.7, 0.7, 0.7)])


def directions(cosine: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    sine = np.sqrt(1 - cosine**2)
    return np.stack([sine * np.cos(azimuth), sine * np.sin(azimuth), cosine]).astype(np.float32)


def gap(first: np.ndarray, second: np.ndarray) -> float:
    looks = (cielab(tone_map(np.pi * radiance)) for radiance in (first, second))
    return float(np.sqrt(np.square(delta_e(*looks)).mean()))


def main() -> None:
    random = np.random.default_rng(0).random((4, COUNT))
    view = directions(np.sqrt(random[0]), 2 * np.pi * random[1])  # as a ball's pixels have it
    light = directions(random[2], 2 * np.pi * random[3])
    base, tint = (np.tile(colors.T, COUNT // 4).astype(np.float32) for colors in (BASES, TINTS))
    stand_in = StandIn()

    def by_cycles(roughness: float):
        inputs = {"Base Color": base, "Roughness": 0.8, "Normal": UP, "Sheen Tint": tint}
        inputs |= {"Sheen Weight": 1, "Sheen Roughness": roughness}
        closure = Closure(PRINCIPLED, {k: column(v) for k, v in inputs.items()}, column(1))
        return stand_in.reflect([closure], UP, light, view)

    def by_gltf(gain: float, roughness: float) -> np.ndarray:
        sheen = {"sheen_color": np.minimum(tint * gain, 1), "sheen_roughness": column(roughness)}
        p = Parameters(base, metallic=column(0), roughness=column(0.8), **sheen)
        return Shading(p, light, view).reflected

    rows = []
    for roughness, answer in [(r, by_cycles(r)) for r in SHEEN_ROUGHNESSES]:
        cycles, best, literal = answer(), np.array([1, 0.5]), np.array([1, roughness])
        for reach in (1, 0.25, 0.06):
            steps = np.linspace(-reach, reach, 9)
            grid = [np.clip(best + np.array([a, b / 2]), 0, (2, 1)) for a in steps for b in steps]
            best = grid[np.argmin([gap(cycles, by_gltf(*values)) for values in grid])]
        gaps = [gap(cycles, by_gltf(*values)) for values in (literal, best)]
        slacks = np.linspace(0, 1, 51)
        left = [gap(by_gltf(*literal), by_gltf(*mix(best, literal, s))) for s in slacks]
        slack = slacks[np.abs(np.array(left) - (gaps[0] - gaps[1])).argmin()]
        rows.append([f"{figure:.2f}" for figure in (roughness, *best, slack, *gaps)])
    header = ["Sheen Roughness", "Gain", "glTF's roughness", "Slack", "Literal gap", "Fitted gap"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
