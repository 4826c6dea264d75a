"""The channels that make a planned material follow its course."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...engines.engine import Engine
from ...gltf.animated import factor_path, transform_path
from ...gltf.encoding import texel_values
from ...gltf.properties import PROPERTIES
from ...gltf.textures import Transform
from ..edits import Animation, Keys
from ..plan.gains import mean_slope, ones
from ..plan.layouts import moved
from ..plan.maps import Map, factors
from ..plan.material import MaterialPlan
from ..plan.parts import Copy, Part
from ..plan.projection import as_transform, fit_affine, projection
from ..textures.packing import pack_of
from .course import Course, Moment
from .curves import at_every_frame, few_keys
from .dissolve import cutoffs

_VISIBLE_STEP = 0.005
"""In the root of a factor, which is about half a unit of L*."""
_SLIGHT_SHIFT = 3e-4
"""Of a texture or a cutoff."""

State = dict[str, np.ndarray]
"""Factors by field, and other values by their paths within the material."""


@dataclass(frozen=True, eq=False)
class Motion:
    """A material's course, and its place among the file's clips."""

    course: Course
    clip: int | None
    seconds: np.ndarray
    """Of each frame, in that clip."""
    resting: int
    """The frame that a viewer shows if it plays nothing."""
    sets_length: bool
    """Its clip is to last as long as the scene. An object's is not drawn out for nothing."""

    def animation(self, plan: MaterialPlan, part: Part, copy: Copy) -> Animation:
        course, strength = self.course, None
        by_instance = {one.surface.instance: own for one, own in course.moments.items()}
        moments = by_instance[copy.surface]
        states = [_state(plan, part, copy, moment, course) for moment in moments]
        fullest = states[course.fullest]
        for index, moment in enumerate(moments):  # of what is not seen, only alpha means anything
            own = states[index] if moment.is_seen else {"alpha": np.array(0.0)}
            states[index] = {key: own.get(key, value) for key, value in fullest.items()}
        curves = _curves(states, course)
        if "emissive_color" in curves:  # one channel is linear in time, and a product of two is not
            strength = max(float(curves["emissive_color"].max()), 1.0)
            curves["emissive_color"] /= strength
        if pattern := plan.problem.required.pattern:
            frames = [(moment.sample, moment.values.alpha) for moment in moments]
            curves["alpha"][:] = 1
            curves["alphaCutoff"] = cutoffs(pattern, frames, course.signals, course.known)
        return Animation(
            self.clip, dict(self._keys(curves, plan.problem.required.engine)), strength
        )

    def _keys(self, curves: Mapping[str, np.ndarray], engine: Engine) -> Iterator[tuple[str, Keys]]:
        by_path: dict[str, list[np.ndarray]] = {}
        for key, values in curves.items():
            if row := PROPERTIES.get(key):
                values = values.clip(row.minimum, row.maximum)
            by_path.setdefault(factor_path(row) if row else key, []).append(values)
        for path, parts in by_path.items():  # alpha follows the base colour in one factor
            values, is_placing = np.vstack(parts), path == "alphaCutoff" or "transform" in path
            step = 2 * _VISIBLE_STEP * np.sqrt(np.abs(values) + 0.01)
            tolerance = np.full_like(step, _SLIGHT_SHIFT) if is_placing else step
            moves = (np.abs(values - values[:, [self.resting]]) > tolerance).any()
            end = values.shape[1] if self.sets_length else _end_of_motion(values)
            stored = engine.compensate_keys(path, values)
            keys = few_keys(stored[:, :end], tolerance[:, :end]) if moves else np.zeros(0, np.intp)
            yield path, Keys(self.seconds[keys], stored[:, keys], values[:, self.resting])


def _curves(states: Sequence[State], course: Course) -> State:
    """(components, frames) for each key of the states at the course's known frames."""
    curves: State = {}
    for key in sorted(states[0], key=lambda key: key.endswith("offset")):
        values, signals = np.atleast_2d(np.transpose([s[key] for s in states])), course.signals
        if key.endswith(("rotation", "direction")):
            values = np.unwrap(values)
        elif key.endswith("offset"):  # which goes round a circle as its texture turns
            angle = curves[key.removesuffix("offset") + "rotation"]
            signals = np.vstack([signals, np.cos(angle).round(5), np.sin(angle).round(5)])
        curves[key] = at_every_frame(signals, course.known, values)
    return curves


def _end_of_motion(values: np.ndarray) -> int:
    """How many frames it takes to reach the last value."""
    is_elsewhere = np.abs(values - values[:, -1:]).max(axis=0) > 1e-5
    return int(np.flatnonzero(is_elsewhere).max(initial=-1)) + 2


def _state(plan: MaterialPlan, part: Part, copy: Copy, moment: Moment, course: Course) -> State:
    changing = course.changing & plan.fields
    moving = [f for f in PROPERTIES if not changing.isdisjoint(pack_of(f))]
    state, maps, points = dict[str, np.ndarray](), [], moment.sample.points
    for some in (some for some in plan.maps if some.fields[0] in moving):
        if some.layout and (transform := _transform(some, part, moment)):
            some = replace(some, layout=moved(some.layout, transform))
            prefix = transform_path(PROPERTIES[some.fields[0]])
            state |= {prefix + name: np.array(value) for name, value in vars(transform).items()}
        maps.append(replace(some, scales={part: _scales(some, part, moment)}))
    means = {f: texel_values(moment.values, f, points, 0).mean(axis=1) for f in moving}
    then = replace(copy, means=means, gains=ones(tuple(moving)))
    found = {name: np.array(value) for name, value in factors(part, then, moving, maps).items()}
    if "emissive_color" in found:
        found["emissive_color"] = found["emissive_color"] * found.pop("emissive_strength")
    return found | state


def _transform(some: Map, part: Part, moment: Moment) -> Transform | None:
    """Where a tile lies at that frame."""
    if not (some.tile and some.layout):
        return None
    placed = projection(replace(part, survey=moment.sample), some.tile.main)
    uvs = some.layout.place(part, moment.sample.points).uv(some.layout.tex_coord)
    affine = fit_affine(uvs, some.tile.from_image(placed.measured)) if placed else None
    return None if affine is None else as_transform(affine)


def _scales(some: Map, part: Part, moment: Moment) -> dict[str, np.ndarray]:
    """The factors that bring a texture nearest to the material at that frame."""
    points, scales = moment.sample.points, {}
    both = moment.values, replace(some, scales={part: ones(some.fields)}).at(part, points)
    for field in some.fields:
        if PROPERTIES[field].is_normal and some.layout:
            placed, uv_set = some.layout.place(part, points), some.layout.tex_coord
            wanted, own = (mean_slope(texel_values(p, field, placed, uv_set)) for p in both)
            scales[field] = np.full(3, wanted / own)
        else:
            wanted, own = (np.atleast_2d(getattr(p, field)).mean(axis=1) for p in both)
            scales[field] = part.copies[0].gains[field] * wanted / np.maximum(own, 1e-9)
    return scales
