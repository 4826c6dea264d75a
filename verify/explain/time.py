"""Says why a material's animation is not in the file, or is not played."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...engines.engine import Engine
from ...gltf.channels import Channel, channels_of
from ..result import Finding
from .codes import finding, settled
from .findings import CheckedMaterial

_POINTER_MODES = ("SCENE", "NLA_TRACKS")
"""In its other animation modes, the exporter writes no channels for materials."""


def with_time_explained(
    checked: CheckedMaterial, export_options: Mapping[str, Any], engine: Engine
) -> CheckedMaterial:
    """For a material that was measured over time."""
    result, parts = checked.result, checked.measurement.measured
    worn = {(part.surface.material.document, part.surface.material.index) for part in parts}
    channels = [c for file, i in worn if i is not None for c in channels_of(file).get(i, ())]
    reason = _reason(channels, export_options, engine)

    def explained(found: Finding) -> Finding:
        if found.code != "ANIMATED":
            return found
        return finding(
            "ANIMATED",
            found.severity,
            f"{found.message} {reason}",
            found.input,
            loss=found.loss,
            area=found.area,
            fixable=found.fixable and engine.plays_pointers and not _is_off(export_options),
        )

    findings = (replace(explained(f), node_path=f.node_path) for f in result.findings)
    return replace(checked, result=replace(result, findings=settled(findings, ())))


def _is_off(export_options: Mapping[str, Any]) -> bool:
    return not export_options.get("export_animations", True)


def _reason(channels: list[Channel], export_options: Mapping[str, Any], engine: Engine) -> str:
    if not engine.plays_pointers:
        return f"{engine.title} does not play KHR_animation_pointer by itself."
    if departure := next(filter(None, map(engine.misplaying, channels)), None):
        return f"The file's channels do not follow that, or {engine.tells(departure)}."
    if channels:
        return "The file's channels do not follow that."
    if _is_off(export_options):
        return "Animation is off in the export settings."
    if not export_options.get("export_pointer_animation"):
        return "Animation Pointer is off in the export settings."
    if export_options.get("export_animation_mode") not in _POINTER_MODES:
        return "The exporter animates materials only in the modes Scene and NLA Tracks."
    return "The exporter wrote no channel for it: it reads only keys on the inputs that it exports."
