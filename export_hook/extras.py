"""Keeps the add-on's own bookkeeping out of a file that exports custom properties."""

from typing import Any

from ..repair.into_scene.migration import migrate


class PrivateProperties:
    def __init__(self) -> None:
        migrate()  # A repair may have been appended or linked since the file was opened.

    def gather_gltf_extensions_hook(self, gltf: Any, settings: dict[str, Any]) -> None:
        for item in (*gltf.scenes, *gltf.nodes, *gltf.meshes, *gltf.materials):
            if isinstance(item.extras, dict):
                kept = {k: v for k, v in item.extras.items() if not k.startswith("gltf_brdf")}
                item.extras = kept or None
