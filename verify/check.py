"""Checks an exported file against the open .blend."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..brdf.formulas import FORMULAS
from ..errors import BrdfError
from ..gltf.document import Document, load
from ..probe.pose import Pose
from ..probe.shader import Shader
from ..probe.surface import Prober
from ..progress import Progress, silent
from .explain.findings import conclude
from .match.patches import Patch, find_patches, without_twins
from .measure import Tally, measure
from .options import VerifyOptions
from .result import MaterialResult

_VERDICTS = ("fail", "unchecked", "pass")


@dataclass(frozen=True)
class Checked:
    """A material's result, and the measurements behind it."""

    result: MaterialResult
    shader: Shader | None
    tally: Tally


@dataclass(frozen=True)
class Check:
    document: Document
    prober: Prober
    materials: list[Checked]
    """Worst first."""


def check_export(
    exported: Path,
    export_options: Mapping[str, Any],
    options: VerifyOptions,
    progress: Progress = silent,
    aliases: Mapping[str, str] | None = None,
) -> Check:
    """Leaves the open file rewired for probing, and so unfit to export or save.

    `aliases` gives the Blender names of materials that have other names in the file.
    """
    document, prober = load(exported), Prober(has_fresh_uvs=options.against is None)
    poses = poses_for(export_options)
    bpy.context.scene.frame_set(poses[0].frame)  # animated values are read from the nodes
    patches = find_patches(document, poses[0], prober, dict(aliases or {}))
    _require_names(options.materials, bpy.data.materials, "material")
    _require_names(options.objects, bpy.data.objects, "object")
    patches = without_twins([patch for patch in patches if _is_asked_for(patch, options)])
    tallies = measure(document, patches, poses, prober, FORMULAS[options.formulas], progress)

    checked = [
        Checked(conclude(key, tally, options), key if isinstance(key, Shader) else None, tally)
        for key, tally in tallies.items()
    ]
    checked = [
        c for c in checked if options.materials is None or c.result.name in options.materials
    ]
    checked.sort(key=lambda c: _rank(c.result))
    return Check(document, prober, checked)


def poses_for(export_options: Mapping[str, Any]) -> list[Pose]:
    frame = bpy.context.scene.frame_current
    return list(Pose.of_export(export_options, frame).and_alternatives(frame))


def _rank(result: MaterialResult) -> tuple[int, float, str]:
    return _VERDICTS.index(result.verdict), -round(result.export_loss or 0, 2), result.name


def _require_names(names: tuple[str, ...] | None, blocks: Any, kind: str) -> None:
    if names and (unknown := set(names) - {block.name_full for block in blocks}):
        raise BrdfError(f'the file has no {kind} named "{min(unknown)}"')


def _is_asked_for(patch: Patch, options: VerifyOptions) -> bool:
    materials, objects = options.materials, options.objects
    if materials is not None and not any(s.material.name_full in materials for s in patch.shaders):
        return False
    owner = patch.owner
    return objects is None or any(obj.name_full in objects for obj in owner.shown | owner.holders)
