"""gltf-brdf bake slice"""

import argparse
from pathlib import Path
from typing import Any

from ..api.slice import PARAMETERS, bake_slice
from ..bake.options import SliceOptions
from ..gltf.properties import PROPERTIES
from ..progress import Progress
from .options import add_options, given, numbers
from .terminal import show_written


def add_parser(commands: Any) -> None:
    summary = "half-angle slices, a matcap and a polar plot of a BRDF"
    parser = commands.add_parser("slice", help=summary, description=summary)
    add = parser.add_argument
    add("source", nargs="?", type=Path, metavar="FILE", help="a .blend, .glb or .gltf")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write")
    add_options(parser, SliceOptions)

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


def run(args: argparse.Namespace, progress: Progress) -> int:
    typed = {name: value for name in PARAMETERS if (value := getattr(args, name))}
    options: dict[str, Any] = given(args, SliceOptions) | {
        "source": args.source,
        "parameters": typed,
    }
    show_written(bake_slice(args.output, progress=progress, **options))
    return 0
