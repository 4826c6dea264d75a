"""gltf-brdf bake lut"""

import argparse
from pathlib import Path
from typing import Any

from ..api.lut import bake_lut
from ..bake.options import TableOptions
from ..progress import Progress
from .options import add_options, given
from .terminal import show_written


def add_parser(commands: Any) -> None:
    summary = "a lookup table over N.V and roughness, for image-based lighting"
    parser = commands.add_parser("lut", help=summary, description=summary)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .exr, .png or .ktx2")
    add_options(parser, TableOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = given(args, TableOptions)
    show_written(bake_lut(args.output, progress=progress, **options))
    return 0
