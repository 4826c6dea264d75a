"""The state in which the exporter wrote Blender's objects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Pose:
    frame: int
    modifiers: bool
    """Modifiers are applied, with their viewport settings."""
    rest: bool
    """Armatures are in rest position."""
    morph: bool = True
    """Shape keys have their values. Otherwise meshes have their basis shape."""
    y_up: bool = True
    placement: Literal["file", "scene", "origin"] = "file"
    """Where objects are looked for. The exporter misplaces those that the viewport does not show,
    and float32 cannot aim at a tiny, distant one until it has been moved to the origin."""
    material_frame: int | None = None
    """None is the artist's frame."""

    def and_alternatives(self, current_frame: int) -> Iterator["Pose"]:
        """This pose, then others in which to look for surfaces that it lacks.

        Some exports mix poses (instances come from modifiers that are not applied), and a file
        from elsewhere does not say how it was exported.
        """
        toggled = [
            replace(self, modifiers=not self.modifiers),
            replace(self, placement="scene"),
            replace(self, morph=False),
            replace(self, rest=not self.rest),
            replace(self, frame=0 if self.frame else current_frame),
            replace(self, y_up=not self.y_up),
            replace(self, modifiers=not self.modifiers, y_up=not self.y_up),
            replace(self, frame=current_frame, modifiers=True, rest=False),
            replace(self, placement="origin"),
        ]
        yield from dict.fromkeys([self, *toggled])
