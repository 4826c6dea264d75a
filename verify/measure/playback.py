"""Pairs a file's clips with the scene's frames, and gives its materials as they are at each."""

from collections.abc import Callable

import numpy as np

from ...gltf import materials
from ...gltf.channels import Channel, channels_of, clip_start
from ...gltf.document import Document
from ...probe.scene.timeline import Timeline


class Playback:
    def __init__(
        self,
        document: Document,
        timeline: Timeline,
        play: Callable[[Channel], Channel | None] = lambda channel: channel,
    ) -> None:
        self._document, self._timeline, self._play = document, timeline, play
        self._values: dict[int | None, dict[str, np.ndarray]] = {}

    def first_frame(self, clip: int | None) -> float:
        """The frame at which a clip's time is 0. None asks for that of a new clip.

        The exporter slides a clip to 0 if it is told to, or if the clip would start before that.
        """
        timeline, document = self._timeline, self._document
        if clip is None:
            return min(timeline.frames.start, 0)
        name = document.json["animations"][clip].get("name")
        start = timeline.action_starts.get(name, timeline.frames.start)
        return 0 if clip_start(document, clip) else start

    def values(self, material: int | None) -> dict[str, np.ndarray]:
        """By path, (components, frames). Of several clips, the last that has begun counts."""
        if material not in self._values:
            channels = [] if material is None else channels_of(self._document).get(material, [])
            channels = [*filter(None, map(self._play, channels))]
            found = self._values.setdefault(material, {})
            for channel in sorted(channels, key=lambda one: -self._seconds(one)[0] + one.times[0]):
                seconds = self._seconds(channel)
                values, has_begun = channel.at(seconds), seconds >= channel.times[0] - 1e-4
                earlier = found.get(channel.path, values)
                found[channel.path] = np.where(has_begun, values, earlier)
        return self._values[material]

    def material(self, index: int | None, frame: int) -> materials.Material:
        column = self._timeline.frames.index(frame)
        played = {path: rows[:, column].tolist() for path, rows in self.values(index).items()}
        return materials.read(self._document, index, played)

    def _seconds(self, channel: Channel) -> np.ndarray:
        frames = np.array(self._timeline.frames)
        return (frames - self.first_frame(channel.clip)) / self._timeline.fps
