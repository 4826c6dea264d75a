"""Paints a drawing into pixels, for Blender's image editor, which cannot show SVG."""

from itertools import pairwise

import numpy as np

from .drawing import INK, PAPER, Drawing
from .text import lettering


def paint(drawing: Drawing, zoom: float) -> np.ndarray:
    """sRGB pixels, `zoom` of them for each unit of the drawing."""
    height, width = round(drawing.height * zoom), round(drawing.width * zoom)
    pixels = np.empty((3, height, width), np.float32)
    pixels[...] = _rgb(PAPER)
    for line in drawing.lines:
        _stroke(pixels, line.points * zoom, line.width * zoom / 2, _rgb(line.color))
    pixels += (_rgb(INK) - pixels) * lettering(drawing.labels, zoom, width, height)
    return pixels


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
