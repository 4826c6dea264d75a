"""Readies an animated material for a planner that knows only still ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf import materials
from ...gltf.channels import channels_of
from ...gltf.document import Document
from ...gltf.nodes import lineage
from ...verify.explain.findings import CheckedMaterial
from ...verify.measure.playback import Playback
from ...verify.measure.scene import Measured, pose_for
from ..plan.requirements import Requirements, with_dependants
from ..tasks import Task
from .channels import Motion
from .course import Course, follow
from .dissolve import find_pattern, patterns_behind
from .held import held_fields, sparing

if TYPE_CHECKING:
    from ...probe.prober import Prober

_BRIGHTER = 1.1
"""A smaller peak is the luck of the points, as a texture moves under them."""


@dataclass(frozen=True)
class Still:
    """A material at the frame from which its textures are made."""

    measured: Sequence[Measured]
    required: Requirements
    motion: Motion | None = None


def stilled(
    checked: CheckedMaterial,
    required: Requirements,
    document: Document,
    prober: "Prober",
    may_animate: bool,
) -> Task[Still]:
    """Where no channels can be written, it is the artist's frame, and the file's own are spared."""
    measured, timeline, shader = checked.measurement.measured, prober.timeline, checked.shader
    spared, load = sparing(required, held_fields(checked)), cache(required.engine.read)
    if checked.result.frame is None or not (required and shader):
        return Still(measured, spared)

    def at_frame(one: Measured, index: int | None) -> Measured:
        material = load(materials.read(document, one.surface.material.index))
        frame = None if index is None else timeline.frames[index]
        surface = replace(one.surface, material=material, frame=frame)
        return replace(one, surface=surface, pose=pose_for(surface, one.pose, prober))

    holders = {name for one in measured for name in one.surface.owner.holders}
    signals = timeline.signals([shader], holders, prober.inventory)
    indices, channels = {one.surface.material.index for one in measured}, channels_of(document)
    clips = {one.clip for index, own in channels.items() if index in indices for one in own}
    course, sockets = None, patterns_behind(shader, frozenset(signals))
    if signals and may_animate and required.engine.plays_pointers and len(clips) < 2:
        course = yield from follow(
            measured, required, np.vstack([*signals.values()]), sockets, at_frame
        )
    if course is None:
        return Still([at_frame(one, None) for one in measured], spared)

    frames = [(m.sample, m.values.alpha) for moments in course.moments.values() for m in moments]
    pattern = find_pattern(sockets, frames) if required.engine.plays("alphaCutoff") else None
    extra = (pattern.socket,) if pattern else ()
    fullest = (at_frame(one, course.known[course.fullest]) for one in measured)
    driven = {field for one in measured for field in one.surface.material.driven}
    return Still(
        [replace(one, query=replace(one.query, extra=extra)) for one in fullest],
        replace(_following(required, course, driven), pattern=pattern),
        _motion(course, min(clips, default=None), document, prober),
    )


def _motion(course: Course, own_clip: int | None, document: Document, prober: "Prober") -> Motion:
    """`own_clip` is the one that animates the material already."""
    timeline = prober.timeline
    playback, frames = Playback(document, timeline), timeline.frames
    clip = _clip_of(document, course.moments) if own_clip is None else own_clip
    if playback.first_frame(clip) > frames.start:
        clip = None  # it has no time for the first frames
    seconds = (np.array(frames) - playback.first_frame(clip)) / timeline.fps
    resting = int(np.clip(prober.inventory.frame - frames.start, 0, len(frames) - 1))
    return Motion(course, clip, seconds, resting, sets_length=clip in (None, own_clip))


def _following(required: Requirements, course: Course, driven: set[str]) -> Requirements:
    """No factor may pass 1, so a texture is made as strong as its field ever gets."""
    driven = {"emissive_color" if field == "emissive_strength" else field for field in driven}
    written = with_dependants((course.changing | driven) - {"occlusion"})
    peaks = {field: course.peak(field) for field in course.changing.difference(DIRECTIONS)}
    return replace(
        required,
        fields=required.fields | written,
        forced=required.forced | course.changing | (driven & written),
        peaks={field: np.where(peak > _BRIGHTER, peak, 1) for field, peak in peaks.items()},
        is_fading="alpha" in course.changing,
    )


def _clip_of(document: Document, measured: Iterable[Measured]) -> int | None:
    """The first that moves one of the objects, or else the file's only one."""
    nodes = {node for one in measured for node in lineage(document, one.surface.instance.node)}
    animations = document.json.get("animations", ())
    for clip, animation in enumerate(animations):
        if any(channel["target"].get("node") in nodes for channel in animation["channels"]):
            return clip
    return 0 if len(animations) == 1 else None
