"""Polar plots of BRDF lobes in the plane of incidence.

Angles are degrees from the normal, and positive on the side away from the eye. The radius is
logarithmic, since a highlight can be a million times as bright as the diffuse lobe under it.
"""

import math
from collections.abc import Mapping
from itertools import cycle

import numpy as np

from .drawing import FAINT, INK, Drawing, Label, Line

WIDTH, HEIGHT = 720, 420

_CENTRE, _RADIUS = np.array([WIDTH / 2, 375.0]), 290.0
_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")  # Okabe and Ito
_LEAST_PEAK = 1e-3


def polar_svg(
    angles: np.ndarray, curves: Mapping[str, np.ndarray], view_angle: float, title: str = ""
) -> str:
    """The plot as SVG. Each curve has a name for the legend, and a value at each light angle."""
    return polar_plot(angles, curves, view_angle, title).svg()


def polar_plot(
    angles: np.ndarray, curves: Mapping[str, np.ndarray], view_angle: float, title: str = ""
) -> Drawing:
    """The first curve is drawn widest, so that it shows where another lies upon it."""
    curves = {name: np.nan_to_num(values, posinf=0.0) for name, values in curves.items()}
    peak = max([_LEAST_PEAK, *(values.max() for values in curves.values())])
    top = math.ceil(math.log10(peak))
    bottom = min(top - 3, -3)
    lines, labels = _grid(range(bottom, top + 1))

    eye = _place(-view_angle, np.array([0.0, 1.0]))
    lines.append(Line(eye, INK))
    x, y = _place(-view_angle, 0.93)
    labels.append(Label("Eye", x + 10, y - 3))
    for row, (name, color) in enumerate(zip(curves, cycle(_COLORS))):
        radii = (np.log10(np.maximum(curves[name], 10.0**bottom)) - bottom) / (top - bottom)
        width, y = 1.6 if row else 4.0, 46 + 17 * row
        lines.append(Line(_place(angles, radii), color, width))
        lines.append(Line(np.array([(14, y - 4), (36, y - 4)]), color, width))
        labels.append(Label(name, 44, y))
    labels.append(Label(title, 14, 24, size=16))
    caption = f"BRDF in 1/sr by the direction of the light, seen from {view_angle:g}°"
    labels.append(Label(caption, WIDTH / 2, HEIGHT - 8, anchor=0.5))
    return Drawing(WIDTH, HEIGHT, title or caption, lines, labels)


def _grid(decades: range) -> tuple[list[Line], list[Label]]:
    lines, labels = [], []
    for radius, decade in zip(np.linspace(0, 1, len(decades))[1:], decades[1:], strict=True):
        lines.append(Line(_place(np.linspace(-90, 90, 61), radius), FAINT))
        text = f"{10.0**decade:g}" if abs(decade) < 4 else f"1e{decade}"
        x, y = _place(90, radius)
        labels.append(Label(text, x, y + 16, anchor=0.5, size=11))
    for angle in range(-90, 91, 15):
        lines.append(Line(_place(angle, np.array([0.0, 1.0])), FAINT))
        if angle % 30 == 0:
            x, y = _place(angle, 1.06)
            labels.append(Label(f"{abs(angle)}°", x, y + 3, anchor=0.5, size=11))
    return lines, labels


def _place(angles: np.ndarray | float, radii: np.ndarray | float) -> np.ndarray:
    radians = np.radians(angles)
    offsets = np.stack([np.sin(radians) * radii, -np.cos(radians) * radii], axis=-1)
    return _CENTRE + _RADIUS * offsets
