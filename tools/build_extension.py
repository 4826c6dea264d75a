"""Builds dist/gltf_brdf-VERSION.zip, the extension for every platform, and validates it.

    python tools/build_extension.py [-o FOLDER] [--blender PATH]

It needs pip, to fetch pygltflib's wheels. Blender's own validator comes from the bpy module or
from the given Blender; with neither, the zip is built and said to be unvalidated.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
MANIFEST = "blender_manifest.toml"


def source_files() -> Iterator[Path]:
    """What the wheel holds, by the same lists in pyproject.toml."""
    setuptools = PROJECT["tool"]["setuptools"]
    yield ROOT / "LICENSE"
    for package in setuptools["packages"]:
        folder = ROOT.joinpath(*package.split(".")[1:])
        for pattern in ("*.py", *setuptools["package-data"].get(package, ())):
            yield from sorted(folder.glob(pattern))


def fetch_wheels(folder: Path) -> list[Path]:
    """pygltflib and what it needs, in pure Python. Blender ships the other dependencies."""
    (requirement,) = (r for r in PROJECT["project"]["dependencies"] if r.startswith("pygltflib"))
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", "--platform=any", "--python-version=3.11"]
    subprocess.run([*command, "--dest", str(folder), requirement], check=True)
    return sorted(folder.glob("*.whl"))


def build(folder: Path) -> Path:
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    output = folder / "{id}-{version}.zip".format(**tomllib.loads(manifest))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        wheels = fetch_wheels(Path(scratch))
        listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=2)
        partial = Path(scratch, output.name)
        with zipfile.ZipFile(
            partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as archive:
            archive.writestr(MANIFEST, f"wheels = {listed}\n{manifest}")
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}")
            for file in source_files():
                archive.write(file, file.relative_to(ROOT).as_posix())
        partial.replace(output)
    return output


def validator(blender: str | None) -> list[str] | None:
    if blender:
        return [blender, "--command", "extension", "validate"]
    if spec := importlib.util.find_spec("bpy"):
        script = next(
            Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py")
        )
        return [sys.executable, str(script), "validate"]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    parser.add_argument("--blender", metavar="PATH", help="validate with this Blender")
    args = parser.parse_args()
    try:
        output = build(args.output)
        if command := validator(args.blender):
            subprocess.run([*command, str(output)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {output}" + ("" if command else " (not validated: give --blender)"))


if __name__ == "__main__":
    main()
