"""The model gap: how far Cycles is from glTF's formulas when the parameters are right."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...brdf.formulas import Formulas
from ...probe.closure import GLTF_PBR, Reflector, column
from ...probe.fit import nearest_parameters
from ...probe.query import Sample
from ...probe.translate import as_principled, reflectors
from . import lighting
from .metric import appearance, difference
from .sides import main_closure

_POINTS = 8


def model_gap(sample: Sample, formulas: Formulas, stand_in: Reflector) -> Callable[[], float]:
    """Asks for the mean gap over a few of the sample's points. Call the result for the answer."""
    count = min(_POINTS, len(sample.points)) if sample.shader.taps else 1
    sample = sample.take(((np.arange(count) + 0.5) * len(sample.points) / count).astype(np.intp))
    closures = sample.closures()
    p = replace(nearest_parameters(sample), occlusion=column(1))
    frame = lighting.Frame(p)
    p = frame.parameters(p)
    main = main_closure(closures)
    if main and main.kind == GLTF_PBR:
        shaded = [frame.closure(main.with_inputs({"Occlusion": 1}))]
    else:
        shaded = as_principled(p, next(iter(reflectors(closures)), None))
    reflected = lighting.by_cycles(shaded, count, stand_in)

    def answer() -> float:
        cycles = reflected() + lighting.unlit_part(p, formulas) + lighting.BACKDROP * (1 - p.alpha)
        ours = lighting.by_formulas(p, formulas)
        return float(difference(appearance(cycles), appearance(ours)).mean())

    return answer
