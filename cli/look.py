"""gltf-brdf bake look"""

import argparse
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..api.look import bake_look, open_look
from ..bake.options import LookOptions
from ..engines import DEFAULT_TARGET
from ..progress import Progress
from ..repair.options import FixOptions
from .options import add_options, given
from .terminal import show
from .verify import add_check_options, check_options

_FEW = 8


def add_parser(commands: Any) -> None:
    summary = "the repaired model with the scene's light and view transform, and a page for it"
    parser = commands.add_parser("look", help=summary, description=summary)
    add = parser.add_argument
    add("path", type=Path, metavar="FILE.blend", help="the scene, which is not changed")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write")
    add_open(parser, lambda args: args.output)
    add_options(parser, LookOptions)
    add_options(parser, FixOptions)
    add_check_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    options = check_options(args) | given(args, FixOptions) | given(args, LookOptions)
    look = bake_look(args.path, args.output, progress=progress, **options)
    from ..report.text import render_fix

    show(render_fix(look.fixed, options.get("target") or DEFAULT_TARGET))
    show("")
    for role, names in vars(look.staging).items():
        if names:
            more = f" and {len(names) - _FEW} more" * (len(names) > _FEW)
            show(f"{role.title()}: {', '.join(names[:_FEW])}{more}")
    size = sum(file.stat().st_size for file in look.files)
    show(f"Wrote {args.output / 'index.html'} and {len(look.files) - 1} more, {size / 1e6:.1f} MB")
    return look.fixed.check.exit_status


def add_open(parser: argparse.ArgumentParser, folder: Callable[[argparse.Namespace], Path]) -> None:
    def serve(args: argparse.Namespace) -> None:
        with closing(open_look(folder(args))) as server, suppress(KeyboardInterrupt):
            show(f"Serving {server.url} until Ctrl+C")
            server.wait()

    what = "then serve the look to this computer, and open it in the browser"
    parser.add_argument("--open", dest="afterwards", action="store_const", const=serve, help=what)
