"""gltf-brdf bake lut"""

import argparse
from pathlib import Path
from typing import Any

from ..api.lut import DEFAULT_SIZE, KINDS, LAYOUTS, bake_lut
from ..brdf.formulas import FORMULAS
from ..progress import Progress
from .terminal import run_bake


def add_parser(commands: Any) -> None:
    summary = "a lookup table over N.V and roughness, for image-based lighting"
    parser = commands.add_parser("lut", help=summary, description=summary)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .exr, .png or .ktx2")
    add("--kind", choices=KINDS, default="ggx", help="default: ggx, the split-sum scale and bias")
    add("--size", type=int, default=DEFAULT_SIZE, metavar="N", help="default: %(default)s")
    add("--layout", choices=LAYOUTS, default="khronos", help="whose axes (default: khronos)")
    add("--formulas", choices=FORMULAS, default="spec", help="for the clearcoat (default: spec)")
    add(
        "--ior",
        type=float,
        default=1.5,
        metavar="X",
        help="the material's IOR, which the coat follows except under spec (default: 1.5)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = {name: getattr(args, name) for name in ("kind", "size", "layout", "formulas", "ior")}
    return run_bake(lambda: bake_lut(args.output, progress=progress, **options))
