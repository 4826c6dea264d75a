"""Imports run one way, and the lowest layers need no Blender."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import gltf_brdf

ROOT = Path(gltf_brdf.__file__).parent

# A module may import from its own line and from those below it.
LAYERS = (
    {"__init__", "__main__", "addon"},
    {"cli", "operators", "ui", "export_hook"},
    {"session"},
    {"api", "demo"},
    {"worker"},
    {"report"},
    {"repair"},
    {"verify"},
    {"bake"},
    {"exporter"},
    {"probe"},
    {"nodes", "blendfile"},
    {"engines"},
    {"imaging"},
    {"gltf"},
    {"brdf"},
    {"batching", "errors", "outputs", "progress"},
)
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
SOURCES = [
    path.relative_to(ROOT)
    for path in (*ROOT.glob("*.py"), *ROOT.glob("*/*.py"))
    if path.parent == ROOT or (path.parent / "__init__.py").exists()
]


def imported_parts(source):
    for node in ast.walk(ast.parse((ROOT / source).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == len(source.parts):
            yield from [node.module.split(".")[0]] if node.module else (a.name for a in node.names)


def test_imports_run_one_way():
    upward = {
        f"{source} imports {part}"
        for source in SOURCES
        for part in imported_parts(source)
        if DEPTH[part] < DEPTH[Path(source.parts[0]).stem]
    }
    assert len(SOURCES) > 100
    assert not upward


@pytest.mark.parametrize("package", ["brdf", "gltf"])
def test_the_formulas_and_the_reader_never_import_bpy(package):
    modules = [f"gltf_brdf.{package}.{s.stem}" for s in SOURCES if s.parts[0] == package]
    code = f"import sys; sys.modules['bpy'] = None; import {', '.join(modules)}"
    subprocess.run([sys.executable, "-c", code], check=True)
