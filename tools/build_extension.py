"""Builds the extension's zips in dist/, and validates them.

    python tools/build_extension.py [-o FOLDER] [--platform NAME]... [--blender PATH]

gltf_brdf-VERSION.zip works everywhere. gltf_brdf-VERSION-PLATFORM.zip adds the native decoders of
Draco, meshopt and KTX2. It needs pip, to fetch the wheels that pyproject.toml pins. Blender's own
validator comes from the bpy module or from the given Blender; with neither, the zips are built and
said to be unvalidated.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
BUNDLED = PROJECT["tool"]["extension"]
MANIFEST = "blender_manifest.toml"

ANY = "any"
PLATFORMS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "macos-x64": "macosx_11_0_x86_64",
    "windows-x64": "win_amd64",
}
"""Blender's name for each platform that has wheels of the decoders, and pip's."""

TAGS = PLATFORMS | {"linux-arm64": "manylinux_2_28_aarch64", "windows-arm64": "win_arm64"}
"""The same for every platform that Blender runs on."""


def source_files() -> Iterator[Path]:
    """What the wheel holds."""
    yield ROOT / "LICENSE"
    yield from (path for path in package_files(ROOT) if path != ROOT / "setup.py")


def package_files(folder: Path) -> Iterator[Path]:
    for pattern in ("*.py", *PROJECT["tool"]["setuptools"]["package-data"]["*"]):
        yield from sorted(folder.glob(pattern))
    for marker in sorted(folder.glob("*/__init__.py")):
        yield from package_files(marker.parent)


def download(folder: Path, requirements: Iterable[str], platform: str, python: str) -> list[Path]:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += ["--no-deps", "--only-binary=:all:", f"--platform={platform}"]
    command += [f"--python-version={python}", "--dest", str(folder)]
    subprocess.run([*command, *requirements], check=True)
    return sorted(folder.glob("*.whl"))


def native_wheels(folder: Path, platform: str) -> list[Path]:
    """As they were published, for every Python. Blender installs only those that fit it."""
    pins, tags = BUNDLED["native"], TAGS.values()
    if platform != ANY:
        needs = (r.partition(";")[0] for r in PROJECT["project"]["dependencies"])
        pins = pins + [pin for pin in needs if pin.startswith(tuple(BUNDLED["decoders"]))]
        tags = [TAGS[platform]]

    def fetch(pair: tuple[str, str]) -> list[Path]:
        return download(folder.joinpath(*pair), pins, *pair)

    with ThreadPoolExecutor() as pool:
        found = pool.map(fetch, product(tags, BUNDLED["pythons"]))
        return [*{wheel.name: wheel for wheels in found for wheel in wheels}.values()]


def write_zip(path: Path, wheels: list[Path], platform: str) -> None:
    additions = {"wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
    if platform != ANY:
        additions["platforms"] = [platform]
    head = "".join(f"{key} = {json.dumps(value, indent=2)}\n" for key, value in additions.items())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, head + (ROOT / MANIFEST).read_text(encoding="utf-8"))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
        for file in source_files():
            archive.write(file, file.relative_to(ROOT).as_posix())


def build(folder: Path, platforms: Iterable[str]) -> Iterator[Path]:
    stem = "{id}-{version}".format(**tomllib.loads((ROOT / MANIFEST).read_text(encoding="utf-8")))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        pure = download(Path(scratch, "pure"), BUNDLED["pure"], ANY, BUNDLED["pythons"][0])
        for platform in platforms:
            native = native_wheels(Path(scratch, platform), platform)
            name = f"{stem}.zip" if platform == ANY else f"{stem}-{platform}.zip"
            write_zip(Path(scratch, name), pure + native, platform)
            yield Path(scratch, name).replace(folder / name)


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
    platforms = [ANY, *PLATFORMS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    parser.add_argument("--platform", action="append", choices=platforms, help="build only this")
    parser.add_argument("--blender", metavar="PATH", help="validate with this Blender")
    args = parser.parse_args()
    command = validator(args.blender)
    try:
        for output in build(args.output, args.platform or platforms):
            if command:
                subprocess.run([*command, str(output)], check=True)
            print(f"Wrote {output}" + ("" if command else " (not validated: give --blender)"))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
