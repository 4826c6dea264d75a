"""An occlusion map is the artist's own, and no loss unless the geometry cannot explain it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...brdf.parameters import typical_point
from ...gltf.surface import Points
from ...probe.material.closure import column
from .faults import SURFACE, Fault, FaultKind
from .pixels import formula_losses
from .sides import Sides

_LICENCE = 0.25
"""A map may pass on as little as this of the light that reaches a surface, as one does that holds
the crevices of a finer mesh, or that was darkened for effect."""


def occlusion_faults(sides: Sides, openness: Callable[[Points], float]) -> Iterator[Fault]:
    """`openness` gives the mean share of the sky that can be seen from some points."""
    if "occlusion" not in sides.material.textures or sides.held.unlit:
        return
    held = float(sides.material.at(sides.points).occlusion.mean())
    if held < _LICENCE and held < _LICENCE * (seen := openness(sides.points)):
        p = sides.held.take(np.array([typical_point(sides.held)]))
        lit, dark = (replace(p, occlusion=column(each)) for each in (seen, held))
        (loss,) = formula_losses(lit, dark)
        yield Fault(FaultKind.OCCLUSION, SURFACE, None, float(loss))
