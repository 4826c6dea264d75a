"""One page of a folder's report, used in Chromium and in Firefox with a dark theme."""

import json
import os
import shutil
import subprocess

import bpy
import pytest
from browsing import CHROMIUM, HERE, MODULES, needs_browser

from gltf_brdf.report import html
from gltf_brdf.verify.result import FileResult, Finding, MaterialResult, Report

pytestmark = [
    needs_browser,
    pytest.mark.skipif(bpy.app.version < (5, 0), reason="the page is the same on every Blender"),
]

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ODD = 'Zinc & "Tin" #1+50%'
SEARCHES = {
    "oak wood": ["Oak_Wood.001"],
    "CREME": ["Crème"],
    "plank 8": ["Oak_Wood.001"],  # beyond the objects that a card shows at first
    "grain.png": ["Oak_Wood.001", "Crème"],
    "bump": ["Oak Veneer"],
    "שיש": ["Crème"],
    "principled": [],  # only a remedy says so
    "surface": [],
    "21.4": [],
}


def material(name, *findings, objects=("Thing",)):
    return MaterialResult(name, 21.4 if findings else 0.0, 0.5, 1.0, True, findings, objects)


def lost(*nodes):
    message = '"grain.png" is lost.'
    return Finding(
        "PROCEDURAL", "error", "Base Color", nodes, 21.4, 1, message, "Use a Principled."
    )


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    warning = Finding("BUMP", "warning", "Normal", (), 2, 1, "it is faint.", "Bake.")
    oak = material("Oak_Wood.001", lost(), objects=tuple(f"Plank {i}" for i in range(9)))
    plain = [material(f"Plain {i:02}") for i in range(30)]
    files = (
        FileResult("props/chair.blend", materials=(oak, material("Oak Veneer", warning), *plain)),
        FileResult("a" * 80 + ".blend", materials=(material("Crème", lost("שיש", "עץ")),)),
        FileResult("x & y.blend", materials=(material(ODD),)),
    )
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(html.render(Report("5.2.0", "spec", 3.0, files)), encoding="utf-8")
    return path


@pytest.fixture(scope="module", params=["chrome", "firefox"])
def seen(request, page):
    program = CHROMIUM if request.param == "chrome" else os.environ.get("FIREFOX", FIREFOX)
    if not program and request.param == "firefox":
        pytest.skip("it needs Firefox")
    command = ["node", HERE / "report.mjs", MODULES, request.param, shutil.which(program)]
    environment = os.environ | {"SEARCHES": json.dumps(list(SEARCHES))}
    done = subprocess.run(
        [*command, page.as_uri()], capture_output=True, text=True, env=environment, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_failures_come_first_and_then_caveats(seen):
    assert seen["errors"] == []
    assert seen["all"][:3] == ["Crème", "Oak_Wood.001", "Oak Veneer"]


def test_reload_and_back_keep_the_controls_and_the_list_in_step(seen):
    narrowed = {"cards": ["Oak_Wood.001"], "verdict": "fail", "search": "oak"}
    assert seen["filtered"] == seen["reloaded"] == narrowed
    assert seen["back"] == {"cards": ["Crème", "Oak_Wood.001"], "verdict": "fail", "search": ""}
    assert seen["start"] == {"cards": seen["all"], "verdict": "", "search": ""}


def test_search_finds_every_name_and_nothing_else(seen):
    assert {k: set(v) for k, v in seen["found"].items()} == {k: set(v) for k, v in SEARCHES.items()}


def test_a_file_and_a_material_have_links(seen):
    assert seen["ofFile"] == ["Crème"]
    assert seen["linked"] == {"name": ODD, "isOpen": True, "isInView": True}


def test_the_bar_never_covers_the_focus(seen):
    assert min(seen["clearances"]) >= 0


def test_right_to_left_names_keep_their_order(seen):
    group, node = seen["nodeLefts"]
    assert group < node


def test_it_is_legible_in_the_dark_and_fits_a_phone(seen):
    assert seen["background"] != "rgb(244, 245, 247)" and min(seen["contrasts"]) >= 4.5
    assert seen["overflow"] == 0


def test_printing_unfolds_every_material_for_a_while(seen):
    assert seen["folded"] == [30, 0, 30]
    if "onPaper" in seen:
        assert seen["onPaper"] == {"hasBar": False, "background": "rgb(255, 255, 255)"}
