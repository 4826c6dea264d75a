"""Maps that repeat: the user's own image if a factor will do, and else a baked tile."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...gltf import images
from ...gltf.properties import PROPERTIES
from ..tasks import Task
from ..textures.baker import Size, bake
from ..textures.files import TextureFile, capped
from ..textures.packing import channel_count
from .gains import Gains, ones, scaled, slopes, tints
from .growth import Prospects, doublings
from .inputs import feeding, has_bump, lookups, patterns
from .maps import Map
from .parts import Values
from .problem import LARGEST, Fields, Problem, by_field
from .tile_chart import tile_chart
from .tiles import Tile
from .vertex_colors import fit_vertex_colors

_LEAST_REPEATS = 4
"""A tile that repeats less often is better baked together with whatever else varies."""
_COARSE = 512
"""A curve through an image smaller than this can need more texels than that image has."""


def map_on_tile(problem: Problem, tile: Tile, fields: Fields) -> Task[Map | None]:
    """The first map that meets the goal, or the best that was tried."""
    outputs = feeding(problem.shader, fields)
    is_pure = not patterns(outputs) and set(lookups(outputs)) <= tile.members.keys()
    is_bump = PROPERTIES[fields[0]].is_normal and has_bump(outputs)
    repeats = tile.repeats >= _LEAST_REPEATS
    losses: dict[Map, float] = {}

    def passes(found: Map) -> bool:
        losses[found] = problem.forecast.loss([found])
        return losses[found] <= problem.goal

    def tries(plain: Map, with_gains: Callable[[Gains], Map]) -> Task[bool]:
        if any(passes(with_gains(gains)) for gains in tints(problem, plain)):
            return True
        if is_bump:
            return passes(scaled(plain, slopes(problem, plain)))
        if is_pure or not repeats or "base_color" not in fields:
            return False
        coloring = yield from fit_vertex_colors(problem, plain, divide=True)
        return bool(coloring and passes(replace(with_gains(coloring[0]), colors=coloring[1])))

    for own in _on_own_images(problem, tile, fields):
        if (yield from tries(own, partial(scaled, own))):
            return min(losses, key=losses.__getitem__)
    if not (is_pure or repeats):
        return None

    most = min(problem.options.max_size or math.inf, max(LARGEST, *tile.size))
    size = capped(tile.size, int(min(most, LARGEST)))
    # Between its texels, a noisy height has steeper slopes than a map of its own size holds.
    most = min(most, max(max(tile.size) * (2 if is_bump else 1), _COARSE))
    while True:
        baked = partial(
            _on_baked_tile, problem, tile, (yield from _baked(problem, tile, fields, size))
        )
        plain = baked(dict.fromkeys(problem.parts, ones(fields)))
        has_passed = yield from tries(plain, baked)
        best = min(losses, key=losses.__getitem__)
        prospects = Prospects(most=math.log2(most / max(size)))
        if has_passed or not is_pure or not doublings(problem, [plain], prospects):
            return best
        size = 2 * size[0], 2 * size[1]


def _on_own_images(problem: Problem, tile: Tile, fields: Fields) -> Iterator[Map]:
    """The image that the exporter wrote for these fields, and the one behind them in Blender."""
    stock, outputs = problem.parts[0].stock, feeding(problem.shader, fields)
    engine = problem.required.engine
    is_steep = "normal" in fields and np.max(stock.factor("normal")) > 1
    if has_bump(outputs) or (is_steep and not engine.scales_normals):
        return
    found: list[TextureFile | None] = []
    nodes = [node for node in lookups(outputs) if node in tile.members]
    if all(field in stock.textures for field in fields):
        document, index = stock.textures[fields[0]].document, stock.textures[fields[0]].image
        if engine.reads_webp or "WebP" not in images.format_of(document, index):
            found.append(problem.own_images.exported(index, fields))
    if len(nodes) == 1 and nodes[0].image:
        found.append(problem.own_images.in_blender(nodes[0].image, fields))
    scales = ones(fields) | {
        f: np.full(3, stock.factor(f)) for f in fields if PROPERTIES[f].is_normal
    }
    for texture in filter(None, dict.fromkeys(found)):
        yield Map(
            fields, dict.fromkeys(problem.parts, scales), tile.layout, texture.master, tile=tile
        )


def _baked(problem: Problem, tile: Tile, fields: Fields, size: Size) -> Task[Values]:
    """The slope of a bump jumps at the centre of each texel, so it is taken on both sides."""
    quarter = 0.25 / np.array(size)[:, None]
    is_on_steps = size[0] <= tile.size[0] and has_bump(feeding(problem.shader, fields))
    offsets = (-quarter, quarter) if is_on_steps else (0 * quarter,)
    channels, is_reduced = sum(map(channel_count, fields)), 2 * size[0] < tile.size[0]
    total = np.zeros((channels, *size[::-1]), np.float32)
    samples = problem.edge_samples(fields) if is_reduced else 0
    for offset in offsets:
        chart = tile_chart(tile, problem.parts, fields, problem.required, offset)
        total += (yield from bake([chart], channels, size, edge_samples=samples)).image
    return by_field(total / len(offsets), fields)


def _on_baked_tile(problem: Problem, tile: Tile, planes: Values, gains: Gains) -> Map:
    """No factor may pass 1, so the tile is made as bright as the brightest part."""
    peaks = {f: np.max([own[f] for own in gains.values()], axis=0).clip(1e-9) for f in planes}
    brightened = {f: planes[f] * peaks[f][:, None, None].astype(np.float32) for f in planes}
    texture, factors = problem.texture(brightened, None)
    scales = {
        part: {field: factors[field] * own[field] / peaks[field] for field in planes}
        for part, own in gains.items()
    }
    return Map(tuple(planes), scales, tile.layout, texture, tile=tile)
