"""gltf-brdf bake environment"""

import argparse
from pathlib import Path
from typing import Any

from ..api.environment import DEFAULT_SIZE, bake_environment
from ..progress import Progress
from .terminal import run_bake


def add_parser(commands: Any) -> None:
    summary = "a GGX-prefiltered cube map and its Lambertian companion"
    parser = commands.add_parser("environment", help=summary, description=summary)
    add = parser.add_argument
    add("source", type=Path, metavar="IMAGE", help="a .hdr or .exr panorama, or a .blend's world")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .ktx2 or .exr")
    add(
        "--size",
        type=int,
        default=DEFAULT_SIZE,
        metavar="N",
        help="the width of a face (default: %(default)s)",
    )
    add(
        "--levels",
        type=int,
        metavar="N",
        help="how many steps from roughness 0 to 1 (default: down to faces of 16 texels)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = {"size": args.size, "levels": args.levels}
    return run_bake(
        lambda: bake_environment(args.source, args.output, progress=progress, **options)
    )
