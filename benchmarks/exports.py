"""Repairs every test scene, and sees what else changed: python benchmarks/exports.py VIEWER

VIEWER is a folder in which npm has installed gltf-validator. Further .blend files, or folders of
them, may follow. Each fixed export must differ from the stock one in materials, UVs, colours and
tangents alone, and the Khronos validator must find no kind of error that the stock one lacks.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import bpy
from harness import print_table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import reports
from cases import CASES, material_of
from export_diff import differences
from scenes import SCENES, procedural, save

from gltf_brdf.blendfile import open_blend
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.repair.stock import export_open_file
from gltf_brdf.verify.options import VerifyOptions

VALIDATE = """
const { validateBytes } = require("gltf-validator");
const errors = async (file) => {
  const { issues } = await validateBytes(new Uint8Array(require("fs").readFileSync(file)));
  return issues.messages.filter((message) => message.severity == 0).map(({ code }) => code);
};
Promise.all(process.argv.slice(1).map(errors)).then((all) => console.log(JSON.stringify(all)));
"""


def scenes(folder, others):
    """Each scene's name, file and export options."""
    builders = {name: lambda b=build: b(material_of(procedural)) for name, build in SCENES.items()}
    builders |= {name: lambda case=case: case.build() and None for name, case in CASES.items()}
    for name, build in builders.items():
        bpy.ops.wm.read_factory_settings(use_empty=True)
        options = build() or {}
        yield name, save(folder / f"{name}.blend"), options
    for name in reports.REPORTS:
        yield name, reports.build(name, folder), {}
    for other in others:
        for path in sorted(other.rglob("*.blend")) if other.is_dir() else [other]:
            yield path.name, path, {}


def complaints(path, export_options, folder, viewer):
    options, fixed = VerifyOptions(export_options=export_options), folder / "fixed.glb"
    open_blend(path)
    stock = export_open_file(options, folder).document
    fix_blend(path, fixed, options, FixOptions(max_size=64))
    command = ["node", "-e", VALIDATE, stock.path, fixed]
    before, after = json.loads(subprocess.check_output(command, cwd=viewer))
    return [*differences(stock, load(fixed)), *sorted(set(after) - set(before))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("viewer", type=Path)
    parser.add_argument("blends", type=Path, nargs="*")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    rows, count, failed = [], 0, False
    with tempfile.TemporaryDirectory() as name:
        for scene, path, options in scenes(Path(name), arguments.blends):
            count += 1
            try:
                found = complaints(path.absolute(), options, Path(name), arguments.viewer)
                failed |= bool(found)
            except BrdfError as error:
                found = [f"not exported: {error}"]
            print(f"{scene}: {', '.join(found) or 'sound'}", file=sys.stderr)
            rows += [[scene, ", ".join(found)]] if found else []
    print_table(["Scene", "Beyond the repair"], rows)
    print(f"{count - len(rows)} of {count} scenes differ in the repair alone.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
