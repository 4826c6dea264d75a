"""The scene's view transform, look, exposure and curves as a 3D table, made by Blender itself."""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...nodes.color_spaces import in_working_space
from ..cycles.render import float_image, saved

_STEPS = 41
_TOE = -8
"""Stops from the display's white. Below this the steps are even in light, as sRGB's codes are."""
_HIGHEST = 7
"""Stops above white at which the table ends, unless the picture stops changing before."""


@dataclass(frozen=True)
class Table:
    """Its input is (log2(light + 2^low) - low) / (high - low), OpenColorIO's lg2 allocation."""

    low: float
    high: float
    colors: np.ndarray
    """(3, N): what the display gets. Red changes fastest, and blue slowest."""

    def cube(self) -> str:
        head = (
            "# Input: (log2(x + 2^low) - low) / (high - low) of linear Rec.709 light x, where\n"
            f"# low = {self.low:.6f} and high = {self.high:.6f}. Output: the display's own codes.\n"
            f'TITLE "View transform"\nLUT_3D_SIZE {_STEPS}\n'
        )
        rows = self.colors.T.round(3).tolist()
        return head + "".join(f"{r:g} {g:g} {b:g}\n" for r, g, b in rows)


def view_table(scene: Any) -> Table:
    gain = scene.cycles.film_exposure  # Cycles applies it, and not the view transform.
    white = -scene.view_settings.exposure - math.log2(max(gain, 1e-6))
    # A transform that clips has a corner, which the table follows best by ending there.
    stops = 2.0 ** (white + np.arange(_HIGHEST + 1))
    hues = np.array([(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1)]).T
    ramps = _displayed(scene, gain * hues[..., None] * stops)
    is_settled = np.abs(ramps - ramps[..., -1:]).max(axis=(0, 1)) < 0.5 / 255
    low = white + _TOE
    high = math.log2(stops[is_settled.argmax()] + 2**low)

    steps = 2 ** np.linspace(low, high, _STEPS) - 2**low
    lattice = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1])
    return Table(low, high, _displayed(scene, gain * lattice.reshape(3, _STEPS, -1)).reshape(3, -1))


def _displayed(scene: Any, light: np.ndarray) -> np.ndarray:
    image = float_image(in_working_space(light))
    colors = saved(image, scene, "PNG", "16")[:3]
    bpy.data.images.remove(image)
    return colors
