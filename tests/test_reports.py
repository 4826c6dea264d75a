"""One result in its four forms."""

import base64
import json
import re
import runpy
import shutil
import subprocess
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
from gltf_brdf.verify.result import FileResult, Finding, MaterialResult, Pictures, Report

ROOT = Path(__file__).resolve().parents[1]

SKIPPED = Finding(
    "NODE_SKIPPED", "error", "Base Color", ("Wear", "Ramp"), 21.437, 0.9312, "it is lost.", "Bake."
)
FAINT = Finding("VALUE_CHANGED", "note", "Coat Roughness", (), 0.2, 1.0, "it became 0.", "Type it.")
PICTURES = Pictures(b"blender", b"gltf", b"difference", b"loss", "<svg/>")
PAINT = MaterialResult("Paint", 21.437, 1.2, 1.0, True, (SKIPPED, FAINT), ("Door",), PICTURES)
CHROME = MaterialResult("Chrome", 0.2, 0.4, 1.0, True, (FAINT,), ("Bumper",))
GHOST = MaterialResult("Ghost", None, None, 0.25, False)
REPAIR = MaterialRepair("Paint", True, 21.437, 0.5, 1_500_000, ("Baked Base Color.",))


def report_of(*files):
    return Report("5.2.0", "spec", 3.0, files)


REPORT = report_of(
    FileResult("trim.blend", materials=(GHOST, CHROME)),
    FileResult("car.blend", materials=(PAINT,)),
    FileResult("empty.blend", error="the file is empty"),
)


def named(name):
    """A report with this in every place where a user's text can stand."""
    finding = replace(SKIPPED, input=name, node_path=(name, name), message=name)
    material = replace(PAINT, name=name, findings=(finding,), objects=(name,))
    return report_of(FileResult(name, materials=(material,)), FileResult(name, error=f"no {name}"))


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
        "3 materials: 1 passed, 1 failed, 1 unchecked; 1 file could not be checked",
    ]


def test_text_of_a_repair():
    lines = text.render_fix(FixResult((REPAIR,), FileResult("car.glb", materials=(CHROME,))))
    assert lines.startswith("fixed Paint   export loss 21.4 -> 0.5, 1.5 MB of textures added\n")
    assert lines.endswith("1 material: 1 passed, 0 failed\n")


def test_json():
    document = json.loads(json_report.render(REPORT))
    trim, car, empty = document.pop("files")
    assert document == {"schema_version": 1, "blender": "5.2.0", "formulas": "spec", "tolerance": 3}
    assert empty == {"path": "empty.blend", "error": "the file is empty", "materials": []}
    assert [(m["verdict"], m["export_loss"]) for m in trim["materials"]] == [
        ("unchecked", None),
        ("pass", 0.2),
    ]
    assert car["materials"][0]["findings"][0] == {
        "code": "NODE_SKIPPED",
        "severity": "error",
        "input": "Base Color",
        "node": "Ramp",
        "groups": ["Wear"],
        "loss": 21.44,
        "area": 0.931,
        "message": "it is lost.",
        "remedy": "Bake.",
    }


def test_every_json_field_is_documented():
    fields = set(re.findall(r'"(\w+)":', json_report.render(REPORT, [REPAIR])))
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
    case = ElementTree.fromstring(junit.render(report).encode()).find(".//testcase")
    page, plain = Page(html.render(report)), Page(html.render(named("x")))
    assert [(tag, list(a)) for tag, a in page.tags] == [(tag, list(a)) for tag, a in plain.tags]
    if name.isprintable():
        assert case.get("name") == page.cards[0]["data-file"] == name and name in page.text


def test_the_page_puts_failures_first_and_needs_no_other_file():
    page = Page(html.render(REPORT))
    assert [card["class"].split()[1] for card in page.cards] == ["fail", "unchecked", "pass"]
    sources = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    contents = [base64.b64decode(source.partition(";base64,")[2]) for source in sources]
    assert contents == [b"blender", b"gltf", b"difference", b"loss", b"<svg/>"]
    for words in ("1 of 3 materials", "the file is empty", "Wear › Ramp", "Bake.", "no fault"):
        assert words in page.text


@pytest.mark.parametrize(
    ("materials", "headline"),
    [
        ((CHROME,), "Every material survives export"),
        ((CHROME, GHOST), "Not everything could be checked"),
        ((), "The export uses no materials"),
    ],
)
def test_the_headline_claims_no_more_than_was_checked(materials, headline):
    assert f"<h1>{headline}</h1>" in html.render(report_of(FileResult("a", materials=materials)))


def test_a_long_page_unfolds_only_its_first_failures():
    page = Page(html.render(report_of(FileResult("a", materials=(CHROME, PAINT) * 250))))
    assert ["open" in card for card in page.cards] == [True] * 24 + [False] * 476


STEPS = """<script>
const shown = [], note = () => shown.push([...document.querySelectorAll(".material:not([hidden])")]
    .map((card) => card.querySelector(".name").firstChild.data.trim()));
const search = document.querySelector("[type=search]"), type = (words) => {
    search.value = words; search.dispatchEvent(new Event("input", {bubbles: true})); };
type("coat BUMPER"); note(); type(""); note();
document.querySelector("[value=unchecked]").click(); note();
document.querySelector("[type=radio]").click();
[...document.querySelectorAll(".path")].find((b) => b.textContent == "trim.blend").click(); note();
document.title = JSON.stringify(shown);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_filters_work_in_a_browser(tmp_path):
    (tmp_path / "page.html").write_text(html.render(REPORT) + STEPS, encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    shown = json.loads(re.search(b"<title>(.*)</title>", done.stdout)[1])
    assert shown == [["Chrome"], ["Paint", "Ghost", "Chrome"], ["Ghost"], ["Ghost", "Chrome"]]


def test_the_findings_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_findings_page.py"))
    written = tool["PAGE"].read_text(encoding="utf-8")
    assert written == tool["page"](), "run python tools/write_findings_page.py"
