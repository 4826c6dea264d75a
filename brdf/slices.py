"""The pairs of light and eye directions behind each picture of a BRDF.

All are in the surface's own frame: the normal is +Z, and anisotropy stretches along +X.
"""

import math
from dataclasses import dataclass

import numpy as np

from .algebra import Vector, cross, dot, normalize, vector


@dataclass(frozen=True)
class Pairs:
    light: Vector
    view: Vector


def half_difference(size: int) -> Pairs:
    """Burley's (2012) image slice: θh from 0° at the left, θd from 0° at the bottom, φd = 90°."""
    angles = (np.arange(size) + 0.5) * (math.pi / 2 / size)
    theta_h, theta_d = (grid.ravel() for grid in np.meshgrid(angles, angles[::-1]))
    along = in_plane(np.degrees(theta_h)) * np.cos(theta_d)
    aside = vector(0, 1, 0) * np.sin(theta_d)
    return Pairs(along + aside, along - aside)


def ball(size: int) -> tuple[Vector, np.ndarray]:
    """The normals of a ball that fills a picture, with +Z to the eye, and its pixels' mask."""
    steps = (np.arange(size) + 0.5) * (2 / size) - 1
    x, y = np.meshgrid(steps, -steps)
    mask = x * x + y * y < 1
    return np.stack([x[mask], y[mask], np.sqrt(1 - x[mask] ** 2 - y[mask] ** 2)]), mask


def sphere(size: int, angle: float) -> Pairs:
    """A ball seen from afar and lit from the upper left, `angle` degrees from the eye."""
    normal, _ = ball(size)
    east = normalize(cross(vector(0, 1, 0), normal))
    frame = (east, cross(normal, east), normal)

    sine, _, cosine = in_plane(angle)
    light, view = np.stack([-sine * 0.5**0.5, sine * 0.5**0.5, cosine]), vector(0, 0, 1)
    return Pairs(*(np.stack([dot(axis, v) for axis in frame]) for v in (light, view)))


def polar(angle: float) -> tuple[Pairs, np.ndarray]:
    """The light swept through the plane of an eye at `angle` degrees, and the light's angles."""
    angles = light_angles(angle)
    return Pairs(in_plane(angles), in_plane(np.full_like(angles, -angle))), angles


def light_angles(view_angle: float) -> np.ndarray:
    """Where to sample a lobe: every degree, and finely about the mirror direction."""
    near = np.geomspace(0.004, 8, 40)
    angles = np.unique(np.r_[-89:90, view_angle, view_angle - near, view_angle + near])
    return angles[np.abs(angles) <= 89]


def in_plane(angles: np.ndarray | float) -> Vector:
    """Directions about a normal of +Z. The eye is at `in_plane(-view_angle)`."""
    radians = np.radians(np.atleast_1d(angles))
    return np.stack([np.sin(radians), np.zeros_like(radians), np.cos(radians)])
