"""gltf-brdf bake surface"""

import argparse
from pathlib import Path
from typing import Any

from ..api.surface import DEFAULT_MAPS, DEFAULT_MARGIN, DEFAULT_SIZE, FORMATS, bake_surface
from ..bake.surface.options import LAYOUTS, MAPS, MODES
from ..brdf.formulas import FORMULAS
from ..progress import Progress
from .slice import numbers
from .terminal import run_bake

_OPTIONS = (
    "light",
    "view",
    "mode",
    "maps",
    "objects",
    "size",
    "margin",
    "uv",
    "layout",
    "formulas",
    "format",
)


def add_parser(commands: Any) -> None:
    summary = "the specular and clearcoat BRDFs, in each object's UV layout"
    parser = commands.add_parser("surface", help=summary, description=summary)
    add = parser.add_argument
    add("source", type=Path, metavar="FILE", help="a .blend, .glb or .gltf")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write")
    add("--light", type=numbers, metavar="X,Y,Z", help="towards the light, in Blender's world axes")
    add("--view", type=numbers, metavar="X,Y,Z", help="towards the eye")
    add(
        "--mode",
        choices=MODES,
        help="default: directions with --light, else reflectance; scene uses its lights and camera",
    )
    add(
        "--maps",
        type=lambda text: list(MAPS) if text == "all" else text.split(","),
        default=DEFAULT_MAPS,
        metavar="A,B",
        help=f"all, or any of {', '.join(MAPS)} (default: {','.join(DEFAULT_MAPS)})",
    )
    add("--object", dest="objects", action="append", metavar="NAME", help="only this; repeatable")
    add("--size", type=int, default=DEFAULT_SIZE, metavar="N", help="default: %(default)s")
    add(
        "--margin",
        type=int,
        default=DEFAULT_MARGIN,
        metavar="N",
        help="default: %(default)s texels",
    )
    add("--uv", metavar="NAME", help="the UV map's name or number (default: the active or first)")
    add(
        "--layout",
        choices=LAYOUTS,
        default="auto",
        help="default: auto, which makes a fresh layout where UVs are missing or overlap",
    )
    add("--formulas", choices=FORMULAS, default="spec", help="default: spec")
    add("--format", choices=FORMATS, default="exr", help="default: exr")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = {name: getattr(args, name) for name in _OPTIONS}
    return run_bake(lambda: bake_surface(args.source, args.output, progress=progress, **options))
