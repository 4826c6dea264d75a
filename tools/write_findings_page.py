"""Writes docs/findings.md from verify/explain/codes.py: `python tools/write_findings_page.py`."""

from pathlib import Path

from gltf_brdf.verify.explain.codes import CODES

PAGE = Path(__file__).resolve().parents[1] / "docs" / "findings.md"

INTRODUCTION = """\
<!-- Written by tools/write_findings_page.py from verify/explain/codes.py. Edit those. -->

# Findings

Each finding in a [report](reports.md) has one of the codes below. The codes are stable, so scripts
can rely on them. A finding's severity comes from what was measured, so one code can have any:

| Severity | Meaning |
|---|---|
| `error` | The check fails: a loss above the tolerance, a missing image, a rule broken. |
| `warning` | Worth a look, such as a loss that can be seen but is within the tolerance. |
| `note` | A loss too small to see, a remark, or a finding that you chose to ignore. |

A finding is about one material, or about the file as a whole; then it lists its objects. An error
of either kind gives exit status 1, or 2 if something else could not be checked.

`gltf-brdf verify scene.blend --ignore CODE` turns a code's findings into notes. Ignore in the
sidebar does that for one material, or for the scene, and is saved in the file as the custom
property `gltf_brdf_ignore`. A material that could not be measured stays unchecked.

A remedy speaks of Fix only where Fix can act. It leaves a material alone while an image, library or
attribute is missing, and does not apply modifiers where that would cost shape keys.

## What the file is held to

The reference is the scene as you see it: at the current frame, with the viewport's modifiers. Poses
and shape keys are no loss, because the file carries them.

| Subject | Rule |
|---|---|
| Shape | 512 points on an object are compared with and without its modifiers. It is an error if over 2 % of them move by over 2 % of its diagonal, or over 10 % stand across the bare surface, as grass does. Smaller changes are a warning. |
| Attributes and UVs | Where modifiers set them and the surface stays in place, the loss is measured. Otherwise it is an error with no figure. |
| Missing things | A surface that needs one is not measured, so its export loss is unknown. A number attribute that other objects have counts as 0, as a mask does. |
| Sides | Cycles draws both sides of a face, and EEVEE follows Backface Culling. The scene's render engine decides which is the reference. |
| Animation | A material is judged at the current frame, or at the exported one if Animation Pointer is on. That includes what it reads of its object, such as its place and colour. Armatures are posed as the exporter poses them. |

## Codes

| Code | What happened | What to do |
|---|---|---|
"""  # noqa: E501  A table's row cannot be wrapped.


def page() -> str:
    rows = (f"| `{name}` | {code.meaning} | {code.remedy} |\n" for name, code in CODES.items())
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
