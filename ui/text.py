"""Running text in a panel. Blender's labels are cut short instead of wrapping."""

from collections.abc import Callable, Iterator
from typing import Any

import blf

_MARGINS = 62
"""What the tabs, a panel and a box take from a sidebar's width, in pixels at a scale of 1."""


def paragraph(context: Any, layout: Any, text: str, *, dim: bool = False) -> None:
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    column = layout.column(align=True)
    column.scale_y = 0.75
    column.active = not dim
    for line in wrap(text, inner_width(context) * scale, lambda s: blf.dimensions(0, s)[0]):
        column.label(text=line, translate=False)


def sentence(text: object) -> str:
    """Messages are written to follow a colon, and here they stand alone."""
    words = str(text)
    return words if words.startswith("glTF") else words[:1].upper() + words[1:]


def inner_width(context: Any) -> float:
    """The room inside a box, in pixels at a scale of 1 and whatever the region's zoom."""
    view = context.region.view2d
    width = view.region_to_view(context.region.width, 0)[0] - view.region_to_view(0, 0)[0]
    return width / context.preferences.system.ui_scale - _MARGINS


def wrap(text: str, width: float, measure: Callable[[str], float]) -> Iterator[str]:
    """Breaks between words, or inside one that is too long for a line."""
    line = ""
    for word in text.split():
        if line and measure(f"{line} {word}") <= width:
            line += f" {word}"
            continue
        if line:
            yield line
        line = ""
        for letter in word:
            if line and measure(line + letter) > width:
                yield line
                line = ""
            line += letter
    if line:
        yield line
