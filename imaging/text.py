"""Text as pixels. Each function gives the share of every pixel that the letters cover."""

import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from .drawing import Label, printable


def lettering(labels: Iterable[Label], zoom: float, width: int, height: int) -> np.ndarray:
    zoomed = [
        replace(one, text=printable(one.text), x=one.x * zoom, y=one.y * zoom, size=one.size * zoom)
        for one in labels
        if one.text
    ]
    # Blender builds its OpenImageIO without FreeType. The wheel from PyPI has that, and a font.
    letter = with_blender if "bpy" in sys.modules else with_openimageio
    return letter(zoomed, width, height)


def with_openimageio(labels: Iterable[Label], width: int, height: int) -> np.ndarray:
    image = oiio.ImageBuf(oiio.ImageSpec(width, height, 1, "float"))
    for label in labels:
        size = round(label.size)
        left = label.x - label.anchor * oiio.ImageBufAlgo.text_size(label.text, size).xend
        oiio.ImageBufAlgo.render_text(image, round(left), round(label.y), label.text, size)
    return image.get_pixels()[..., 0]


def with_blender(labels: Iterable[Label], width: int, height: int) -> np.ndarray:
    import blf
    import imbuf

    image, font = imbuf.new((width, height)), 0
    with blf.bind_imbuf(font, image):
        blf.color(font, 1, 1, 1, 1)
        for label in labels:
            blf.size(font, label.size)
            left = label.x - label.anchor * blf.dimensions(font, label.text)[0]
            blf.position(font, round(left), height - round(label.y), 0)
            blf.draw_buffer(font, label.text)
    with tempfile.TemporaryDirectory() as folder:  # 4.5 gives its pixels only to a file
        path = str(Path(folder, "text.png"))
        imbuf.write(image, filepath=path)
        return oiio.ImageBuf(path).get_pixels()[..., -1]
