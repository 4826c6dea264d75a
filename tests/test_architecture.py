"""Imports run one way, and the lowest layers need no Blender."""

import ast
import subprocess
import sys
from pathlib import Path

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
    {"nodes", "blendfile", "contents"},
    {"engines"},
    {"imaging"},
    {"gltf"},
    {"brdf"},
    {"batching", "errors", "options", "outputs", "progress"},
)
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
WITHOUT_BPY = (
    "brdf/",
    "gltf/",
    "engines/",
    "verify/files/",
    "verify/match/",
    "report/",
    "api/",
    "cli/",
    "verify/compare/",
    "verify/explain/",
    "verify/check",
    "imaging/",
    "repair/plan/",
    "repair/textures/",
    "repair/repairing",
)


def packages_under(folder):
    yield folder.relative_to(ROOT)
    for marker in sorted(folder.glob("*/__init__.py")):
        yield from packages_under(marker.parent)


PACKAGES = list(packages_under(ROOT))
SOURCES = [path.relative_to(ROOT) for folder in PACKAGES for path in (ROOT / folder).glob("*.py")]
SOURCES = [source for source in SOURCES if source != Path("setup.py")]


def dotted(path):
    return ".".join(("gltf_brdf", *path.parts)).removesuffix(".py").removesuffix(".__init__")


def imported_parts(source):
    """Imports inside functions count too, and that is how a job reaches its work."""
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
    assert any(len(source.parts) > 2 for source in SOURCES)
    assert not upward


def test_the_parts_that_work_on_plain_data_import_without_bpy():
    modules = [dotted(source) for source in SOURCES if source.as_posix().startswith(WITHOUT_BPY)]
    code = f"import sys; sys.modules['bpy'] = None; import {', '.join(modules)}"
    subprocess.run([sys.executable, "-c", code], check=True)
