"""A picture of lines and labels, and its SVG. Units are pixels, with y running down."""

import html
import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

INK, FAINT, PAPER = "#30343a", "#d0d4da", "#ffffff"

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_ANCHORS = {0.0: "start", 0.5: "middle", 1.0: "end"}


@dataclass(frozen=True)
class Line:
    points: np.ndarray
    """(N, 2)."""
    color: str = INK
    width: float = 1.0


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    """The baseline."""
    anchor: float = 0.0
    """The share of the text that lies left of x: 0, 0.5 or 1."""
    size: float = 13.0


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    title: str
    lines: list[Line]
    labels: list[Label]

    def svg(self) -> str:
        """A whole file, which can also stand inline in HTML."""
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height}"'
                f' width="{self.width}" height="{self.height}" role="img">',
                f"<title>{_escaped(self.title)}</title>",
                f'<rect width="100%" height="100%" fill="{PAPER}"/>',
                '<g fill="none" stroke-linejoin="round" stroke-linecap="round">',
                *map(_polyline, self.lines),
                f'</g>\n<g font-family="sans-serif" fill="{INK}">',
                *map(_text, self.labels),
                "</g>\n</svg>\n",
            ]
        )


def _polyline(line: Line) -> str:
    texts = (f"{x:.1f},{y:.1f}" for x, y in line.points)
    points = " ".join(text for text, _ in groupby(texts))
    style = f'stroke="{_escaped(line.color)}" stroke-width="{line.width:g}"'
    return f'<polyline {style} points="{points}"/>'


def _text(label: Label) -> str:
    place = f'x="{label.x:.1f}" y="{label.y:.1f}" text-anchor="{_ANCHORS[label.anchor]}"'
    return f'<text {place} font-size="{label.size:g}">{_escaped(label.text)}</text>'


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def printable(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
