"""Pictures of a file's materials beside their originals, both by glTF's formulas."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ...brdf.formulas import SPEC
from ...brdf.parameters import typical_point
from ...engines import engine_of, formulas_for
from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from ..measure.files import Pair, paired_samples
from ..options import VerifyOptions
from ..pictures.asset import Overview
from ..pictures.canvas import Painter, picture_size
from ..pictures.lobes import plot_both
from ..pictures.loss import by_formulas
from ..pictures.studio import Studio
from ..pictures.view import best_view
from ..result import AssetPictures, MaterialResult, Pictures

_SURVEYED = 512


def with_pictures(
    results: Sequence[tuple[MaterialResult, Pair | None]], options: VerifyOptions, original: str
) -> tuple[MaterialResult, ...]:
    """Worst first, each with pictures of its pair if the options ask. `original` is a caption."""
    size = picture_size(len(results))
    drawn = (
        replace(result, pictures=_draw(pair, result.export_loss, size, options, original))
        if options.pictures and pair and result.export_loss is not None
        else result
        for result, pair in results
    )
    return tuple(sorted(drawn, key=lambda result: result.rank))


def overview(
    document: Document, drawn: Iterable[Instance], options: VerifyOptions
) -> AssetPictures | None:
    """All of a file as the target shows it, if the options ask."""
    if not options.overview:
        return None
    load = cache(lambda index: engine_of(options.target).read(materials.read(document, index)))
    surfaces = [(part, load(part.primitive.material)) for part in drawn if part.area]
    formulas = formulas_for(options.target, options.formulas)
    return AssetPictures(None, Overview(surfaces).as_gltf(formulas)) if surfaces else None


def _draw(pair: Pair, most: float, size: int, options: VerifyOptions, original: str) -> Pictures:
    def losses(points: Points) -> np.ndarray:
        """Nowhere above the measured loss, so that no passing material looks as if it failed."""
        if not most:
            return np.zeros(len(points))
        return np.minimum(by_formulas(paired_samples(pair, points)), most)

    survey = scatter(pair.instance, _SURVEYED)
    view = best_view(survey, losses(survey), size)
    everywhere, formulas = (
        np.arange(len(view.points)),
        formulas_for(options.target, options.formulas),
    )
    painter, studio = Painter(view, everywhere), Studio(view, everywhere)
    wanted, held = paired_samples(pair, view.points).wanted, pair.material.at(view.points)
    heat = painter.by_blocks(lambda chosen: losses(view.points.take(chosen)))
    spot = int(heat.argmax()) if heat.any() else typical_point(wanted)
    one = slice(spot, spot + 1)
    lobes = plot_both(
        {original: (wanted.take(one), SPEC), formulas.name: (held.take(one), formulas)}
    )
    lit = studio.gltf(wanted, SPEC), studio.gltf(held, formulas)
    return painter.pictures(lit, heat, options.tolerance, lobes)
