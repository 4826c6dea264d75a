"""gltf-brdf fix"""

import argparse
from pathlib import Path
from typing import Any

from ..api.fix import fix
from ..engines import DEFAULT_TARGET
from ..progress import Progress
from ..repair.options import FixOptions
from .options import add_options, given
from .terminal import show
from .verify import add_check_options, check_options


def add_parser(commands: Any) -> None:
    summary = "repair the materials that fail, and check the result"
    parser = commands.add_parser("fix", help=summary, description=summary)
    add = parser.add_argument
    add("path", type=Path, metavar="FILE.blend", help="the scene, which is not changed")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .glb, .gltf or .blend")
    add_options(parser, FixOptions)
    add_check_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = check_options(args) | given(args, FixOptions)
    result = fix(args.path, args.output, progress=progress, **options)
    from ..report.text import render_fix

    show(render_fix(result, options.get("target") or DEFAULT_TARGET))
    show(f"Wrote {args.output}")
    return result.check.exit_status
