"""Uses the installed extension in a real window, by clicks, and saves a screenshot of each step.

    python tools/click_through.py dist/gltf_brdf-VERSION.zip FOLDER
        [--only STEP...] [--blender COMMAND...]

COMMAND starts any Blender that has a screen of 1600 × 1000 or more, such as `xvfb-run blender`.
It runs in FOLDER, with a clean profile there. The exit status is 0 if every step did its job.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

IN_BLENDER = ("click_steps.py", "click_sidebar.py", "click_driver.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("zip", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="STEP", help="of click_steps.py")
    parser.add_argument("--blender", nargs=argparse.REMAINDER, default=["blender"])
    args = parser.parse_args()

    folder = args.folder.absolute()
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"error: {folder} is not empty")
    folder.mkdir(parents=True, exist_ok=True)
    # Everything is copied, so that a Blender in a sandbox needs to see only this folder.
    for file in (args.zip, *(Path(__file__).with_name(name) for name in IN_BLENDER)):
        shutil.copy(file, folder)

    def blender(*arguments: str) -> None:
        environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "profile")}
        if subprocess.run([*args.blender, *arguments], cwd=folder, env=environment).returncode:
            sys.exit(f"error: failed: blender {' '.join(arguments)}")

    blender("-c", "extension", "install-file", "-r", "user_default", "-e", args.zip.name)
    blender("-c", "gltf_brdf", "demo", "-o", "demo")
    window = ("--enable-event-simulate", "--window-geometry", "0", "0", "1600", "1000")
    blender(*window, "demo/demo.blend", "--python", IN_BLENDER[0], "--", *args.only)
    print(f"Every step passed. The screenshots are in {folder}")


if __name__ == "__main__":
    main()
