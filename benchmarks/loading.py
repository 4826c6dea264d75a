"""Runs the snippets of docs/using-bakes.md in three.js and Babylon.js, and measures the pictures.

    python benchmarks/loading.py VIEWER_FOLDER [--only WORDS] [--keep FOLDER]

VIEWER_FOLDER is one in which npm has installed three, @babylonjs/core, @babylonjs/loaders, esbuild
and playwright-core. Chromium is $CHROMIUM, or else is looked up on PATH. Each picture of a ball is
compared with a sum over every pixel of the sky, and each table with three.js's own.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import print_table

from gltf_brdf import api

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from bake_reference import convolve, lit_layers, panorama_directions, relative_error, save_image
from gltf_files import File, material, sphere

SIZE = 64
RED, COAT = (0.6, 0.15, 0.1), {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.2}
BALLS = {
    "matte": material(roughness=1, specular={"specularFactor": 0}),
    "mirror": material(metallic=1, roughness=0),
    "satin": material(metallic=1, roughness=0.3),
}

THREE = """
import * as Three from "three";
import { GLTFLoader as Models } from "three/addons/loaders/GLTFLoader.js";
import { getDFGLUT } from "three/src/renderers/shaders/DFGLUTData.js";
const renderer = new Three.WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(SIZE, SIZE);
document.body.append(renderer.domElement);
const scene = new Three.Scene(), camera = new Three.OrthographicCamera(-1, 1, 1, -1, 990, 1010);
camera.position.z = 1000;
const mesh = MODEL && (await new Models().loadAsync(MODEL)).scene.children[0];
if (mesh) scene.add(mesh);
const square = new Three.PlaneGeometry(2, 2);
const show = (map) => scene.add(new Three.Mesh(square, new Three.MeshBasicMaterial({ map })));
SNIPPET
renderer.render(scene, camera);
"""
BABYLON = """
import { AppendSceneAsync as append, Engine, FreeCamera, Scene, Vector3 } from "@babylonjs/core";
import "@babylonjs/loaders/glTF/2.0/index.js";
const canvas = document.body.appendChild(document.createElement("canvas"));
canvas.width = canvas.height = SIZE;
const scene = new Scene(new Engine(canvas, false, { preserveDrawingBuffer: true }));
scene.useRightHandedSystem = RIGHT_HANDED;
const camera = new FreeCamera("eye", new Vector3(0, 0, 1000), scene);
camera.setTarget(Vector3.Zero());
Object.assign(camera, { fov: 0.002, minZ: 990, maxZ: 1010 });
if (MODEL) await append(MODEL, scene);
SNIPPET
await scene.whenReadyAsync();
scene.render();
"""


def sky() -> np.ndarray:
    """Each axis has a colour of its own, so that any flip or turn shows."""
    direction = panorama_directions(128, 256)
    colors = 0.3 + 0.25 * direction
    colors[direction @ (-0.48, 0.6, 0.64) > 0.95] = 0.95
    return colors


def bake(folder: Path) -> None:
    panorama = save_image(folder / "sky.hdr", sky())
    for name, body in (
        BALLS | {"car": material(RED, 0, 0.4, clearcoat=COAT) | {"name": "Paint"}}
    ).items():
        file = File()
        file.show(sphere(48), body)
        file.save(folder / f"{name}.glb")
    car = folder / "car.glb"
    api.bake_surface(car, folder / "car_unlit.glb", environment=panorama, view=(0, -1, 0), size=256)
    api.bake_slice(folder, source=car, environment=panorama)
    api.bake_environment(panorama, folder / "sky.ktx2", layout="three")
    for name in ("sky.env", "world.hdr"):
        api.bake_environment(panorama, folder / name)
    for suffix in ("exr", "png", "ktx2"):
        api.bake_lut(folder / f"dfg.{suffix}", layout="three", size=16)


def pages() -> dict[str, tuple[str, str]]:
    """By title: the script, and the name of what it should show."""
    manual = (Path(__file__).resolve().parents[1] / "docs" / "using-bakes.md").read_text(
        encoding="utf-8"
    )
    snippets = dict(re.findall(r"```js\n// (.*?)\n(.*?)```", manual, re.DOTALL))

    def page(title: str, model: str = "", snippet: str = "", right_handed: bool = False) -> str:
        script = (THREE if title.startswith("three") else BABYLON).replace("SIZE", str(SIZE))
        script = script.replace("MODEL", repr(model)).replace(
            "RIGHT_HANDED", str(right_handed).lower()
        )
        return script.replace("SNIPPET", snippet or snippets[title])

    found = {title: (page(title), "paint") for title in snippets if "unlit" in title}
    found["three.js: matcap"] = page("three.js: matcap", "matte.glb"), "paint"
    for title in (title for title in snippets if "environment" in title or "panorama" in title):
        found |= {f"{title}, {ball}": (page(title, f"{ball}.glb"), ball) for ball in BALLS}
    title = "Babylon.js: ready environment"
    for ball in ("matte", "mirror"):
        found[f"{title}, {ball}, right-handed"] = (
            page(title, f"{ball}.glb", right_handed=True),
            ball,
        )

    table = snippets["three.js: table"] + "show(table);"
    loaders = {
        "exr": table,
        "png": table.replace("new EXRLoader()", "new THREE.TextureLoader()"),
        "ktx2": table.replace("EXRLoader", "KTX2Loader").replace(
            "Loader()", "Loader().detectSupport(renderer)"
        ),
    }
    found["three.js: its own table"] = page("three", snippet="show(getDFGLUT());"), "table"
    for suffix, snippet in loaders.items():
        found[f"three.js: table, {suffix}"] = (
            page("three", snippet=snippet.replace(".exr", f".{suffix}")),
            "table",
        )
    return found


def expected() -> tuple[tuple[np.ndarray, np.ndarray], dict[str, np.ndarray]]:
    """Some pixels inside the ball's rim, and what each ball should show there."""
    rows, columns = np.mgrid[2:SIZE:4, 2:SIZE:4].reshape(2, -1)
    x, y = (columns + 0.5) * 2 / SIZE - 1, 1 - (rows + 0.5) * 2 / SIZE
    inside = x * x + y * y < 0.8
    x, y = x[inside], y[inside]
    z = np.sqrt(1 - x * x - y * y)
    normals = np.stack([x, y, z], axis=1)
    mirrored = 2 * z[:, None] * normals - (0, 0, 1)
    paint = []
    for normal in np.stack([x, -z, y], axis=1):
        layers = lit_layers(sky(), normal, np.array([0, -1, 0]), RED, 0.4, 0.2)
        left = 0.96 * (1 - (1 + normal[1]) ** 5)
        paint.append((layers["specular"] + layers["diffuse"]) * left + layers["clearcoat"])
    return (rows[inside], columns[inside]), {
        "matte": convolve(sky(), normals, 1),
        "mirror": convolve(sky(), mirrored, 0.08),
        "satin": convolve(sky(), mirrored, 0.3),
        "paint": np.array(paint),
    }


def main(packages: Path, folder: Path, only: str) -> None:
    bake(folder)
    scripts = {title: page for title, page in pages().items() if only in title}
    for number, (script, _) in enumerate(scripts.values()):
        (folder / f"{number}.js").write_text(script, encoding="utf-8")
    command = [
        "node",
        Path(__file__).with_suffix(".mjs"),
        packages,
        folder,
        *map(str, range(len(scripts))),
    ]
    subprocess.run(
        command, check=True, env={"CHROMIUM": shutil.which("chromium") or ""} | os.environ
    )

    pixels, wanted = expected()
    rows = []
    for number, (title, (_, shows)) in enumerate(scripts.items()):
        codes = (
            np.fromfile(folder / f"{number}.rgba", np.uint8).reshape(SIZE, SIZE, 4)[pixels][:, :3]
            / 255
        )
        # Babylon lights in linear values too, but shows them with a plain gamma of 2.2.
        is_gamma = title.startswith("Babylon")
        found = (
            codes**2.2
            if is_gamma
            else np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
        )
        if shows in wanted:
            rows.append((title, f"{100 * relative_error(found, wanted[shows]):.1f} %"))
        else:
            wanted[shows] = found
    print_table(["Snippet", "Mean error"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", type=Path)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to leave the bakes and pictures"
    )
    parser.add_argument("--only", default="", help="the snippets whose titles hold these words")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.keep or Path(scratch)).mkdir(exist_ok=True)
        main(args.packages, folder.resolve(), args.only)
