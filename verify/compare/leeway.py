"""Where no glTF values match a Principled BSDF, several come about as close. Any of them will do.

Each range depends on Blender's side alone, so the file can only choose a point within it.
"""

from dataclasses import replace

import numpy as np

from ...brdf.algebra import dot, mix, saturate
from ...brdf.parameters import Parameters
from ...brdf.principled import sheen_slack
from ...probe.material.closure import Closure


def with_leeway(wanted: Parameters, held: Parameters, principled: Closure) -> Parameters:
    """Of the values that are as true to Cycles as `wanted`, those nearest to the file's."""
    if np.any(held.specular != wanted.specular):
        wanted = _specular(wanted, held, principled)
    if np.any(wanted.sheen_color) and np.any(held.sheen_color):
        wanted = _sheen(wanted, held, principled)
    return wanted


def _specular(wanted: Parameters, held: Parameters, principled: Closure) -> Parameters:
    """A low Specular IOR Level lowers the IOR, and exact Fresnel then falls below Schlick's.

    So `specular` may be as low as their ratio at about 70°, if its colour makes up for it.
    """
    least = np.sqrt(saturate(principled.inputs["Specular IOR Level"] / 0.3))
    specular = np.maximum(held.specular, least)
    color = wanted.specular_color / np.maximum(specular, 1e-3)
    return replace(wanted, specular=specular, specular_color=color)


def _sheen(wanted: Parameters, held: Parameters, principled: Closure) -> Parameters:
    """Part of the way from the fit to the literal values.

    Those then lose as much as the fit comes closer to Cycles, and no more.
    """
    inputs = principled.inputs
    roughness = saturate(inputs["Sheen Roughness"])
    color = saturate(inputs["Sheen Tint"] * inputs["Sheen Weight"])
    to_color, to_roughness = color - wanted.sheen_color, roughness - wanted.sheen_roughness
    along = dot(held.sheen_color - wanted.sheen_color, to_color)
    along = along + (held.sheen_roughness - wanted.sheen_roughness) * to_roughness
    length = np.maximum(dot(to_color, to_color) + to_roughness**2, 1e-12)
    share = np.clip(along / length, 0, sheen_slack(roughness))
    return replace(
        wanted,
        sheen_color=mix(wanted.sheen_color, color, share),
        sheen_roughness=mix(wanted.sheen_roughness, roughness, share),
    )
