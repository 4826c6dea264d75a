"""The files of a look's folder, and the settings and pages among them. It needs no Blender."""

import json
import math
import re
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ...errors import BrdfError
from ...gltf.nodes import Y_UP_TO_Z_UP
from .views import View

SETTINGS, MODEL, TABLE = "look.json", "scene.glb", "view.cube"
BACKGROUND, ENVIRONMENT, RENDER = "background.exr", "environment.hdr", "render.png"
GENERATOR = "glTF BRDF"

_PAGES = ("index.html", "compare.html", "model-viewer.html")
_SCRIPTS = ("look.js", "pointers.js", "viewer.js", "compare.js")
_FIXED = (SETTINGS, MODEL, TABLE, BACKGROUND, ENVIRONMENT, RENDER, *_PAGES, *_SCRIPTS)
_NUMBERED = re.compile(r"(panorama|nearness)_\d+\.exr")
_HERE = Path(__file__).parent


def panorama_files(number: int) -> dict[str, str]:
    return {"light": f"panorama_{number}.exr", "nearness": f"nearness_{number}.exr"}


def is_look(folder: Path) -> bool:
    """Whether `bake look` has written into it."""
    try:
        return json.loads((folder / SETTINGS).read_bytes())["generator"] == GENERATOR
    except (OSError, ValueError, LookupError, TypeError):
        return False


def require_free(folder: Path) -> None:
    """A look replaces an earlier look, but not someone's own index.html."""
    if folder.is_dir() and not is_look(folder):
        for file in sorted(folder.iterdir()):
            if file.name.lower() in _FIXED or _NUMBERED.fullmatch(file.name.lower()):
                raise BrdfError(f"cannot write {file}: it is there already, and is not from a look")


def outputs_in(folder: Path) -> list[Path]:
    """Those whose names are known before the bake."""
    return [folder / name for name in _FIXED]


def in_gltf_axes(values: np.ndarray) -> list[float]:
    """A point, or a matrix by columns."""
    return (Y_UP_TO_Z_UP.T[: len(values), : len(values)] @ values).T.ravel().tolist()


def camera_settings(view: View) -> dict[str, Any]:
    return {
        "name": view.name,
        "matrix": in_gltf_axes(view.matrix),
        "target": in_gltf_axes(view.target),
        "window": view.window.ravel().tolist(),
        "orthographic": view.is_orthographic,
        "near": view.clip[0],
        "far": view.clip[1],
    }


def model_viewer_tag(title: str, view: View, transform: str, gain: float) -> dict[str, str]:
    """The attributes that come nearest to a camera, a view transform and an exposure."""
    x, y, z = in_gltf_axes(view.position - view.target)
    height = np.diff(view.window, axis=0)[0, 1] / (view.focus if view.is_orthographic else 1)
    angle = f"{math.degrees(2 * math.atan(height / 2)):.4g}deg"
    operators = {"AgX": "agx", "Filmic": "agx", "ACES": "aces", "Standard": "linear"}
    turn, tilt = math.atan2(x, z), math.atan2(math.hypot(x, z), y)
    return {
        "src": MODEL,
        "alt": title,
        "environment-image": ENVIRONMENT,
        "tone-mapping": operators.get(transform.split()[0], "neutral"),
        "exposure": f"{gain:.4g}",
        "camera-target": " ".join(f"{c:.4f}m" for c in in_gltf_axes(view.target)),
        "camera-orbit": f"{turn:.4f}rad {tilt:.4f}rad {view.focus:.4f}m",
        "min-camera-orbit": "auto 0deg 0m",
        "max-camera-orbit": f"auto 180deg {4 * view.focus:.4f}m",
        "field-of-view": angle,
        "min-field-of-view": angle,
        "max-field-of-view": angle,
    }


def write_pages(folder: Path, title: str, settings: dict[str, Any], tag: dict[str, str]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, keep_trailing_newline=True
    )
    texts = {name: templates.get_template(name).render(title=title, tag=tag) for name in _PAGES}
    texts |= {name: (_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS}
    members = {"generator": GENERATOR, **settings}.items()
    lines = (f'  "{name}": {json.dumps(value)}' for name, value in members)
    texts[SETTINGS] = "{\n" + ",\n".join(lines) + "\n}\n"
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode(errors="replace"))
