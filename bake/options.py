"""What each bake can be told. Importing this is cheap."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..brdf.formulas import FORMULAS
from ..options import Choice, Choices, Count, Direction, Names, Number, Text
from .surface.kinds import MAPS, MODES

WORLD, STUDIO = "world", "studio"
"""What an environment can be, other than a file."""

_IMAGE_FORMATS = {"exr": "32-bit float", "png": "16-bit, scaled down to fit"}
_ENVIRONMENT = f'A .hdr or .exr panorama to light it by, or "{WORLD}" or "{STUDIO}"'

_Formulas = Annotated[
    str,
    Choice("The formula set", choices={name: one.description for name, one in FORMULAS.items()}),
]
_Exposure = Annotated[
    float, Number("Stops by which to brighten the 8-bit pictures of light", least=-32, most=32)
]


@dataclass(frozen=True)
class SurfaceOptions:
    mode: Annotated[
        str | None,
        Choice(
            "Where the light comes from, and where it is seen from",
            choices=MODES,
            automatic="directions with a light, and else environment",
        ),
    ] = None
    environment: Annotated[
        str | None,
        Text(
            _ENVIRONMENT,
            automatic="the scene's world, or the studio if that is one plain colour",
            metavar="IMAGE",
            is_path=True,
        ),
    ] = None
    light: Annotated[
        tuple[float, float, float] | None,
        Direction("Towards the light, in Blender's world axes", example=(0.5, -0.5, 0.7)),
    ] = None
    view: Annotated[
        tuple[float, float, float] | None,
        Direction(
            "Towards the eye, in Blender's world axes",
            automatic="along each point's normal",
            example=(0, -0.7, 0.7),
        ),
    ] = None
    maps: Annotated[
        tuple[str, ...],
        Choices("The maps to write", choices={name: kind.holds for name, kind in MAPS.items()}),
    ] = ("specular", "clearcoat")
    objects: Annotated[tuple[str, ...] | None, Names("Only this object", flag="--object")] = None
    size: Annotated[int, Count("The maps' width and height", most=8192)] = 1024
    margin: Annotated[int, Count("How many texels each island grows by", least=0, most=256)] = 16
    uv: Annotated[
        str | None,
        Text("The UV map's name or number", label="UV Map", automatic="the active or first"),
    ] = None
    layout: Annotated[
        str,
        Choice(
            "Which UVs to bake to",
            choices={
                "auto": "A fresh layout where the object's own UVs are missing or overlap",
                "own": "The object's own, even where they overlap",
                "fresh": "A fresh layout for every object",
            },
        ),
    ] = "auto"
    formulas: _Formulas = "spec"
    format: Annotated[
        str,
        Choice(
            "What to write",
            choices={**_IMAGE_FORMATS, "glb": "One model that shows all the light, unlit"},
        ),
    ] = "exr"
    exposure: _Exposure = 0.0
    previews: Path | None = None
    """A folder in which to leave what the viewport needs to show the bake."""


@dataclass(frozen=True)
class SliceOptions:
    materials: Annotated[tuple[str, ...] | None, Names("Only this material", flag="--material")] = (
        None
    )
    environment: Annotated[
        str | None, Text(_ENVIRONMENT, automatic="one light", metavar="IMAGE", is_path=True)
    ] = None
    size: Annotated[int, Count("The width of the slices and the sphere", most=2048)] = 256
    angle: Annotated[
        float,
        Number(
            "Degrees from the normal to the plot's eye, and from the eye to the sphere's light",
            least=0,
            most=89,
            metavar="DEGREES",
        ),
    ] = 45.0
    formulas: _Formulas = "spec"
    format: Annotated[str, Choice("The slices' file format", choices=_IMAGE_FORMATS)] = "exr"
    exposure: _Exposure = 0.0


@dataclass(frozen=True)
class TableOptions:
    kind: Annotated[
        str,
        Choice(
            "What the table holds",
            choices={
                "ggx": "The split-sum scale and bias of the specular lobe",
                "clearcoat": "The coat's reflectance, and how much it dims the base",
                "energy": "Directional and average albedo, for multiple scattering",
                "sheen": "The albedo of the sheen lobe",
            },
        ),
    ] = "ggx"
    size: Annotated[int, Count("The table's width and height", most=8192)] = 256
    layout: Annotated[
        str,
        Choice(
            "Whose axes to use",
            choices={
                "khronos": "For the glTF Sample Viewer",
                "three": "For three.js",
                "filament": "For Filament",
            },
        ),
    ] = "khronos"
    formulas: _Formulas = "spec"
    ior: Annotated[
        float,
        Number("The IOR that the coat follows, except under spec", label="IOR", least=1, most=1000),
    ] = 1.5


@dataclass(frozen=True)
class EnvironmentOptions:
    size: Annotated[int, Count("The width of a cube face", most=2048)] = 256
    levels: Annotated[
        int | None,
        Count(
            "How many steps from smooth to rough",
            label="Levels",
            automatic="down to faces of 16 texels, or 8 for three.js",
            most=12,
        ),
    ] = None
    layout: Annotated[
        str,
        Choice(
            "Whose conventions to use. A .env always has Babylon's",
            choices={
                "khronos": "For the glTF Sample Viewer, and your own shaders",
                "three": "For three.js",
            },
        ),
    ] = "khronos"


@dataclass(frozen=True)
class LookOptions:
    light_size: Annotated[
        int,
        Count("About the width of the light map", label="Light Map Size", least=32, most=4096),
    ] = 384
    samples: Annotated[
        int,
        Count("Paths for each texel of the light map. The panoramas get an eighth", most=16384),
    ] = 32
    panoramas: Annotated[
        int, Count("The most panoramas to take. Each is used only if it helps", most=32)
    ] = 4
