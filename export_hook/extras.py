"""Keeps the add-on's own bookkeeping out of a file that exports custom properties."""

from typing import Any


class PrivateProperties:
    def gather_gltf_extensions_hook(self, gltf: Any, settings: dict[str, Any]) -> None:
        for item in (*gltf.scenes, *gltf.nodes, *gltf.meshes, *gltf.materials):
            if isinstance(item.extras, dict):
                kept = {k: v for k, v in item.extras.items() if not k.startswith("gltf_brdf")}
                item.extras = kept or None
