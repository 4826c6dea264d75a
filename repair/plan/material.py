"""Decides for each field of one material: as exported, a constant, a tile or an atlas."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf.properties import PROPERTIES
from ...probe.material.traits import depends_on_view
from ...verify.compare.blame import REFLECTANCE
from ...verify.defects import AlphaMode
from ..tasks import Task
from ..textures.files import Candidate, TextureFile
from ..textures.packing import pack_of
from .gains import ones, scaled
from .inputs import feeding, lookups, patterns
from .layouts import OwnUVs
from .maps import KeptMap, Map
from .on_atlas import Group, maps_on_atlas
from .on_tile import map_on_tile
from .problem import Fields, Problem
from .tiles import find_tiles
from .vertex_colors import fit_vertex_colors

_TILES_TRIED = 2
_SOUND_CONSTANT, _SOUND_TEXTURE = 0.05, 1.0
"""The losses up to which what the exporter wrote is left alone."""
_NEAR_MISS = 1.2
"""Of the limit. Up to this the final check decides, before a sharp tile gives way to an atlas."""
_ANISOTROPY = pack_of("anisotropy")

AnyMap = TypeVar("AnyMap", Map, KeptMap)


@dataclass(frozen=True, eq=False)
class MaterialPlan:
    problem: Problem
    fields: frozenset[str]
    """Those that are written. The ones that no map holds are constants."""
    maps: list[Map]
    kept: list[KeptMap] = field(default_factory=list)
    """The exported textures that stay, if they are to be encoded anew."""
    alpha_mode: AlphaMode | None = None
    """For an alpha that is written, if a check of that has asked for one."""

    @property
    def name(self) -> str:
        return self.problem.shader.name

    @property
    def all_maps(self) -> list[Map | KeptMap]:
        return [*self.maps, *self.kept]

    def loss(self) -> float:
        return self.problem.forecast.loss(self.all_maps)

    @property
    def files(self) -> list[TextureFile]:
        return [some.texture.file for some in self.all_maps if some.texture]

    def with_textures(self, candidates: Mapping[TextureFile, Candidate]) -> "MaterialPlan":
        def swapped(some: AnyMap) -> AnyMap:
            candidate = some.texture and candidates.get(some.texture.file)
            return (
                replace(some, texture=candidate) if candidate not in (None, some.texture) else some
            )

        return replace(self, maps=[*map(swapped, self.maps)], kept=[*map(swapped, self.kept)])


def plan_material(problem: Problem) -> Task[MaterialPlan]:
    engine = problem.required.engine
    plan = yield from _plan(problem, on_one_layout=engine.shares_lookup)
    if engine.uv_sets and not engine.shares_lookup and _uv_sets_needed(plan) > engine.uv_sets:
        plan = yield from _plan(problem, on_one_layout=True)
    return plan


def _plan(problem: Problem, on_one_layout: bool) -> Task[MaterialPlan]:
    forecast = problem.forecast
    as_exported = {
        unit: forecast.loss_as_exported(unit) for unit in _units(problem.required.fields)
    }
    fields = {
        f for unit, loss in as_exported.items() if _is_wrong(problem, unit, loss) for f in unit
    }
    varying = _varying(problem, fields)
    if on_one_layout and (varying or _is_textured(problem, fields)):
        fields |= {f for f in problem.required.fields if _is_textured(problem, pack_of(f))}
        varying = _varying(problem, fields)
    if forecast.is_on("anisotropy") and varying & {"normal", *_ANISOTROPY}:
        fields, varying = fields.union(_ANISOTROPY), varying.union(_ANISOTROPY)

    packs = dict.fromkeys(pack_of(name) for name in PROPERTIES if name in varying)
    maps = yield from _maps(
        problem, [tuple(f for f in pack if f in varying) for pack in packs], on_one_layout
    )
    for found in [] if on_one_layout or problem.required.is_fitted else maps.copy():
        unit = next(unit for unit in as_exported if found.fields[0] in unit)
        is_forced = not problem.required.forced.isdisjoint(unit)
        if not (is_forced or problem.required.relief) and forecast.loss([found]) > max(
            0.9 * as_exported[unit], _SOUND_TEXTURE
        ):
            fields -= set(unit)  # no texture can help it
    if problem.required.relief:  # a bake of what is finer than its texels may be mere noise
        maps = [m for m in maps if m.fields != ("normal",) or forecast.beats_no_normals(m)]
    return MaterialPlan(problem, frozenset(fields), [m for m in maps if m.fields[0] in fields])


def _units(fields: Collection[str]) -> list[tuple[str, ...]]:
    """Fields that are left alone or written together."""
    units = (REFLECTANCE if f in REFLECTANCE else pack_of(f) for f in PROPERTIES if f in fields)
    return list(dict.fromkeys(units))


def _is_textured(problem: Problem, fields: Collection[str]) -> bool:
    """Whether the exporter gave any of them a texture."""
    return any(name in part.stock.textures for part in problem.parts for name in fields)


def _is_wrong(problem: Problem, unit: Sequence[str], loss: float) -> bool:
    if problem.required.is_fitted or not problem.required.forced.isdisjoint(unit):
        return True
    return loss > (_SOUND_TEXTURE if _is_textured(problem, unit) else _SOUND_CONSTANT)


def _varying(problem: Problem, fields: Collection[str]) -> set[str]:
    forecast, varying = problem.forecast, set()
    for name in fields:
        row = PROPERTIES[name]
        if not row.texture or (row.gate and not forecast.is_on(row.gate)):
            continue
        is_seen = any(name in part.varying for part in problem.parts)
        if name == "normal" and problem.required.relief:
            is_seen = not problem.required.relief.is_flat
        elif name in DIRECTIONS:
            is_seen |= row.is_normal and forecast.loss_without(name) > _SOUND_CONSTANT
        elif is_seen or forecast.varies(name):
            # A fit can leave a field all but even, which is not worth a texture.
            is_seen = (
                not problem.required.is_fitted
                or forecast.loss_as_constant(name) > 0.2 * problem.goal
            )
        if is_seen:
            varying.add(name)
    return varying


def _maps(problem: Problem, packs: Sequence[Fields], on_one_layout: bool) -> Task[list[Map]]:
    """Directions share a layout, since a viewer gives them one tangent space."""
    together = [pack for pack in packs if on_one_layout or pack[0] in (*DIRECTIONS, *_ANISOTROPY)]
    groups = [[pack] for pack in packs if pack not in together] + ([together] if together else [])
    settled, doubtful = [], []
    # A sharp tile is not given up for a small gain on a material that fails anyway.
    enough = _NEAR_MISS * problem.objective.limit * (2 if problem.required.leaves_loss else 1)
    for group in groups:
        maps, loss = yield from _without_atlas(problem, group)
        if loss <= enough:
            settled += maps
        else:
            doubtful.append(Group(group, maps, loss))
    return settled + ((yield from maps_on_atlas(problem, doubtful, settled)) if doubtful else [])


def _without_atlas(problem: Problem, group: Sequence[Fields]) -> Task[tuple[list[Map], float]]:
    """The best maps that keep the material's own tiles or vertices, and their loss."""
    fields = sum(group, ())
    outputs, forecast = feeding(problem.shader, fields), problem.forecast
    best: tuple[list[Map], float] = [], np.inf
    if any(map(depends_on_view, outputs)):
        return best
    nodes = lookups(outputs)
    if (
        fields == ("base_color",)
        and not nodes
        and patterns(outputs) <= {"VertexColor", "Attribute"}
    ):
        white = Map(fields, dict.fromkeys(problem.parts, ones(fields)))
        if coloring := (yield from fit_vertex_colors(problem, white, divide=False)):
            painted = replace(scaled(white, coloring[0]), colors=coloring[1])
            best = [painted], forecast.loss([painted])
    for tile in find_tiles(problem.parts, nodes, fields, problem.required)[:_TILES_TRIED]:
        maps = []
        for pack in group:
            if (found := (yield from map_on_tile(problem, tile, pack))) is None:
                break
            maps.append(found)
        else:
            best = min(best, (maps, forecast.loss(maps)), key=lambda tried: tried[1])
            if best[1] <= problem.goal:
                break
    return best


def _uv_sets_needed(plan: MaterialPlan) -> int:
    kept = (
        t for p in plan.problem.parts for f, t in p.stock.textures.items() if f not in plan.fields
    )
    layouts = (found.layout for found in plan.maps if found.layout)
    sets = {x.tex_coord if isinstance(x, OwnUVs) else x for x in layouts}
    return len(sets | {texture.tex_coord for texture in kept})
