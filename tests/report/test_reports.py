"""One result in its four forms."""

import base64
import json
import re
import runpy
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gltf_brdf.repair.result import FixResult, MaterialRepair
from gltf_brdf.report import html, junit, text
from gltf_brdf.report import json as json_report
from gltf_brdf.verify.result import (
    AssetPictures,
    FileResult,
    Finding,
    MaterialResult,
    Pictures,
    Report,
    Scope,
    Sizes,
    TextureSize,
)

ROOT = Path(__file__).resolve().parents[2]

SKIPPED = Finding(
    "NODE_SKIPPED", "error", "Base Color", ("Wear", "Ramp"), 21.437, 0.9312, "it is lost.", "Bake."
)
FAINT = Finding("VALUE_CHANGED", "note", "Coat Roughness", (), 0.2, 1.0, "it became 0.", "Type it.")
PICTURES = Pictures(b"blender", b"gltf", b"difference", b"loss", "<svg/>")
PAINT = MaterialResult("Paint", 21.437, 1.2, 1.0, True, (SKIPPED, FAINT), ("Door",), PICTURES)
CHROME = MaterialResult("Chrome", 0.2, 0.4, 1.0, True, (FAINT,), ("Bumper",))
GHOST = MaterialResult("Ghost", None, None, 0.25, False)
REPAIR = MaterialRepair("Paint", True, 21.437, 0.5, 1_500_000, ("Baked Base Color.",))


HALF = Finding("MODIFIERS", "error", "Surface", (), 0, 0, "half is missing.", "Apply.", ("Wing",))
EMPTY = Finding("NO_MATERIALS", "warning", "Surface", (), 0, 0, "nothing was checked.", "Add one.")
GAP = Finding("MODEL_GAP", "warning", "Surface", (), 0, 0, "it is shaded otherwise.", "Look.")
SIZES = Sizes(
    2_500_000,
    1200,
    (TextureSize("Rust", "PNG", 1024, 512, 1_500_000, 2_796_203, 412.34, ("Paint",)),),
)


def report_of(*files, target="gltf"):
    return Report("5.2.0", "spec", 3.0, files, target)


def fix_of(paint):
    """The report and the result of a repair that leaves the paint so."""
    drawn = AssetPictures(b"scene", b"after")
    check = FileResult("car.blend", None, (paint, CHROME), sizes=SIZES, pictures=drawn)
    before = FileResult("car.blend", None, (PAINT,), pictures=replace(drawn, gltf=b"before"))
    return report_of(check), FixResult((REPAIR,), check, before)


FIXED = replace(PAINT, export_loss=0.5, findings=(), pictures=replace(PICTURES, gltf=b"mended"))


REPORT = report_of(
    FileResult("trim.blend", materials=(GHOST, CHROME)),
    FileResult("car.blend", materials=(PAINT,)),
    FileResult("empty.blend", error="the file is empty"),
)


def named(name):
    """A report with this in every place where a user's text can stand."""
    finding = replace(SKIPPED, input=name, node_path=(name, name), message=name)
    material = replace(PAINT, name=name, findings=(finding,), objects=(name,))
    sizes = replace(SIZES, textures=(replace(SIZES.textures[0], name=name, materials=(name,)),))
    whole = replace(HALF, message=f"a {name}", objects=(name,))
    file = FileResult(name, None, (material,), (whole,), sizes)
    return report_of(file, FileResult(name, error=f"no {name}"))


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def images(self):
        sources = [a[key] for _, a in self.tags for key in ("src", "href") if key in a]
        sources = [source for source in sources if not source.startswith("#")]
        return [base64.b64decode(source.partition(";base64,")[2]) for source in sources]

    @property
    def structure(self):
        """Without the tags that isolate the parts of a name or a path."""
        tags = (
            t for t in self.tags if t[0] not in ("bdi", "wbr") and t != ("span", {"dir": "ltr"})
        )
        return [(tag, list(attributes)) for tag, attributes in tags]

    @property
    def cards(self):
        return [a for _, a in self.tags if a.get("class", "").startswith("material ")]


def test_text():
    assert text.render(REPORT).splitlines() == [
        "trim.blend",
        "??    Ghost   export loss unknown, 25 % measured",
        "ok    Chrome   export loss 0.2, model gap 0.4",
        "      (note) Coat Roughness: it became 0. [VALUE_CHANGED]",
        "",
        "car.blend",
        "FAIL  Paint   export loss 21.4 on 93 % of the surface, model gap 1.2",
        "      Base Color: it is lost. [NODE_SKIPPED]",
        "        Bake.",
        "      (note) Coat Roughness: it became 0. [VALUE_CHANGED]",
        "",
        "empty.blend: the file is empty",
        "",
        "??    trim.blend   2 materials: 1 passed, 0 failed, 1 unchecked",
        "FAIL  car.blend   1 material: 0 passed, 1 failed",
        "??    empty.blend   the file is empty",
        "",
        "1 of 3 materials will look different in glTF",
        "3 materials: 1 passed, 1 failed, 1 unchecked; 1 file could not be checked",
    ]


def test_text_of_a_repair():
    lines = text.render_fix(fix_of(FIXED)[1]).splitlines()
    assert lines[0] == "fixed Paint   export loss 21.4 -> 0.5, 1.5 MB of textures added"
    assert lines[-5:] == [
        "size  2.5 MB, 1,200 triangles, 1 texture of 1.5 MB (2.8 MB on the GPU)",
        "      1024 x 512  PNG  1.5 MB  2.8 MB on the GPU  412 texels/m  Rust",
        "",
        "1 material fixed, and every material survives export",
        "2 materials: 2 passed, 0 failed",
    ]


def test_the_page_of_a_repair_shows_before_and_after():
    page = Page(html.render(*fix_of(FIXED)))
    assert page.images[:6] == [b"scene", b"before", b"after", b"blender", b"gltf", b"mended"]
    for words in ("Fixed", "Baked Base Color.", "1024 × 512", "2.8 MB", "412", "2.5 MB"):
        assert words in page.text


def test_what_still_fails_is_not_called_fixed():
    report, fix = fix_of(PAINT)
    assert text.render_fix(fix).startswith("better Paint")
    assert json.loads(json_report.render(report, fix))["repairs"][0]["outcome"] == "better"
    assert "fixed" not in Page(html.render(report, fix)).text.lower()


def test_a_finding_on_the_file_is_in_every_form():
    report = report_of(FileResult("plane.blend", materials=(CHROME,), findings=(HALF,)))
    assert text.render(report).splitlines()[1:4] == [
        "FAIL  Half is missing. [MODIFIERS]",
        "        Objects: Wing",
        "        Apply.",
    ]
    assert text.render(report).endswith("0 failed; 1 error in the export as a whole\n")
    (found,) = json.loads(json_report.render(report))["files"][0]["findings"]
    assert (found["code"], found["objects"]) == ("MODIFIERS", ["Wing"])
    failure = ElementTree.fromstring(junit.render(report)).find(
        ".//testcase[@name='(file)']/failure"
    )
    assert failure.get("type") == "MODIFIERS" and "Wing" in failure.text
    for words in ("The export as a whole fails", "Half is missing.", "Wing"):
        assert words in Page(html.render(report)).text


def test_no_materials_is_no_success():
    report = report_of(FileResult("bare.blend", findings=(EMPTY,)))
    assert text.render(report).endswith("No material was checked\n0 materials\n")
    assert ElementTree.fromstring(junit.render(report)).get("errors") == "1"


def test_every_form_names_the_target():
    report = report_of(FileResult("car.blend", materials=(PAINT,)), target="godot")
    assert text.render(report).startswith("car.blend, in Godot 4.")
    assert json.loads(json_report.render(report))["target"] == "godot"
    assert '<property name="target" value="godot"' in junit.render(report)
    assert "will look different in Godot" in html.render(report)


@pytest.mark.parametrize(
    ("path", "name"),
    [("car.blend", "car_blend"), ("../v1.2/car.glb", "v1_2.car_glb"), (r"a\b.blend", "a.b_blend")],
)
def test_a_junit_class_is_its_file_and_not_its_suffix(path, name):
    root = ElementTree.fromstring(junit.render(report_of(FileResult(path, materials=(CHROME,)))))
    assert root.find(".//testcase").get("classname") == name


def test_json():
    document = json.loads(json_report.render(REPORT))
    trim, car, empty = document.pop("files")
    assert document == {
        "schema_version": 1,
        "blender": "5.2.0",
        "formulas": "spec",
        "tolerance": 3,
        "target": "gltf",
        "headline": "1 of 3 materials will look different in glTF",
    }
    assert empty == {
        "path": "empty.blend",
        "error": "the file is empty",
        "verdict": "unchecked",
        "scope": {"against": None, "materials": None, "objects": None, "export_options": {}},
        "materials": [],
        "findings": [],
        "sizes": None,
    }
    assert [(m["verdict"], m["export_loss"]) for m in trim["materials"]] == [
        ("unchecked", None),
        ("pass", 0.2),
    ]
    assert car["materials"][0]["findings"][0] == {
        "code": "NODE_SKIPPED",
        "severity": "error",
        "ignored": False,
        "input": "Base Color",
        "node": "Ramp",
        "groups": ["Wear"],
        "loss": 21.44,
        "area": 0.931,
        "message": "it is lost.",
        "remedy": "Bake.",
    }


def test_every_json_field_is_documented():
    fields = set(re.findall(r'"(\w+)":', json_report.render(*fix_of(PAINT))))
    manual = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")
    assert "repairs" in fields and fields <= set(re.findall(r"`(\w+)`", manual))


def test_junit():
    root = ElementTree.fromstring(junit.render(REPORT))
    counts = [[e.get(n) for n in ("name", "tests", "failures", "errors")] for e in (root, *root)]
    assert counts == [
        ["gltf-brdf", "4", "1", "2"],
        ["trim.blend", "2", "0", "1"],
        ["car.blend", "1", "1", "0"],
        ["empty.blend", "1", "0", "1"],
    ]
    outcomes = {case.get("name"): case[0] for case in root.iter("testcase")}
    assert {name: (o.tag, o.get("type")) for name, o in outcomes.items()} == {
        "Ghost": ("error", "NOT_MEASURED"),
        "Chrome": ("system-out", None),
        "Paint": ("failure", "NODE_SKIPPED"),
        "(file)": ("error", "FILE"),
    }
    assert outcomes["Paint"].get("message") == "Base Color: it is lost."
    assert "Bake." in outcomes["Paint"].text


@given(st.text(st.characters(exclude_categories=()), min_size=1))
@example("</script><img src=x> ]]> \"' $style &amp;")
@example("\x00\x1b[2J\udcff\uffff\n")
def test_any_name_stays_text(name):
    report = named(name)
    assert json.loads(json_report.render(report))["files"][0]["path"].encode(
        "utf-16", "surrogatepass"
    ) == name.encode("utf-16", "surrogatepass")
    assert not re.search("[\x00-\x09\x0b-\x1f]", text.render(report))
    case = ElementTree.fromstring(junit.render(report).encode()).findall(".//testcase")[1]
    page, plain = Page(html.render(report)), Page(html.render(named("x")))
    assert page.structure == plain.structure
    if name.isprintable():
        assert case.get("name") == page.cards[0]["data-file"] == name and name in page.text


def test_the_page_puts_failures_first_and_needs_no_other_file():
    page = Page(html.render(REPORT))
    assert [card["class"].split()[1] for card in page.cards] == ["fail", "unchecked", "pass"]
    assert page.images == [b"blender", b"gltf", b"difference", b"loss", b"<svg/>"]
    for words in ("1 of 3 materials", "the file is empty", "Wear › Ramp", "Bake.", "no fault"):
        assert words in page.text


@pytest.mark.parametrize(
    ("materials", "headline"),
    [
        ((CHROME,), "Every material survives export"),
        ((CHROME, GHOST), "Not everything could be checked"),
        ((), "No material was checked"),
        (
            (replace(CHROME, findings=(GAP,)),),
            "Every material passes, but 1 with a visible model gap",
        ),
    ],
)
def test_the_headline_claims_no_more_than_was_checked(materials, headline):
    assert f"<h1>{headline}</h1>" in html.render(
        report_of(FileResult("a.blend", materials=materials))
    )


def test_a_long_page_unfolds_only_its_first_failures():
    page = Page(html.render(report_of(FileResult("a", materials=(CHROME, PAINT) * 250))))
    assert ["open" in card for card in page.cards] == [True] * 24 + [False] * 476


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({}, "Every material survives export"),
        ({"scope": Scope(materials=("Chrome",))}, "Every chosen material survives export"),
        ({"scope": Scope(objects=("A",))}, "Every material on the chosen objects survives export"),
        ({"scope": Scope(against="out/small.glb")}, 'Every material passes in "small.glb"'),
        (
            {"scope": Scope(export_options=(("export_apply", "True"),))},
            "Every material survives export with the given export options",
        ),
        (
            {"materials": (replace(PAINT, findings=(SKIPPED.ignored(),)),)},
            "Every material passes, but 1 with ignored findings",
        ),
        (
            {"materials": (replace(PAINT, findings=()),)},
            "Every material passes, but 1 with a loss above the usual tolerance",
        ),
        (
            {"materials": (replace(CHROME, findings=(replace(FAINT, severity="warning"),)),)},
            "Every material passes, but 1 with warnings",
        ),
        (
            {"findings": (HALF.ignored(),)},
            "Every material passes, but the export with 1 ignored finding",
        ),
    ],
)
def test_every_form_has_the_same_headline(changes, headline):
    file = replace(FileResult("a.blend", materials=(CHROME,)), **changes)
    report, page = report_of(file), Page(html.render(report_of(file)))
    suite = ElementTree.fromstring(junit.render(report))[0]
    assert text.render(report).splitlines()[-2] == headline
    assert json.loads(json_report.render(report))["headline"] == headline
    assert suite.findtext("system-out").splitlines()[0] == headline
    assert headline in map(str.strip, page.text.splitlines())
    assert ("look the same" in page.text) == ("materials" not in changes)


def test_every_form_names_the_frame():
    report = report_of(FileResult("a.blend", materials=(replace(PAINT, frame=17),)))
    assert all("at frame 17" in form.render(report) for form in (text, html, junit))
    assert json.loads(json_report.render(report))["files"][0]["materials"][0]["frame"] == 17


def test_the_findings_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_findings_page.py"))
    written = tool["PAGE"].read_text(encoding="utf-8")
    assert written == tool["page"](), "run python tools/write_findings_page.py"
