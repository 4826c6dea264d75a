"""Maps that repeat: the user's own image if a factor will do, and else a baked tile."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf.encoding import texel_values
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...probe.query import Sample
from ..tasks import Task
from ..textures.baker import Size, bake
from ..textures.files import capped
from ..textures.packing import channel_count
from .brief import LARGEST, Brief, Fields, by_field
from .division import DividedMesh
from .inputs import feeding, lookups, patterns
from .maps import Map
from .parts import Part, Values
from .tiles import Tile, tile_chart
from .vertex_colors import PATTERN, VertexColors, fit_colors

_LEAST_REPEATS = 4
"""A tile that repeats less often is better baked together with whatever else varies."""
_COARSE = 512
_SLOPE_STEPS = 4
"""To a doubling. Each step that some object takes is one more material."""
_RELIEF = ("Bump", "Displacement")
_MOST_NEW_TRIANGLES = 60_000
_COLORS_SHARE = 0.7
"""Of the goal, for vertex colours. The rest is left for compression."""


def map_on_tile(brief: Brief, tile: Tile, fields: Fields) -> Task[Map | None]:
    """The first map that meets the goal, or the best that was tried."""
    outputs = feeding(brief.shader, fields)
    is_pure = not patterns(outputs) and set(lookups(outputs)) <= tile.members.keys()
    may_color = not is_pure and "base_color" in fields and tile.repeats >= _LEAST_REPEATS
    tried: dict[Map, float] = {}

    def passes(found: Map) -> bool:
        tried[found] = brief.forecast.loss([found])
        return tried[found] <= brief.goal

    for own in _on_own_images(brief, tile, fields):
        if passes(found := _scaled(own, _ratios(brief, own))):
            return found
        if may_color and passes(found := (yield from with_colors(brief, own))):
            return found
    if not is_pure and tile.repeats < _LEAST_REPEATS:
        return None

    most = min(brief.options.max_size or np.inf, max(LARGEST, *tile.size))
    size, last = capped(tile.size, int(min(most, LARGEST))), np.inf
    while True:
        planes = yield from _baked(brief, tile, fields, size)
        plain = _on_baked_tile(brief, tile, planes)
        ratios = _ratios(brief, plain)
        if passes(found := _on_baked_tile(brief, tile, planes, ratios)):
            return found
        if PROPERTIES[fields[0]].is_normal and len(brief.parts) > 1:
            passes(_with_slopes(brief, found))
        if may_color:
            colored = yield from with_colors(brief, plain)
            found = _on_baked_tile(brief, tile, planes, colored.scales, plain.scales)
            passes(replace(found, colors=colored.colors))
        # A curve through a coarse image can need more texels than that image has.
        is_coarse = max(size) < max(*tile.size, _COARSE)
        if not (is_pure and is_coarse) or tried[found] > 0.8 * last or 2 * max(size) > most:
            return min(tried, key=tried.__getitem__)
        size, last = (2 * size[0], 2 * size[1]), tried[found]


def _on_own_images(brief: Brief, tile: Tile, fields: Fields) -> Iterator[Map]:
    """The image that the exporter wrote for these fields, and the one behind them in Blender."""
    stock, outputs = brief.parts[0].stock, feeding(brief.shader, fields)
    if any(output.node.kind in _RELIEF for output in outputs):
        return
    found, nodes = [], [node for node in lookups(outputs) if node in tile.members]
    if all(field in stock.textures for field in fields):
        found.append(brief.own_images.exported(stock.textures[fields[0]].image, fields))
    if len(nodes) == 1 and nodes[0].image:
        found.append(brief.own_images.in_blender(nodes[0].image, fields))
    scales = {field: np.ones(channel_count(field)) for field in fields}
    scales |= {f: np.full(3, stock.factor(f)) for f in fields if PROPERTIES[f].is_normal}
    for texture in filter(None, dict.fromkeys(found)):
        yield Map(fields, dict.fromkeys(brief.parts, scales), tile.layout, texture, is_tile=True)


def _baked(brief: Brief, tile: Tile, fields: Fields, size: Size) -> Task[Values]:
    """The slope of a bump jumps at the centre of each texel, so it is taken on both sides."""
    has_bump = any(output.node.kind in _RELIEF for output in feeding(brief.shader, fields))
    quarter = 0.25 / np.array(size)[:, None]
    offsets, total = (-quarter, quarter) if has_bump else (0,), np.float32(0)
    for offset in offsets:
        chart = tile_chart(tile, brief.parts, fields, brief.need, offset)
        channels, is_reduced = sum(map(channel_count, fields)), 2 * size[0] < tile.size[0]
        total += (yield from bake([chart], channels, size, smooth_edges=is_reduced)).image
    return by_field(total / len(offsets), fields)


def _on_baked_tile(
    brief: Brief,
    tile: Tile,
    planes: Values,
    wanted: Mapping[Part, Values] | None = None,
    unit: Mapping[Part, Values] | None = None,
) -> Map:
    """`wanted` over `unit` is each part's values over the tile's. No factor may pass 1, so the
    tile is made as bright as the brightest part."""
    ones = {field: np.ones(len(values)) for field, values in planes.items()}
    ratios = {
        part: {
            f: (wanted[part] if wanted else ones)[f] / (unit[part] if unit else ones)[f].clip(1e-9)
            for f in ones
        }
        for part in brief.parts
    }
    peaks = {f: np.max([ratio[f] for ratio in ratios.values()], axis=0).clip(1e-9) for f in ones}
    brightened = {f: planes[f] * peaks[f][:, None, None].astype(np.float32) for f in ones}
    texture, factors = brief.texture(brightened, None)
    scales = {
        part: {field: factors[field] * ratio[field] / peaks[field] for field in ones}
        for part, ratio in ratios.items()
    }
    return Map(tuple(planes), scales, tile.layout, texture, is_tile=True)


def _held_and_wanted(
    brief: Brief, plain: Map, part: Part, sample: Sample, field: str
) -> tuple[np.ndarray, np.ndarray]:
    points: Points = sample.points
    gain = part.copies[0].gains[field][:, None].clip(1e-6)
    held = np.atleast_2d(getattr(plain.at(part, points), field)) / gain
    if field == "base_color" and part.keeps_colors:
        held = held / points.color[:3].clip(1e-3)
    wanted = part.values(brief.need, sample, [field], points, 0)
    return np.broadcast_to(held, wanted.shape), wanted


def _ratios(brief: Brief, plain: Map) -> dict[Part, Values]:
    """For each part, the factors that bring a map nearest to it."""
    ratios: dict[Part, Values] = {}
    for part in brief.parts:
        ratios[part] = own = {field: np.ones(channel_count(field)) for field in plain.fields}
        for field in own.keys() - DIRECTIONS:
            held, wanted = _held_and_wanted(brief, plain, part, part.survey, field)
            ratio = wanted.sum(axis=1) / held.sum(axis=1).clip(1e-12)
            own[field] = np.where(np.abs(ratio - 1) < 0.01, 1, ratio)
    return ratios


def _with_slopes(brief: Brief, plain: Map) -> Map:
    """A bump is steeper on an object that has the tile at a smaller size."""
    assert plain.layout
    (field,), uv_set, ratios = plain.fields, plain.layout.tex_coord, {}
    for part in brief.parts:
        points = plain.layout.place(part, part.survey.points)
        wanted = part.values(brief.need, part.survey, [field], points, uv_set)
        held = texel_values(plain.at(part, part.survey.points), field, points, uv_set)
        tilts = [
            np.hypot(*(texel[:2] - 0.5)).mean() / (texel[2] - 0.5).mean()
            for texel in (wanted, held)
        ]
        steps = np.log2(max(tilts[0], 1e-6) / max(tilts[1], 1e-6)) * _SLOPE_STEPS
        ratios[part] = {field: np.full(3, 2 ** (np.trunc(steps) / _SLOPE_STEPS))}
    return _scaled(plain, ratios)


def _scaled(plain: Map, ratios: Mapping[Part, Values]) -> Map:
    scales = {
        part: {field: scale * ratios[part][field] for field, scale in own.items()}
        for part, own in plain.scales.items()
    }
    return replace(plain, scales=scales)


def with_colors(brief: Brief, plain: Map, *, divide: bool = True) -> Task[Map]:
    """The map times vertex colours, on faces that are divided until they hold what it lacks."""
    parts = brief.parts
    if any(part.keeps_colors for part in parts):
        return plain
    if divide and not brief.forecast.lacks_only_broad_color(plain):
        return plain
    divide &= brief.freedom.divides_faces
    divide &= not any(part.instance.primitive.has("JOINTS_0") for part in parts)
    meshes = {part: DividedMesh(part.instance) for part in parts}
    most = _MOST_NEW_TRIANGLES + sum(len(mesh.vertices) for mesh in meshes.values())
    longest, goal = max(m.edge_lengths().max() for m in meshes.values()), _COLORS_SHARE * brief.goal
    while True:
        found = yield from _colored(brief, plain, meshes)
        loss = brief.forecast.loss([found])
        if loss <= goal or not divide:
            return found
        longest *= np.clip(np.sqrt(goal / loss), 0.35, 0.7)  # the error goes with its square
        meshes, room = {part: DividedMesh(part.instance) for part in parts}, most
        for mesh in meshes.values():
            if not mesh.refine(longest, room):
                return found
            room -= len(mesh.vertices)


def _colored(brief: Brief, plain: Map, meshes: Mapping[Part, DividedMesh]) -> Task[Map]:
    pattern = PATTERN if sum(len(m.vertices) for m in meshes.values()) < 200_000 else PATTERN[:3]
    answers = yield [
        part.query(mesh.points(part.instance, pattern)) for part, mesh in meshes.items()
    ]
    fitted = {}
    for (part, mesh), samples in zip(meshes.items(), answers, strict=True):
        sample = samples[0] if samples else part.survey
        held, wanted = _held_and_wanted(brief, plain, part, sample, "base_color")
        fitted[part] = fit_colors(mesh, sample.points, held, wanted)
    peak = np.quantile(np.hstack(list(fitted.values())), 0.999, axis=1).clip(1e-6)
    colors = {p: VertexColors(meshes[p], (c / peak[:, None]).clip(0, 1)) for p, c in fitted.items()}
    ratios = {field: np.ones(channel_count(field)) for field in plain.fields} | {"base_color": peak}
    return replace(_scaled(plain, dict.fromkeys(meshes, ratios)), colors=colors)
