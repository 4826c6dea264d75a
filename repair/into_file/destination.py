"""Where the repaired export of the open file goes."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...blendfile import source_files
from ...exporter.settings import texture_folder
from ...gltf.document import Document
from ...outputs import require_separate
from ..edits import Plan
from .deliver import write


def writer_for(
    output: Path, export_options: Mapping[str, Any], reports: Collection[Path] = ()
) -> Callable[[Document, Plan], list[Path]]:
    """Call it on the open file before the long work: it refuses outputs that are also inputs."""
    sources = source_files()
    require_separate([output, *reports], sources)
    folder = texture_folder(export_options)
    return partial(write, path=output, image_folder=folder, protected=[*sources, *reports])
