"""Plays the KHR_animation_pointer channels of a file's materials, as the specification says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pygltflib

from . import accessors, schema
from .animated import POINTER, material_target
from .document import Document


@dataclass(frozen=True, eq=False)
class Channel:
    clip: int
    path: str
    """Within its material, such as "pbrMetallicRoughness/baseColorFactor"."""
    times: np.ndarray
    values: np.ndarray
    """(components, keys), or for a spline (components, 3 × keys) with the tangents."""
    interpolation: str = "LINEAR"

    def at(self, seconds: np.ndarray) -> np.ndarray:
        """(components, N). Before the first key and after the last, those hold."""
        times, is_spline = self.times.astype(np.float64), self.interpolation == "CUBICSPLINE"
        keys = self.values[:, 1::3] if is_spline else self.values
        # A key's time is a float32, which may lie just after the frame that it stands for.
        before = (np.searchsorted(times, seconds * (1 + 1e-6), "right") - 1).clip(0)
        after = np.minimum(before + 1, len(times) - 1)
        if self.interpolation == "STEP":
            return keys[:, before]
        span = times[after] - times[before]
        t = ((seconds - times[before]) / np.maximum(span, 1e-12)).clip(0, 1) * (span > 0)
        if not is_spline:
            return keys[:, before] * (1 - t) + keys[:, after] * t
        leaving, arriving = self.values[:, 3 * before + 2], self.values[:, 3 * after]
        eased = t * t * (3 - 2 * t)
        bend = span * t * (1 - t) * (leaving * (1 - t) - arriving * t)
        return keys[:, before] * (1 - eased) + keys[:, after] * eased + bend


def channels_of(document: Document) -> Mapping[int, list[Channel]]:
    """By material."""

    def gather() -> Mapping[int, list[Channel]]:
        found = defaultdict(list)
        for clip in range(document.count("animations")):
            for index, channel in _read(document, clip):
                found[index].append(channel)
        return dict(found)

    if POINTER not in document.member("extensionsUsed", list[str], []):
        return {}
    return document.once(("material channels",), gather)


def clip_start(document: Document, clip: int) -> float:
    """In seconds: the first key of what it does to nodes, or if it does nothing, to materials."""

    def read() -> float:
        channels = list(_with_samplers(document, clip))
        own = [pair for pair in channels if not material_target(pair[0])]
        inputs = {sampler.input for _, sampler in own or channels}
        return min((accessors.floats(document, i).min(initial=np.inf) for i in inputs), default=0)

    return document.once(("clip start", clip), read)


def _with_samplers(
    document: Document, clip: int
) -> Iterator[tuple[dict, pygltflib.AnimationSampler]]:
    animation, where = document.get("animations", clip), document.where("animations", clip)
    samplers = schema.member(animation, "samplers", list[pygltflib.AnimationSampler], [], where)
    for channel in schema.member(animation, "channels", list[dict], [], where):
        index = schema.member(channel, "sampler", int, -1, where)
        if not 0 <= index < len(samplers) or None in (
            samplers[index].input,
            samplers[index].output,
        ):
            raise document.error(f"animations[{clip}] has a channel without a whole sampler")
        yield channel, samplers[index]


def _read(document: Document, clip: int) -> Iterator[tuple[int, Channel]]:
    for channel, sampler in _with_samplers(document, clip):
        if not (target := material_target(channel)):
            continue
        (times,) = accessors.floats(document, sampler.input, (1,))
        values, kind = accessors.floats(document, sampler.output), sampler.interpolation or "LINEAR"
        if not len(times) or values.shape[1] != len(times) * (3 if kind == "CUBICSPLINE" else 1):
            raise document.error(f"animations[{clip}] has a sampler whose counts disagree")
        yield target[0], Channel(clip, target[1], times, values, kind)
