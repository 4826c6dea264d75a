"""The state into which the exporter puts the scene, given its settings."""

from collections.abc import Mapping
from typing import Any

from ..probe.scene.pose import Pose


def exported_pose(options: Mapping[str, Any], current_frame: int) -> Pose:
    return Pose(
        frame=current_frame if options.get("export_current_frame") else 0,
        modifiers=options.get("export_apply", False),
        rest=options.get("export_rest_position_armature", True),
        y_up=options.get("export_yup", True),
    )
