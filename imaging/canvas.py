"""Paints a drawing into pixels, for Blender's image editor, which cannot show SVG.

Labels are drawn as strokes, in capitals, so that no font has to be found on the user's system.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .drawing import PAPER, Drawing, Label, Line

# Each word is a stroke through points "xy", on a grid 4 wide and 6 high. Dashes join the points.
_ROUND = "10-01-05-16-36-45-41-30-10"
_BOWL = "00-06-36-45-44-33-03"
# fmt: off
_GLYPHS = {
    "A": "00-26-40 12-32", "B": f"{_BOWL} 33-42-41-30-00", "C": "45-36-16-05-01-10-30-41",
    "D": "00-06-26-44-42-20-00", "E": "46-06-00-40 03-33", "F": "46-06-00 03-33",
    "G": "45-36-16-05-01-10-30-41-43-23", "H": "00-06 40-46 03-43", "I": "16-36 26-20 10-30",
    "J": "46-41-30-10-01", "K": "00-06 46-02 13-40", "L": "06-00-40", "M": "00-06-23-46-40",
    "N": "00-06-40-46", "O": _ROUND, "P": _BOWL, "Q": f"{_ROUND} 22-40", "R": f"{_BOWL} 23-40",
    "S": "45-36-16-05-04-13-33-42-41-30-10-01", "T": "06-46 26-20", "U": "06-01-10-30-41-46",
    "V": "06-20-46", "W": "06-10-24-30-46", "X": "00-46 06-40", "Y": "06-23-46 23-20",
    "Z": "06-46-00-40", "0": _ROUND, "1": "15-26-20 10-30", "2": "05-16-36-45-44-00-40",
    "3": "05-16-36-45-44-33-23 33-42-41-30-10-01", "4": "30-36-02-42",
    "5": "46-06-04-34-43-41-30-10-01", "6": "36-26-04-01-10-30-41-42-33-03", "7": "06-46-10",
    "8": "13-04-05-16-36-45-44-33-13-02-01-10-30-41-42-33", "9": "10-20-42-45-36-16-05-04-13-43",
    ".": "20-20", ",": "21-10", ":": "21-21 24-24", "-": "13-33", "+": "03-43 21-25",
    "/": "10-36", "°": "14-05-16-25-14",
}
# fmt: on
_ADVANCE = 5.8
_GRID_PER_SIZE = 0.105


def paint(drawing: Drawing, zoom: float) -> np.ndarray:
    """sRGB pixels, `zoom` of them for each unit of the drawing."""
    pixels = np.empty((3, round(drawing.height * zoom), round(drawing.width * zoom)), np.float32)
    pixels[...] = _rgb(PAPER)
    strokes = (stroke for label in drawing.labels for stroke in _strokes(label))
    for line in (*drawing.lines, *strokes):
        _stroke(pixels, line.points * zoom, line.width * zoom / 2, _rgb(line.color))
    return pixels


def _strokes(label: Label) -> Iterator[Line]:
    """Characters without a glyph are left blank."""
    text, unit = label.text.upper(), label.size * _GRID_PER_SIZE
    for place, character in enumerate(text):
        left = label.x + (place - label.anchor * len(text)) * _ADVANCE * unit
        for word in _GLYPHS.get(character, "").split():
            grid = np.array([(int(point[0]), -int(point[1])) for point in word.split("-")])
            yield Line(grid * unit + (left, label.y), width=0.85 * unit)


def _stroke(pixels: np.ndarray, points: np.ndarray, radius: float, color: np.ndarray) -> None:
    """Covers each pixel by its distance from the nearest segment."""
    margin = int(radius) + 2
    corner = np.maximum(points.min(axis=0).astype(int) - margin, 0)
    right, bottom = points.max(axis=0).astype(int) + margin
    window = pixels[:, corner[1] : bottom, corner[0] : right]
    cover = np.zeros(window.shape[1:], np.float32)
    for (x0, y0), (x1, y1) in pairwise((points - corner - 0.5).tolist()):
        rows = slice(max(int(min(y0, y1)) - margin, 0), int(max(y0, y1)) + margin)
        columns = slice(max(int(min(x0, x1)) - margin, 0), int(max(x0, x1)) + margin)
        near = cover[rows, columns]
        y = np.arange(near.shape[0])[:, None] + (rows.start - y0)
        x = np.arange(near.shape[1]) + (columns.start - x0)
        dx, dy = x1 - x0, y1 - y0
        along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12)).clip(0, 1)
        np.maximum(near, radius + 0.5 - np.hypot(x - along * dx, y - along * dy), out=near)
    window += (color - window) * np.minimum(cover, 1)


def _rgb(color: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8)[:, None, None] / np.float32(255)
