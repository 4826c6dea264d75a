"""Adds pictures and loss maps to the results of a check. docs/reports.md says what they show."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from ...brdf.algebra import Vector
from ...brdf.parameters import typical_point
from ...engines import formulas_for
from ...probe.cycles.standin import StandIn
from ...probe.meaning.fit import nearest_parameters
from ...probe.prober import Prober
from ...probe.query import Sample
from ...progress import Progress, silent
from ..check import CheckedFile
from ..measure.scene import Measured
from ..options import VerifyOptions
from ..result import MaterialResult, Pictures
from .canvas import Painter, picture_size
from .glass import Interior
from .lobes import plot_lobes
from .loss import point_losses, with_small_things
from .maps import loss_maps
from .seen import read_views
from .studio import Studio
from .view import Camera, View, best_view

_BATCH_PIXELS = 1 << 18

_Viewpoints = dict[str, tuple[int, Vector]]
"""By material: the node that is drawn, and the way to the eye."""


def results_of(
    check: CheckedFile, options: VerifyOptions, progress: Progress = silent
) -> tuple[MaterialResult, ...]:
    """The check's results in order, with pictures and loss maps if the options ask for them."""
    return _results(check, options, progress, {})


def results_alike(
    first: CheckedFile, second: CheckedFile, options: VerifyOptions
) -> tuple[tuple[MaterialResult, ...], tuple[MaterialResult, ...]]:
    """Of two files with the same nodes. The second shows each material as the first does."""
    viewpoints: _Viewpoints = {}
    results = _results(first, options, silent, viewpoints)
    return results, _results(second, options, silent, viewpoints)


def _results(
    check: CheckedFile, options: VerifyOptions, progress: Progress, viewpoints: _Viewpoints
) -> tuple[MaterialResult, ...]:
    """Takes the viewpoints that are given, and adds those that it chooses."""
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
    mapped = zip(parts, loss_maps(list(parts.values())), strict=True)
    stand_in, step = check.prober.stand_in, _BATCH_PIXELS // size**2
    for start in range(0, len(parts), step):
        progress(start / len(parts), "Drawing pictures")
        shots = {}
        for index, (worst, maps) in islice(mapped, step):
            results[index] = replace(results[index], loss_maps=maps)
            name = results[index].name
            shot = _shot_from(*viewpoints[name], parts[index], size) if name in viewpoints else None
            shots[index] = shot or (worst.measured, best_view(worst.points, worst.losses, size))
            view = shots[index][1]
            viewpoints[name] = view.points.instance.node, view.eye
        samples = _read(check.prober, shots)
        drawings = {i: _draw(*shots[i], s, options, stand_in) for i, s in samples.items()}
        for index in shots:
            if index in drawings:
                results[index] = replace(results[index], pictures=drawings[index]())
            else:
                reason = "Cycles found it at none of their pixels"
                warnings.warn(f'"{results[index].name}" has no pictures: {reason}', stacklevel=2)
    return tuple(results)


def _shot_from(
    node: int, eye: Vector, parts: list[Measured], size: int
) -> tuple[Measured, View] | None:
    for part in parts:
        instance = part.sample.points.instance
        if instance.node == node and (views := Camera([instance], eye, size).look([instance])[0]):
            return part, views[0]
    return None


def _rank(measured: Measured) -> tuple[float, float]:
    return round(measured.loss, 1), measured.area


def _read(prober: Prober, shots: dict[int, tuple[Measured, View]]) -> dict[int, Sample]:
    readings = read_views(
        prober, [(part.surface, part.pose, view) for part, view in shots.values()]
    )
    return {
        index: sample
        for index, reading in zip(shots, readings, strict=True)
        for sample in reading.samples
        if sample.shader is shots[index][0].sample.shader
    }


def _draw(
    measured: Measured, view: View, sample: Sample, options: VerifyOptions, stand_in: StandIn
) -> Callable[[], Pictures]:
    """Asks the stand-in for what the pictures need. Call the result for them."""
    formulas, studio = formulas_for(options.target, options.formulas), Studio(view, sample.indices)
    nearest, held = nearest_parameters(sample), measured.surface.material.at(sample.points)
    cycles = studio.blender(
        sample.closures(), nearest, Interior.in_blender(sample, held), formulas, stand_in
    )
    painter = Painter(view, sample.indices)
    losses = painter.by_blocks(lambda chosen: point_losses(sample.take(chosen), measured))
    losses = with_small_things(losses, sample.points, measured, view.size)
    spot = int(losses.argmax()) if losses.any() else typical_point(nearest)
    one = slice(spot, spot + 1)
    lobes = plot_lobes(sample.take(one).closures(), held.take(one), formulas, stand_in)
    return lambda: painter.pictures(
        (cycles(), studio.gltf(held, formulas)), losses, options.tolerance, lobes()
    )
