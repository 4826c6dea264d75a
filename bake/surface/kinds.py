"""The modes of a surface bake, and the maps that it can write. Importing this is cheap."""

from dataclasses import dataclass

from ...gltf.properties import PROPERTIES, Property

MODES = {
    "environment": "Radiance under a panorama, with each object's own occlusion",
    "scene": "Radiance towards the scene's camera from its lamps and world, with shadows",
    "directions": "The BRDF for one light and one view direction, with no cosine, in 1/sr",
    "reflectance": "The share of an even white sky that is reflected",
}
LIT_MODES = ("environment", "scene")

UNLIT = "unlit"
"""The map inside a .glb: every lobe and the emission, with an alpha."""


@dataclass(frozen=True)
class MapKind:
    holds: str
    channels: int = 1
    modes: tuple[str, ...] = tuple(MODES)
    parameter: Property | None = None
    """The row that it holds, if it is one of the material's own values."""


_ONE_PAIR = ("directions",)

_OF_THE_BRDF = {
    "specular": MapKind("The base's specular lobe D V F, before the coat dims it", 3),
    "clearcoat": MapKind("The coat's lobe, with its weight"),
    "attenuation": MapKind("What the coat leaves of the base"),
    "diffuse": MapKind("The diffuse lobe, before the coat dims it", 3),
    "brdf": MapKind("Every lobe, layered", 3),
    "distribution": MapKind("D of the base", 1, _ONE_PAIR),
    "visibility": MapKind("V of the base", 1, _ONE_PAIR),
    "fresnel": MapKind("F of the base", 3, _ONE_PAIR),
    "clearcoat_distribution": MapKind("D of the coat", 1, _ONE_PAIR),
    "clearcoat_visibility": MapKind("V of the coat", 1, _ONE_PAIR),
    "clearcoat_fresnel": MapKind("F of the coat, times its weight", 1, _ONE_PAIR),
}

_NOTES = {
    "normal": ", in tangent space",
    "clearcoat_normal": ", in tangent space",
    "emissive_color": ", times its strength",
    "anisotropy_direction": ", as a direction in red and green, with the strength in blue",
    "attenuation_distance": ", or 0 for none",
}

MAPS = _OF_THE_BRDF | {
    f"{field}_weight" if field in _OF_THE_BRDF else field: MapKind(
        f"The material's {row.label}{_NOTES.get(field, '')}",
        3 if isinstance(row.default, tuple) or field == "anisotropy_direction" else 1,
        parameter=row,
    )
    for field, row in PROPERTIES.items()
}
