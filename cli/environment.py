"""gltf-brdf bake environment"""

import argparse
from pathlib import Path
from typing import Any

from ..api.environment import bake_environment
from ..bake.options import EnvironmentOptions
from ..progress import Progress
from .options import add_options, given
from .terminal import show_written


def add_parser(commands: Any) -> None:
    summary = "a prefiltered cube map, for three.js, Babylon.js or your own shaders"
    parser = commands.add_parser("environment", help=summary, description=summary)
    add = parser.add_argument
    add("source", type=Path, metavar="IMAGE", help="a .hdr or .exr, a .blend's world, or studio")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="a .ktx2, .exr, .env or .hdr",
    )
    add_options(parser, EnvironmentOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = given(args, EnvironmentOptions)
    show_written(bake_environment(args.source, args.output, progress=progress, **options))
    return 0
