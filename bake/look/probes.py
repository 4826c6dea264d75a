"""Chooses where panoramas are taken, and what each leaves out.

The stage is whatever runs out of the camera's frame, with the flat things that join it, such as a
far wall. Its panoramas are taken just above its surface. The subject is the rest. Its panoramas
are taken from within one of its parts, which is left out so that it does not reflect itself.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...brdf.color import luminance
from ...gltf.nodes import Y_UP_TO_Z_UP
from ..environment import cube
from ..environment.panorama import resized
from ..lightmap.surface import Tracer, unit
from .model import Model
from .views import AROUND, Audience, View, orbit

_CAMERA_RAYS, _ORBIT_RAYS = 96, 32
"""Across a frame."""
_CANDIDATES = 64
_LEAST_GAIN = 0.02
"""A panorama must take away this share of the error that there is with none."""

_FLAT = 0.8
"""The least length of the mean normal of what is only ever seen from one side."""
_LOW = 0.02
"""A stage's panorama stands this share of the way into the open. Higher up, it would see lamps that
shine away from the stage."""
_ROUGH = 0.35
"""A rougher surface shows no image of what stands on it."""
_LIKE = 1.5
"""A thing that is less than so many times as large as another is of a like size."""
_SLACK = 0.05
"""Things touch if the gap between their boxes is under this share of their size."""

_SOCKET = 0.2
"""A share of all directions. The spot under a ball takes half as many."""

_DISTANCE_ROWS = 32
_LOBE_WIDTHS = (0.07, 0.25, 0.8)
"""In radians: about those of the reflections of roughness 0, 0.35 and 0.7."""


@dataclass(frozen=True)
class Probe:
    position: np.ndarray
    nodes: list[int]
    """Those that reflect its panorama."""
    hidden: list[int]
    """Those that its panorama leaves out."""
    up: np.ndarray | None = None
    """The normal of the stage on which it stands, if it does."""


@dataclass(frozen=True)
class _Sightings:
    """Where rays from the views meet the model."""

    parts: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    weights: np.ndarray
    is_on_border: np.ndarray


@dataclass(frozen=True)
class Thing:
    """A node, as the views see it."""

    node: int
    is_subject: bool
    weight: float
    position: np.ndarray
    """The best place for a panorama that serves it alone."""
    radius: float
    box: np.ndarray
    roughness: float
    up: np.ndarray | None = None
    """As in `Probe`."""


def _framed_nodes(model: Model, tracer: Tracer, view: View) -> set[int]:
    """The nodes that lie in the view's frame, and that it does not cut off."""
    seen = _sight(model, tracer, view, _CAMERA_RAYS, 1)
    nodes = model.nodes[seen.parts]
    framed = {part.node for part in model.parts if view.frames(_corners(part.bounds())).all()}
    return (framed | set(nodes.tolist())) - set(nodes[seen.is_on_border].tolist())


def _corners(box: np.ndarray) -> np.ndarray:
    return np.array(list(product(*box.T)))


def _focused(view: View, model: Model, tracer: Tracer, subject: Collection[int]) -> View:
    """With its focus in the middle of the subject, or else on what is in the frame."""
    seen = _sight(model, tracer, view, _CAMERA_RAYS, 1)
    is_subject = np.isin(model.nodes[seen.parts], list(subject))
    centres = np.array([part.centre for part in model.parts])
    points = centres[seen.parts[is_subject]] if is_subject.any() else seen.points
    depths = (view.position - (points if len(points) else centres)) @ view.matrix[:3, 2]
    return replace(view, focus=max(abs(float(np.median(depths))), 2 * view.clip[0]))


def survey(
    model: Model, cameras: list[View], everything: Tracer, solids: Tracer
) -> tuple[Audience, list[Thing]]:
    """It takes an orbit to tell the subject, and a subject to place the orbit, so it goes twice."""
    subject = framed = _framed_nodes(model, everything, cameras[0])
    for _ in range(2):
        cameras = [_focused(view, model, everything, subject) for view in cameras]
        audience = Audience(cameras, orbit(cameras[0], solids), solids)
        things = _things(model, everything, audience, framed)
        subject = {thing.node for thing in things if thing.is_subject}
    return audience, things


def plan_probes(things: list[Thing], most: int) -> list[Probe]:
    """Adds the panorama that helps most, while one helps. Every thing gets its best."""
    weights = np.array([thing.weight for thing in things])
    candidates = [things[index] for index in np.argsort(-weights, kind="stable")[:_CANDIDATES]]
    errors = np.array([[_error(thing, one) for thing in things] for one in candidates])
    chosen: list[int] = []
    left = np.ones(len(things))
    while len(chosen) < most:
        gains = np.maximum(left - errors, 0) @ weights
        if chosen and gains.max() <= _LEAST_GAIN * weights.sum():
            break
        chosen.append(int(gains.argmax()))
        left = np.minimum(left, errors[chosen[-1]])

    chosen.sort(key=lambda index: not candidates[index].is_subject)
    serving, nodes = errors[chosen].argmin(axis=0), np.array([thing.node for thing in things])
    return [
        _probe(candidates[index], nodes[serving == number].tolist(), things)
        for number, index in enumerate(chosen)
    ]


def _error(thing: Thing, leader: Thing) -> float:
    """From 0 to 1: how wrong a thing looks with the panorama that another would choose."""
    distance = float(np.linalg.norm(thing.position - leader.position))
    # Even from one place, two things have different neighbours.
    distance += abs(thing.radius - leader.radius)
    error = distance / (distance + thing.radius + leader.radius)
    return error if thing.is_subject == leader.is_subject else (3 + error) / 4


def _probe(leader: Thing, served: list[int], things: list[Thing]) -> Probe:
    subject = [thing for thing in things if thing.is_subject]
    if not leader.is_subject:
        # In a rough stage the subject is only a shadow, and the light map has that.
        hidden = subject if leader.roughness > _ROUGH else []
        return Probe(leader.position, served, [t.node for t in hidden], leader.up)
    body = [t for t in subject if _touches(t, leader) and not _stands_on(leader, t)]
    is_embedded = any(t.radius > _LIKE * leader.radius for t in body)
    return Probe(leader.position, served, [t.node for t in ([leader] if is_embedded else body)])


def _touches(first: Thing, second: Thing) -> bool:
    slack = _SLACK * second.radius
    return bool(
        np.all(np.maximum(first.box[0] - second.box[1], second.box[0] - first.box[1]) < slack)
    )


def _joins(thing: Thing, stage: Thing) -> bool:
    return _touches(stage, thing) and 4 * thing.radius > stage.radius


def _stands_on(thing: Thing, support: Thing) -> bool:
    is_under = support.box[1, 2] < thing.box[0, 2] + _SLACK * thing.radius
    return bool(is_under and support.radius > _LIKE * thing.radius)


def _things(model: Model, tracer: Tracer, audience: Audience, framed: set[int]) -> list[Thing]:
    every = [_sight(model, tracer, view, _CAMERA_RAYS, 1) for view in audience.cameras]
    every += [
        _sight(model, tracer, v, _ORBIT_RAYS, 1 / len(audience.orbit)) for v in audience.orbit
    ]
    parts, points, normals, weights, _ = map(
        np.concatenate, zip(*(vars(one).values() for one in every), strict=True)
    )
    weights = weights * model.reflectivity[parts]
    things, seen = [], {}
    for node in np.unique(model.nodes).tolist():
        boxes = np.vstack([model.parts[i].bounds() for i in np.flatnonzero(model.nodes == node)])
        box = np.array([boxes.min(axis=0), boxes.max(axis=0)])
        own = seen[node] = np.flatnonzero(model.nodes[parts] == node)
        shown = points[own] if len(own) else box  # Some of it may be sunk in another thing.
        middle, radius = (
            (shown.min(axis=0) + shown.max(axis=0)) / 2,
            np.linalg.norm(box[1] - box[0]) / 3,
        )
        things.append(
            Thing(
                node,
                node in framed,
                float(weights[own].sum()),
                middle,
                float(radius),
                box,
                float(model.roughness[model.nodes == node].min()),
            )
        )

    cut_off = [thing for thing in things if not thing.is_subject]
    for index, thing in enumerate(things):
        if len(own := seen[thing.node]):
            is_flat = np.linalg.norm(normals[own].mean(axis=0)) > _FLAT
            if not thing.is_subject or (is_flat and any(_joins(thing, one) for one in cut_off)):
                position, up, radius = _in_front(points[own], normals[own], tracer)
                things[index] = replace(
                    thing, is_subject=False, position=position, up=up, radius=radius or thing.radius
                )
    return things


def _in_front(
    points: np.ndarray, normals: np.ndarray, tracer: Tracer
) -> tuple[np.ndarray, np.ndarray, float]:
    """An open place just above the middle of these points, its normal, and their spread."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    radius = float(np.median(distances))
    near = np.flatnonzero(distances <= radius)
    near = near[:: len(near) // _CANDIDATES + 1]
    points, normals = points[near], normals[near]
    room = tracer.cast(points + normals * radius * 1e-3, normals).distance
    places = points + normals * np.minimum(radius, room)[:, None] / 2
    clearances = np.array([tracer.cast(place, AROUND).distance.min() for place in places])
    best = (np.minimum(clearances, radius / 2) - distances[near] / 4).argmax()
    return points[best] + (places[best] - points[best]) * _LOW, normals[best], radius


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


def hides_a_socket(probe: Probe, hidden: Tracer, others: Tracer) -> bool:
    """Whether much of the panorama would show where its hidden things touch the others.

    No light gets there, so those things had better cast no shadow at all.
    """
    way_out, beyond = (one.cast(probe.position, AROUND).distance for one in (hidden, others))
    return bool(np.mean(np.isfinite(way_out) & (beyond < (1 + _SLACK) * way_out)) > _SOCKET)


def nearness(
    probe: Probe, panorama: np.ndarray, tracer: Tracer, lamps: list[tuple[np.ndarray, float]]
) -> np.ndarray:
    """(3, rows, columns): one over the distance to what three widths of lobe see in a panorama.

    Each is a mean weighted by light, so a rough reflection is placed by the lamp that is in it.
    `lamps` are positions and radii.
    """
    in_gltf = cube.panorama_directions(_DISTANCE_ROWS).reshape(3, -1)
    directions = (Y_UP_TO_Z_UP[:3, :3] @ in_gltf).T
    distance = tracer.cast(probe.position, directions).distance
    light = luminance(resized(panorama, _DISTANCE_ROWS)) + 1e-9
    light = (light * cube.ring_areas(_DISTANCE_ROWS)[:, None]).ravel()
    if probe.up is not None:  # A stage reflects nothing of the ground on which its panorama stands.
        is_below = directions @ probe.up < 0
        mirrored = directions[is_below] - 2 * np.outer(directions[is_below] @ probe.up, probe.up)
        distance[is_below] = tracer.cast(probe.position, mirrored).distance
    for position, radius in lamps:
        away = max(float(np.linalg.norm(position - probe.position)), 1e-9)
        angle = np.arctan2(radius, away) + np.pi / _DISTANCE_ROWS
        covers = directions @ unit(position - probe.position) > np.cos(angle)
        distance[covers] = np.minimum(distance[covers], away)
    cosines = directions @ directions.T
    lobes = (np.exp((cosines - 1) / width**2) * light for width in _LOBE_WIDTHS)
    means = [lobe @ (1 / np.maximum(distance, 1e-4)) / lobe.sum(axis=1) for lobe in lobes]
    return np.reshape(means, (3, _DISTANCE_ROWS, -1))
