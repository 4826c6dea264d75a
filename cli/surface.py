"""gltf-brdf bake surface"""

import argparse
from pathlib import Path
from typing import Any

from ..api.surface import bake_surface
from ..bake.options import SurfaceOptions
from ..progress import Progress
from .options import add_options, given
from .terminal import show_written


def add_parser(commands: Any) -> None:
    summary = "light, the BRDF or the material's own values, in each object's UV layout"
    parser = commands.add_parser("surface", help=summary, description=summary)
    add = parser.add_argument
    add("source", type=Path, metavar="FILE", help="a .blend, .glb or .gltf")
    what = "a folder for the maps, or a .glb that shows the light unlit"
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=what)
    add_options(parser, SurfaceOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = given(args, SurfaceOptions)
    show_written(bake_surface(args.source, args.output, progress=progress, **options))
    return 0
