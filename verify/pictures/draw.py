"""Adds pictures and loss maps to the results of a check. docs/reports.md says what they show."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ...brdf.algebra import Vector, dot
from ...brdf.color import delta_e, linear_to_srgb, tone_map
from ...brdf.formulas import FORMULAS
from ...brdf.parameters import typical_point
from ...imaging import raster, scales
from ...imaging.images import png_bytes
from ...probe.fit import nearest_parameters
from ...probe.pose import Pose
from ...probe.prober import Prober
from ...probe.query import Query, Sample
from ...probe.standin import StandIn
from ...progress import Progress, silent
from ..check import CheckedFile
from ..compare.metric import appearance
from ..measure import Measured
from ..options import VerifyOptions
from ..result import MaterialResult, Pictures
from .lobes import plot_lobes
from .loss import point_losses
from .maps import survey_all
from .studio import Studio, raised
from .view import View, best_view

LARGEST, SMALLEST = 192, 64
"""A picture's width. It shrinks as materials grow in number, to keep to `_PIXELS` a side."""

_PIXELS = 1 << 20
_BATCH_PIXELS = 1 << 18


def results_of(
    check: CheckedFile, options: VerifyOptions, progress: Progress = silent
) -> tuple[MaterialResult, ...]:
    """The check's results in order, with pictures and loss maps if the options ask for them."""
    results = [checked.result for checked in check.materials]
    parts = {
        index: sorted(checked.measurement.measured, key=_rank, reverse=True)
        for index, checked in enumerate(check.materials)
        if options.pictures
        and checked.measurement.measured
        and checked.result.verdict != "unchecked"
    }
    if not parts:
        return tuple(results)
    size = min(max(math.isqrt(_PIXELS // len(parts)), SMALLEST), LARGEST)
    surveyed = zip(parts, survey_all(list(parts.values())), strict=True)
    stand_in, step = check.prober.stand_in, _BATCH_PIXELS // size**2
    for start in range(0, len(parts), step):
        progress(start / len(parts), "Drawing pictures")
        shots = {}
        for index, (survey, maps) in islice(surveyed, step):
            results[index] = replace(results[index], loss_maps=maps)
            shots[index] = survey.measured, best_view(survey.points, survey.losses, size)
        samples = _read(check.prober, shots)
        drawings = {i: _draw(*shots[i], s, options, stand_in) for i, s in samples.items()}
        for index in shots:
            if index in drawings:
                results[index] = replace(results[index], pictures=drawings[index]())
            else:
                reason = "Cycles found it at none of their pixels"
                warnings.warn(f'"{results[index].name}" has no pictures: {reason}', stacklevel=2)
    return tuple(results)


def _rank(measured: Measured) -> tuple[float, float]:
    return round(measured.loss, 1), measured.area


@dataclass(frozen=True, eq=False)
class _SeenQuery(Query):
    """All of its points are seen from one eye, as inputs that depend on the view must be."""

    eye: Vector = field(kw_only=True)

    @cached_property
    def views(self) -> Vector:
        face = self.points.face_normal
        if not any(shader.depends_on_view for shader in self.shaders):
            return face
        return raised(self.eye * np.copysign(1, dot(self.eye, face)), face)


def _read(prober: Prober, shots: dict[int, tuple[Measured, View]]) -> dict[int, Sample]:
    """Each material at the pixels of its view, in the pose in which the check found it."""
    by_pose: dict[Pose, dict[int, Query]] = defaultdict(dict)
    for index, (measured, view) in shots.items():
        surface = measured.surface
        by_pose[measured.pose][index] = _SeenQuery(
            view.points, surface.owner, surface.shaders, wears=surface.is_variant, eye=view.eye
        )
    return {
        index: sample
        for pose, queries in by_pose.items()
        for index, reading in zip(queries, prober.read(list(queries.values()), pose), strict=True)
        for sample in reading.samples
        if sample.shader is shots[index][0].sample.shader
    }


def _draw(
    measured: Measured, view: View, sample: Sample, options: VerifyOptions, stand_in: StandIn
) -> Callable[[], Pictures]:
    """Asks the stand-in for what the pictures need. Call the result for them."""
    formulas, studio = FORMULAS[options.formulas], Studio(view, sample)
    nearest, held = nearest_parameters(sample), measured.surface.material.at(sample.points)
    cycles = studio.blender(nearest, formulas, stand_in)
    losses = _pixel_losses(measured, view, sample)
    spot = int(losses.argmax()) if losses.any() else typical_point(nearest)
    one = slice(spot, spot + 1)
    lobes = plot_lobes(sample.take(one).closures(), held.take(one), formulas, stand_in)

    def pictures() -> Pictures:
        sides = [np.clip(side, 0, 1e6) for side in (cycles(), studio.gltf(held, formulas))]
        gap = delta_e(*map(appearance, sides))
        relief = 0.62 + 0.38 * np.abs(dot(sample.points.normal, view.direction(-0.3, 0.4, 1)))
        canvas = _Canvas(view, sample.indices)
        blender, gltf = (canvas.png(linear_to_srgb(tone_map(side))) for side in sides)
        return Pictures(
            blender,
            gltf,
            canvas.png(_colored(gap, options.tolerance, scales.DIFFERENCE)),
            canvas.png(_colored(losses, options.tolerance, scales.LOSS) * relief),
            lobes(),
        )

    return pictures


def _pixel_losses(measured: Measured, view: View, sample: Sample) -> np.ndarray:
    """One point answers for each 2 × 2 pixels, since a loss takes a dozen lights to work out."""
    row, column = np.divmod(view.pixels[sample.indices], view.size)
    blocks = row // 2 * view.size + column // 2
    _, chosen, block = np.unique(blocks, return_index=True, return_inverse=True)
    return point_losses(sample.take(chosen), measured)[block]


def _colored(values: np.ndarray, tolerance: float, scale: scales.Scale) -> Vector:
    stops = np.array(list(scale)) * max(tolerance, 1e-3)
    return np.stack([np.interp(values, stops, c) for c in zip(*scale.values(), strict=True)])


class _Canvas:
    """Turns colours at some of a view's points into a picture with a smooth outline."""

    def __init__(self, view: View, indices: np.ndarray) -> None:
        self._size, self._pixels = view.size, view.pixels[indices]
        found, covered = np.zeros((2, view.size, view.size), bool)
        found.put(self._pixels, True)
        covered.put(view.pixels, True)
        self._fill = raster.margin(found, 1)  # also mends the odd pixel that a ray missed
        self._fill.apply(found)
        alpha = np.pad(found & covered, 1).astype(np.float32)
        for _ in range(2):
            alpha = (alpha[:-2] + 3 * alpha[1:-1] + alpha[2:]).T / 5
        self._alpha = np.minimum(alpha * 1.25, 1)

    def png(self, colors: Vector) -> bytes:
        image = np.zeros((4, self._size, self._size), np.float32)
        image.reshape(4, -1)[:3, self._pixels] = colors
        self._fill.apply(image[:3])
        image[3] = self._alpha
        return png_bytes(image)
