"""gltf-brdf fix"""

import argparse
from pathlib import Path
from typing import Any

from ..api.fix import fix
from ..progress import Progress
from ..verify.result import Report
from .terminal import show
from .verify import add_check_options, check_options


def add_parser(commands: Any) -> None:
    summary = "repair the materials that fail, and check the result"
    parser = commands.add_parser("fix", help=summary, description=summary)
    add = parser.add_argument
    add("path", type=Path, metavar="FILE.blend", help="the scene, which is not changed")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .glb, .gltf or .blend")
    add(
        "--size",
        type=int,
        metavar="N",
        help="the width of baked textures (default: the smallest that meets the tolerance)",
    )
    add_check_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    result = fix(args.path, args.output, size=args.size, progress=progress, **check_options(args))
    from ..report.text import render_fix

    show(render_fix(result))
    show(f"Wrote {args.output}")
    return Report("", args.formulas, args.tolerance, (result.check,)).exit_status
