"""An occlusion map is the artist's own, and no loss unless the geometry cannot explain it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...brdf.parameters import typical_point
from ...gltf.surface import Points
from ...probe.material.closure import column
from .faults import SURFACE, Fault, FaultKind
from .paired import PairedSamples
from .pixels import formula_losses

_LICENCE = 0.25
"""A map may pass on as little as this of the light that reaches a surface, as one does that holds
the crevices of a finer mesh, or that was darkened for effect."""


def occlusion_faults(paired: PairedSamples, openness: Callable[[Points], float]) -> Iterator[Fault]:
    """`openness` gives the mean share of the sky that can be seen from some points."""
    if "occlusion" not in paired.material.textures or paired.held.unlit:
        return
    held = float(paired.material.at(paired.points).occlusion.mean())
    if held < _LICENCE and held < _LICENCE * (seen := openness(paired.points)):
        p = paired.held.take(np.array([typical_point(paired.held)]))
        lit, dark = (replace(p, occlusion=column(each)) for each in (seen, held))
        (loss,) = formula_losses(lit, dark)
        yield Fault(FaultKind.OCCLUSION, SURFACE, None, float(loss))
