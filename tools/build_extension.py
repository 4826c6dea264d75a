"""Builds the extension's zips in dist/, and validates them.

    python tools/build_extension.py [-o FOLDER] [--platform NAME]... [--blender PATH]

gltf_brdf-VERSION.zip works everywhere. gltf_brdf-VERSION-PLATFORM.zip adds the native decoders of
Draco, meshopt and KTX2. It needs pip, to fetch the wheels that pyproject.toml pins. Blender's own
validator comes from the bpy module or from the given Blender; with neither, the zips are built and
said to be unvalidated.
"""

import argparse
import base64
import hashlib
import importlib.util
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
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


def pure_wheels(folder: Path) -> list[Path]:
    python = BUNDLED["pythons"][0]
    native = download(folder / "native", BUNDLED["optionally-native"], "win_amd64", python)
    pure = download(folder / ANY, BUNDLED["pure"], ANY, python)
    return [*pure, *(without_native_code(wheel, folder) for wheel in native)]


def without_native_code(wheel: Path, folder: Path) -> Path:
    """The wheel that its package would build where there is no compiler."""
    name, version, *_ = wheel.name.split("-")
    with zipfile.ZipFile(wheel) as archive:
        files = {n: archive.read(n) for n in archive.namelist() if not n.endswith((".pyd", "/"))}
    record = next(n for n in files if n.endswith(".dist-info/RECORD"))
    del files[record]
    description = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[record.replace("/RECORD", "/WHEEL")] = description
    rows = [f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()

    output = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return output


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def decoder_wheels(folder: Path, platform: str) -> list[Path]:
    """For every Python. Blender installs only those for its own."""
    pins = [r.partition(";")[0] for r in PROJECT["project"]["dependencies"]]
    decoders = [pin for pin in pins if pin.startswith(tuple(BUNDLED["decoders"]))]
    tag = PLATFORMS[platform]
    return sorted({w for py in BUNDLED["pythons"] for w in download(folder, decoders, tag, py)})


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
        pure = pure_wheels(Path(scratch))
        for platform in platforms:
            native = [] if platform == ANY else decoder_wheels(Path(scratch, platform), platform)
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
