"""Results as JUnit XML for CI systems: a suite for each file, and a case for each material."""

import re
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..repair.result import FixResult
from ..verify.result import NO_MATERIALS, FileResult, Finding, MaterialResult, Report
from . import claims, text, wording
from .wording import printable


def render(report: Report, fix: FixResult | None = None) -> str:
    """Of a fix, the cases are those of the final check."""
    root = Element("testsuites", name="gltf-brdf")
    root.extend([_suite(file, report, fix) for file in report.files])
    for suite in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            suite.set(count, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, /, **attributes: str) -> Element:
    """XML 1.0 cannot hold control characters, even escaped."""
    return SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})


def _class_name(path: str) -> str:
    """CI systems read it as Java does: a package, and after the last dot a class."""
    parts = (part for part in re.split(r"[/\\]", path) if part.strip("."))
    return ".".join(part.replace(".", "_") for part in parts)


def _suite(file: FileResult, report: Report, fix: FixResult | None) -> Element:
    def case(name: str) -> Element:
        return _add(suite, "testcase", classname=_class_name(file.path), name=name, file=file.path)

    suite = Element("testsuite", name=printable(file.path))
    properties = _add(suite, "properties")
    facts = {name: getattr(report, name) for name in ("blender", "formulas", "tolerance", "target")}
    facts |= {"against": file.scope.against, "output": fix and fix.output}
    for name, value in facts.items():
        if value is not None:
            _add(properties, "property", name=name, value=str(value))
    if file.error:
        _add(case("(file)"), "error", type="FILE", message=file.error).text = printable(file.error)
    elif file.findings:
        _file_outcome(case("(file)"), file).text = text.render_file_findings(file)
    repairs = {one.name: text.render_repair(one, file) for one in fix.repairs} if fix else {}
    for material in file.materials:
        body = repairs.get(material.name, "") + text.render_material(material)
        _outcome(case(material.name), material).text = body
    lines = [claims.headline([file], report.target, fix), *claims.conditions(file)]
    lines += claims.changes(fix) if fix else ()
    _add(suite, "system-out").text = "\n".join(map(printable, lines))
    return suite


def _file_outcome(case: Element, file: FileResult) -> Element:
    if any(finding.severity == "error" for finding in file.findings):
        return _failure(case, file.findings, wording.sentence)
    if not file.materials and "unchecked" in file.verdicts:
        return _add(case, "error", type=NO_MATERIALS, message=claims.summary([file]))
    return _add(case, "system-out")


def _outcome(case: Element, material: MaterialResult) -> Element:
    if material.verdict == "fail":
        return _failure(case, material.findings, wording.describe)
    if material.verdict == "unchecked":
        message = f"only {wording.percent(material.coverage)} of its surface could be measured"
        return _add(case, "error", type="NOT_MEASURED", message=message)
    return _add(case, "system-out")


def _failure(
    case: Element, findings: Sequence[Finding], words: Callable[[Finding], str]
) -> Element:
    errors = [finding for finding in findings if finding.severity == "error"]
    return _add(case, "failure", type=errors[0].code, message=" ".join(map(words, errors)))
