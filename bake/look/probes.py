"""Chooses where panoramas are taken, and what each leaves out.

A stage's panorama stands on its surface. The subject's are taken from within one of its parts,
which is left out so that it does not reflect itself.
"""

from dataclasses import dataclass

import numpy as np

from ...brdf.color import luminance
from ...gltf.nodes import Y_UP_TO_Z_UP
from ..environment import cube
from ..environment.panorama import resized
from ..lightmap.surface import Tracer, unit
from .things import SLACK, Thing
from .views import AROUND

_CANDIDATES = 64
_LEAST_GAIN = 0.02
"""A panorama must take away this share of the error that there is with none."""

_ROUGH = 0.35
"""A rougher surface shows no image of what stands on it."""
_SUNK = 0.3
"""A thing still stands on a top if it is sunk into it by this share of its radius."""
_LIKE = 1.5
"""A thing that is less than so many times as large as another is of a like size."""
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
class Mirror:
    """A polished, level top. No panorama can show what stands on it, so the page draws that."""

    node: int
    height: float
    shown: list[int]


def find_mirror(things: list[Thing]) -> Mirror | None:
    """The one whose reflections count most."""
    for top in sorted(things, key=lambda thing: -thing.weight):
        if top.level is not None and top.roughness <= _ROUGH:
            above = (t for t in things if t.box[0, 2] > top.level - _SUNK * t.radius)
            if shown := [t.node for t in above if t.is_subject and t is not top]:
                return Mirror(top.node, top.level, shown)
    return None


def plan_probes(things: list[Thing], mirror: Mirror | None, most: int) -> list[Probe]:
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
        _probe(candidates[index], nodes[serving == number].tolist(), things, mirror)
        for number, index in enumerate(chosen)
    ]


def _error(thing: Thing, leader: Thing) -> float:
    """From 0 to 1: how wrong a thing looks with the panorama that another would choose."""
    distance = float(np.linalg.norm(thing.position - leader.position))
    # Even from one place, two things have different neighbours.
    distance += abs(thing.radius - leader.radius)
    error = distance / (distance + thing.radius + leader.radius)
    return error if thing.is_subject == leader.is_subject else (3 + error) / 4


def _probe(leader: Thing, served: list[int], things: list[Thing], mirror: Mirror | None) -> Probe:
    subject = [thing for thing in things if thing.is_subject]
    if mirror and mirror.node == leader.node:
        own = [leader.node] * leader.is_subject
        return Probe(leader.position, served, own + mirror.shown, leader.up)
    if not leader.is_subject:
        # In a rough stage the subject is only a shadow, and the light map has that.
        hidden = subject if leader.roughness > _ROUGH else []
        return Probe(leader.position, served, [t.node for t in hidden], leader.up)
    body = [t for t in subject if leader.touches(t) and not _stands_on(leader, t)]
    is_embedded = any(t.radius > _LIKE * leader.radius for t in body)
    return Probe(leader.position, served, [t.node for t in ([leader] if is_embedded else body)])


def _stands_on(thing: Thing, support: Thing) -> bool:
    is_under = support.box[1, 2] < thing.box[0, 2] + SLACK * thing.radius
    return bool(is_under and support.radius > _LIKE * thing.radius)


def hides_a_socket(probe: Probe, hidden: Tracer, others: Tracer) -> bool:
    """Whether much of the panorama would show where its hidden things touch the others.

    No light gets there, so those things had better cast no shadow at all.
    """
    way_out, beyond = (one.cast(probe.position, AROUND).distance for one in (hidden, others))
    return bool(np.mean(np.isfinite(way_out) & (beyond < (1 + SLACK) * way_out)) > _SOCKET)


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
