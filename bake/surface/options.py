"""What a surface bake is asked for. Importing this is cheap."""

from dataclasses import dataclass

from ...brdf.formulas import Formulas

Direction = tuple[float, float, float]

MODES = {
    "directions": "the BRDF for one light and one view direction, with no cosine, in 1/sr",
    "scene": "radiance towards the scene's camera from its lights, with no shadows",
    "reflectance": "the share of an even white sky that is reflected",
}
LAYOUTS = ("auto", "own", "fresh")


@dataclass(frozen=True)
class Map:
    holds: str
    channels: int
    modes: tuple[str, ...] = tuple(MODES)


_ONE_PAIR = ("directions",)

MAPS = {
    "specular": Map("the base's specular lobe D V F, before the coat dims it", 3),
    "clearcoat": Map("the coat's lobe, with its weight", 1),
    "attenuation": Map("what the coat leaves of the base", 1, ("directions", "reflectance")),
    "diffuse": Map("the diffuse lobe, before the coat dims it", 3),
    "brdf": Map("every lobe, layered", 3),
    "distribution": Map("D of the base", 1, _ONE_PAIR),
    "visibility": Map("V of the base", 1, _ONE_PAIR),
    "fresnel": Map("F of the base", 3, _ONE_PAIR),
    "clearcoat_distribution": Map("D of the coat", 1, _ONE_PAIR),
    "clearcoat_visibility": Map("V of the coat", 1, _ONE_PAIR),
    "clearcoat_fresnel": Map("F of the coat, times its weight", 1, _ONE_PAIR),
}


@dataclass(frozen=True)
class SurfaceOptions:
    """As `api.bake_surface` describes them. Directions are unit vectors."""

    mode: str
    light: Direction | None
    view: Direction | None
    maps: tuple[str, ...]
    objects: tuple[str, ...] | None
    size: int
    margin: int
    uv: str | None
    layout: str
    formulas: Formulas
    suffix: str

    def channels(self, name: str) -> int:
        """How many of a map's three channels can differ. Lights have colours."""
        return 3 if self.mode == "scene" else MAPS[name].channels
