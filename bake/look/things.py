"""Tells the subject from its stage, by looking at the model.

The stage is whatever runs out of the camera's frame or lies outside it, with the flat things that
join it, such as a far wall. The subject is the rest.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..lightmap.surface import Tracer
from .model import Model
from .views import AROUND, Audience, View, orbit

SLACK = 0.05
"""Things touch if the gap between them is under this share of their size."""

_CAMERA_RAYS, _ORBIT_RAYS = 96, 32
"""Across a frame."""
_FLAT = 0.8
"""The least length of the mean normal of what is only ever seen from one side."""
_PLACES = 32
"""How many are tried for a stage's panorama."""
_LOW = 0.02
"""A stage's panorama stands this share of the way into the open. Higher up, it would see lamps that
shine away from the stage."""


@dataclass(frozen=True)
class Thing:
    """A node, as the views see it."""

    node: int
    is_subject: bool
    weight: float
    """How much of the pictures its reflections make."""
    roughness: float
    box: np.ndarray
    radius: float
    position: np.ndarray
    """The best place for a panorama that serves it alone: within a subject, or on a stage."""
    level: float | None
    """The height of its top, if much of what is seen of it is one level plane."""
    up: np.ndarray | None = None
    """The stage's normal there."""

    def touches(self, other: "Thing") -> bool:
        gaps = np.maximum(self.box[0] - other.box[1], other.box[0] - self.box[1])
        return bool(np.all(gaps < SLACK * self.radius))


class _Sightings(NamedTuple):
    """Where rays from the views meet the model."""

    parts: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    weights: np.ndarray
    is_on_border: np.ndarray

    def take(self, some: np.ndarray) -> "_Sightings":
        return _Sightings(*(column[some] for column in self))


def survey(
    model: Model, cameras: list[View], everything: Tracer, solids: Tracer
) -> tuple[Audience, list[Thing]]:
    """It takes an orbit to tell the subject, and a subject to place the orbit, so it goes twice."""
    sightings = [_sight(model, everything, view, _CAMERA_RAYS, 1) for view in cameras]
    subject = framed = _framed_nodes(model, cameras[0], sightings[0])
    for _ in range(2):
        cameras = [_focused(model, *one, subject) for one in zip(cameras, sightings, strict=True)]
        others = orbit(cameras[0], solids)
        more = [_sight(model, everything, view, _ORBIT_RAYS, 1 / len(others)) for view in others]
        seen = _Sightings(*map(np.concatenate, zip(*sightings, *more, strict=True)))
        things = _things(model, everything, seen, framed)
        subject = {thing.node for thing in things if thing.is_subject}
    return Audience(cameras, others, solids), things


def _sight(model: Model, tracer: Tracer, view: View, count: int, weight: float) -> _Sightings:
    origins, directions = view.rays(count)
    hits = tracer.cast(origins, directions)
    met = np.flatnonzero(hits.triangles >= 0)
    triangles = hits.triangles[met]
    return _Sightings(
        model.surface.part_of[triangles],
        origins[met] + directions[met] * hits.distance[met, None],
        model.surface.facing[triangles] * np.where(hits.is_back[met, None], -1, 1),
        np.full(len(met), weight / count**2),
        np.isin(np.divmod(met, count), (0, count - 1)).any(axis=0),
    )


def _framed_nodes(model: Model, view: View, seen: _Sightings) -> set[int]:
    """Those that lie in the view's frame, and that it does not cut off."""
    nodes = model.nodes[seen.parts]
    corners = (np.array(list(product(*part.bounds().T))) for part in model.parts)
    inside = model.nodes[[view.frames(box).all() for box in corners]]
    return set(np.setdiff1d(np.r_[nodes, inside], nodes[seen.is_on_border]).tolist())


def _focused(model: Model, view: View, seen: _Sightings, subject: Collection[int]) -> View:
    """With its focus in the middle of the subject, or else on what is in the frame."""
    is_subject = np.isin(model.nodes[seen.parts], list(subject))
    centres = np.array([part.centre for part in model.parts])
    points = centres[seen.parts[is_subject]] if is_subject.any() else seen.points
    depths = (view.position - (points if len(points) else centres)) @ view.matrix[:3, 2]
    return replace(view, focus=max(abs(float(np.median(depths))), 2 * view.clip[0]))


def _things(model: Model, tracer: Tracer, seen: _Sightings, framed: set[int]) -> list[Thing]:
    nodes, hit = np.unique(model.nodes).tolist(), model.nodes[seen.parts]
    sightings = [seen.take(np.flatnonzero(hit == node)) for node in nodes]
    things = [_thing(model, n, own, n in framed) for n, own in zip(nodes, sightings, strict=True)]
    cut_off = [thing for thing in things if not thing.is_subject]

    def is_stage(thing: Thing, own: _Sightings) -> bool:
        joined = (one for one in cut_off if 4 * thing.radius > one.radius and thing.touches(one))
        is_flat = np.linalg.norm(own.normals.mean(axis=0)) > _FLAT
        return not thing.is_subject or bool(is_flat and any(joined))

    return [
        _as_stage(thing, own, tracer) if len(own.parts) and is_stage(thing, own) else thing
        for thing, own in zip(things, sightings, strict=True)
    ]


def _thing(model: Model, node: int, seen: _Sightings, is_subject: bool) -> Thing:
    parts = np.flatnonzero(model.nodes == node)
    box = _box(np.vstack([model.parts[index].bounds() for index in parts]))
    return Thing(
        node,
        is_subject,
        weight=float(seen.weights @ model.reflectivity[seen.parts]),
        roughness=float(model.roughness[parts].min()),
        box=box,
        radius=float(np.linalg.norm(box[1] - box[0])) / 3,
        # Some of it may be sunk in another thing.
        position=(_box(seen.points) if len(seen.points) else box).mean(axis=0),
        level=_level(seen, 1e-3 * float(np.linalg.norm(box[1] - box[0]))),
    )


def _level(seen: _Sightings, tolerance: float) -> float | None:
    heights = np.sort(seen.points[seen.normals[:, 2] > 0.9999, 2])
    middle = float(heights[len(heights) // 2]) if len(heights) else 0.0
    return middle if 3 * np.sum(np.abs(heights - middle) < tolerance) > len(seen.points) else None


def _box(points: np.ndarray) -> np.ndarray:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _as_stage(thing: Thing, seen: _Sightings, tracer: Tracer) -> Thing:
    """Its panorama goes to an open place near the middle of what is seen of it."""
    distances = np.linalg.norm(seen.points - np.median(seen.points, axis=0), axis=1)
    radius = float(np.median(distances)) or thing.radius
    near = np.flatnonzero(distances <= radius)
    near = near[:: len(near) // _PLACES + 1]
    points, normals = seen.points[near], seen.normals[near]
    room = tracer.cast(points + normals * radius * 1e-3, normals).distance
    lifts = normals * np.minimum(radius, room)[:, None] / 2
    clearances = np.array([tracer.cast(place, AROUND).distance.min() for place in points + lifts])
    best = (np.minimum(clearances, radius / 2) - distances[near] / 4).argmax()
    position = points[best] + lifts[best] * _LOW
    return replace(thing, is_subject=False, radius=radius, position=position, up=normals[best])
