"""Adds pictures and loss maps to the results of a check. docs/reports.md says what they show."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ...brdf.algebra import Vector, dot
from ...brdf.formulas import FORMULAS
from ...brdf.parameters import typical_point
from ...probe.fit import nearest_parameters
from ...probe.pose import Pose
from ...probe.prober import Prober
from ...probe.query import Query, Sample
from ...probe.standin import StandIn
from ...progress import Progress, silent
from ..check import CheckedFile
from ..compare.lighting import raised
from ..measure import Measured
from ..options import VerifyOptions
from ..result import MaterialResult, Pictures
from .canvas import Canvas, picture_size
from .lobes import plot_lobes
from .loss import point_losses
from .maps import survey_all
from .studio import Studio
from .view import View, best_view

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
    size = picture_size(len(parts))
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
    formulas, studio = FORMULAS[options.formulas], Studio(view, sample.indices)
    nearest, held = nearest_parameters(sample), measured.surface.material.at(sample.points)
    cycles = studio.blender(sample.closures(), nearest, formulas, stand_in)
    canvas = Canvas(view, sample.indices)
    losses = canvas.by_blocks(lambda chosen: point_losses(sample.take(chosen), measured))
    spot = int(losses.argmax()) if losses.any() else typical_point(nearest)
    one = slice(spot, spot + 1)
    lobes = plot_lobes(sample.take(one).closures(), held.take(one), formulas, stand_in)
    return lambda: canvas.pictures(
        (cycles(), studio.gltf(held, formulas)), losses, options.tolerance, lobes()
    )
