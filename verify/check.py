"""Checks an exported file against the open .blend."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from ..engines import engine_of, formulas_for
from ..errors import BrdfError
from ..gltf.document import Document
from ..probe.pose import Pose
from ..probe.shader import ShaderGraph
from ..progress import Progress, silent
from .explain.findings import conclude
from .match.surfaces import Surface, find_surfaces, without_twins
from .measure import Measurement, measure
from .options import VerifyOptions
from .result import MaterialResult

if TYPE_CHECKING:
    from ..probe.prober import Prober

_VERDICTS = ("fail", "unchecked", "pass")


@dataclass(frozen=True)
class CheckedMaterial:
    """A material's result, and the measurements behind it."""

    result: MaterialResult
    shader: ShaderGraph | None
    measurement: Measurement


@dataclass(frozen=True)
class CheckedFile:
    document: Document
    prober: "Prober"
    materials: list[CheckedMaterial]
    """Worst first."""


def check_export(
    document: Document,
    prober: "Prober",
    export_options: Mapping[str, Any],
    options: VerifyOptions,
    progress: Progress = silent,
    aliases: Mapping[str, str] | None = None,
    is_fresh: bool = False,
) -> CheckedFile:
    """One prober can check any number of files against its scene.

    `aliases` gives the Blender names of materials that have other names in the file. `is_fresh`
    says that the stock exporter has just written it from this scene, and so copied its images.
    """
    inventory = prober.inventory
    _require_names(options.materials, inventory.materials, "material")
    _require_names(options.objects, inventory.objects, "object")
    poses = poses_for(export_options, inventory.frame)
    prober.go_to_frame(poses[0].frame)
    surfaces = find_surfaces(document, poses[0], inventory, prober.shader, dict(aliases or {}))
    surfaces = without_twins([s for s in surfaces if _is_asked_for(s, options)], inventory)
    load = cache(engine_of(options.target).read)
    surfaces = [replace(surface, material=load(surface.material)) for surface in surfaces]
    formulas = formulas_for(options.target, options.formulas)
    measurements = measure(
        document, surfaces, poses, prober, formulas, progress, options.detail, is_fresh
    )

    checked = [
        CheckedMaterial(
            conclude(key, measurement, options),
            key if isinstance(key, ShaderGraph) else None,
            measurement,
        )
        for key, measurement in measurements.items()
    ]
    checked = [
        c for c in checked if options.materials is None or c.result.name in options.materials
    ]
    checked.sort(key=lambda c: _rank(c.result))
    return CheckedFile(document, prober, checked)


def poses_for(export_options: Mapping[str, Any], frame: int) -> list[Pose]:
    return list(Pose.of_export(export_options, frame).and_alternatives(frame))


def _rank(result: MaterialResult) -> tuple[int, float, str]:
    return _VERDICTS.index(result.verdict), -round(result.export_loss or 0, 2), result.name


def _require_names(names: tuple[str, ...] | None, known: Collection[str], kind: str) -> None:
    if names and (unknown := set(names) - set(known)):
        raise BrdfError(f'the file has no {kind} named "{min(unknown)}"')


def _is_asked_for(surface: Surface, options: VerifyOptions) -> bool:
    materials, objects = options.materials, options.objects
    if materials is not None and not any(
        s.material.name_full in materials for s in surface.shaders
    ):
        return False
    owner = surface.owner
    return objects is None or not (owner.shown | owner.holders).isdisjoint(objects)
