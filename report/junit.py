"""Results as JUnit XML for CI systems: a suite for each file, and a case for each material."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..verify.result import FileResult, MaterialResult, Report
from . import text


def render(report: Report) -> str:
    root = Element("testsuites", name="gltf-brdf")
    root.extend([_suite(file, report) for file in report.files])
    for suite in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            suite.set(count, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, /, **attributes: str) -> Element:
    """XML 1.0 cannot hold control characters, even escaped."""
    return SubElement(parent, tag, {key: text.printable(v) for key, v in attributes.items()})


def _suite(file: FileResult, report: Report) -> Element:
    suite = Element("testsuite", name=text.printable(file.path))
    properties = _add(suite, "properties")
    for name in ("blender", "formulas", "tolerance"):
        _add(properties, "property", name=name, value=str(getattr(report, name)))
    if file.error:
        case = _add(suite, "testcase", classname=file.path, name="(file)")
        _add(case, "error", type="FILE", message=file.error).text = text.printable(file.error)
    for material in file.materials:
        _explain(_add(suite, "testcase", classname=file.path, name=material.name), material)
    return suite


def _explain(case: Element, material: MaterialResult) -> None:
    if material.verdict == "fail":
        errors = [finding for finding in material.findings if finding.severity == "error"]
        message = " ".join(map(text.describe, errors))
        outcome = _add(case, "failure", type=errors[0].code, message=message)
    elif material.verdict == "unchecked":
        message = f"only {text.percent(material.coverage)} of its surface could be measured"
        outcome = _add(case, "error", type="NOT_MEASURED", message=message)
    else:
        outcome = _add(case, "system-out")
    outcome.text = text.render_material(material)
