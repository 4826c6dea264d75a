"""glTF's shader and formulas as plain node groups, which work without the add-on.

Importing this package imports neither bpy nor numpy.
"""

from typing import Any

PBR = "glTF PBR"
SPECULAR_BRDF = "glTF Specular BRDF"
CLEARCOAT_BRDF = "glTF Clearcoat BRDF"
DISTRIBUTION = "GGX Distribution"
VISIBILITY = "Smith Visibility"
FRESNEL = "Schlick Fresnel"

GROUPS = {
    PBR: "A shader with glTF's inputs that shades as a glTF viewer does and exports without loss",
    SPECULAR_BRDF: "glTF's specular lobe D·V·F for one light direction and one view direction",
    CLEARCOAT_BRDF: "glTF's clearcoat lobe, and the share of the base that it leaves",
    DISTRIBUTION: "D: the density of microfacets that face the half vector",
    VISIBILITY: "V: height-correlated masking and shadowing, divided by 4 N·L N·V",
    FRESNEL: "F: reflectance that rises from F0 head-on to 1 at grazing angles",
}
"""Each group's name and description. A group comes before those that it uses."""


OLD_OCCLUSION = "Occlusion"
"""Ambient Occlusion in version 1 of glTF PBR, which linked and edited copies still are.

Blender 5.2's exporter reads few constants of a material that has any group input of this name.
"""


def ensure_group(name: str) -> Any:
    """The node tree of one of `GROUPS`, built if the open file does not have it yet."""
    from . import library

    return library.ensure_group(name)
