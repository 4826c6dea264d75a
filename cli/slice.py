"""gltf-brdf bake slice"""

import argparse
from pathlib import Path
from typing import Any

from ..api.slice import DEFAULT_ANGLE, DEFAULT_SIZE, FORMATS, PARAMETERS, bake_slice
from ..brdf.formulas import FORMULAS
from ..gltf.properties import PROPERTIES
from ..progress import Progress
from .terminal import run_bake


def add_parser(commands: Any) -> None:
    summary = "half-angle slices, a lit sphere and a polar plot of a BRDF"
    parser = commands.add_parser("slice", help=summary, description=summary)
    add = parser.add_argument
    add("source", nargs="?", type=Path, metavar="FILE", help="a .blend, .glb or .gltf")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write")
    add("--material", action="append", metavar="NAME", help="only this material; can be repeated")
    add("--size", type=int, default=DEFAULT_SIZE, metavar="N", help="default: %(default)s")
    add(
        "--angle",
        type=float,
        default=DEFAULT_ANGLE,
        metavar="DEGREES",
        help="of the plot's eye and of the sphere's light (default: %(default)g)",
    )
    add("--formulas", choices=FORMULAS, default="spec", help="default: spec")
    add("--format", choices=FORMATS, default="exr", help="default: exr")

    typed = parser.add_argument_group("glTF parameters, in place of a file")
    for name in PARAMETERS:
        row = PROPERTIES[name]
        default = row.default if isinstance(row.default, tuple) else (row.default,)
        typed.add_argument(
            f"--{name.replace('_', '-')}",
            type=numbers,
            metavar="R,G,B" if row.is_color else "X",
            help="default: " + ",".join(f"{number:g}" for number in default),
        )
    parser.set_defaults(run=run)


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = {name: getattr(args, name) for name in ("size", "angle", "formulas", "format")}
    typed = {name: value for name in PARAMETERS if (value := getattr(args, name))}
    options |= {"source": args.source, "materials": args.material, "parameters": typed}
    return run_bake(lambda: bake_slice(args.output, progress=progress, **options))
