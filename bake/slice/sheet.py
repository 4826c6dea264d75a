"""One picture to look at: a polar plot, and under it the spheres and slices with their names."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import OpenImageIO as oiio

from ...brdf.color import linear_to_srgb, tone_map
from ...imaging.canvas import paint
from ...imaging.drawing import Drawing, Label, Line

_ZOOM = 1.5
_GAP = 14
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
_BACKDROP = 0.25
_CAPTION = "Slices: half angle 0-90° to the right, difference angle 0-90° upwards"


def sheet(plot: Drawing, tiles: Mapping[str, np.ndarray]) -> np.ndarray:
    """sRGB pixels. The tiles are square and linear."""
    columns = len(tiles) if len(tiles) <= 6 else math.ceil(len(tiles) / 2)
    step = (plot.width - _GAP) // columns
    side = step - _GAP
    places = [divmod(i, columns) for i in range(len(tiles))]
    corners = [(_GAP + x * step, plot.height + _GAP + y * (step + _GAP)) for y, x in places]

    labels = [
        Label(name, left + side / 2, top + side + 16, anchor=0.5, size=12)
        for name, (left, top) in zip(tiles, corners, strict=True)
    ]
    height = corners[-1][1] + side + 48
    labels.append(Label(_CAPTION, plot.width / 2, height - 10, anchor=0.5))
    frames = [Line(_SQUARE * side + corner, width=2.5) for corner in corners]
    page = replace(plot, height=height, lines=plot.lines + frames, labels=plot.labels + labels)
    pixels = paint(page, _ZOOM)

    width = round(side * _ZOOM)
    for tile, corner in zip(tiles.values(), corners, strict=True):
        left, top = (round(value * _ZOOM) for value in corner)
        pixels[:, top : top + width, left : left + width] = _shown(tile, width)
    return pixels


def _shown(tile: np.ndarray, width: int) -> np.ndarray:
    colors = linear_to_srgb(tone_map(tile[:3]))
    if len(tile) == 4:
        colors += _BACKDROP * (1 - tile[3])
    image = oiio.ImageBuf(np.dstack(list(colors)))
    area = oiio.ROI(0, width, 0, width, 0, 1, 0, 3)
    return np.moveaxis(oiio.ImageBufAlgo.resize(image, "triangle", roi=area).get_pixels(), -1, 0)
