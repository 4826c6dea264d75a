"""Writes docs/findings.md from verify/codes.py: `python tools/write_findings_page.py`."""

from pathlib import Path

from gltf_brdf.verify.explain.codes import CODES

PAGE = Path(__file__).resolve().parents[1] / "docs" / "findings.md"

INTRODUCTION = """\
<!-- Written by tools/write_findings_page.py from verify/codes.py. Edit those. -->

# Findings

Each finding in a [report](reports.md) has one of the codes below. The codes are stable, so scripts
can rely on them. A finding's severity comes from what was measured, so one code can have any:

| Severity | Meaning |
|---|---|
| `error` | The material fails: a loss above the tolerance, a missing image, a rule broken. |
| `warning` | Worth a look, such as a loss that can be seen but is within the tolerance. |
| `note` | A loss too small to see, a remark, or a finding that you chose to ignore. |

`gltf-brdf verify scene.blend --ignore CODE` turns a code's findings into notes. Ignore in the
sidebar does that for one material, and is saved in the file.

| Code | What happened | What to do |
|---|---|---|
"""


def page() -> str:
    rows = (f"| `{name}` | {code.meaning} | {code.remedy} |\n" for name, code in CODES.items())
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
