"""Findings on what could not be measured, because a file lacks it or says it in unknown words."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ...gltf.materials import Material
from ..options import ignored_on
from ..result import FileResult, MaterialResult
from .codes import finding, listed, settled
from .findings import CheckedMaterial


def with_unmeasured(
    checked: CheckedMaterial,
    absent: Mapping[str, Sequence[str]],
    is_certain: bool,
    ignored: Collection[str],
) -> CheckedMaterial:
    """`absent` gives the objects that the file lacks, for each material."""
    shader, surfaces = checked.shader, checked.measurement.surfaces
    ignored = {*ignored, *(ignored_on(shader.material.properties) if shader else ())}
    result = with_unknown_extensions(checked.result, (s.material for s in surfaces), ignored)
    if shader and shader.name in absent:
        result = with_absence(result, absent[shader.name], is_certain, ignored)
    return replace(checked, result=result)


def with_absence(
    result: MaterialResult, objects: Sequence[str], is_certain: bool, ignored: Collection[str]
) -> MaterialResult:
    """`objects` have the material and were not found in the file.

    Unless that `is_certain`, they may be among the file's surfaces that could not be matched.
    """
    if result.objects:  # it is in the file, on other objects
        message = f"the file lacks it on {listed(objects)}."
        found = finding("NOT_IN_FILE", "error", message)
        findings = settled([*result.findings, found], ignored)
        return replace(result, findings=findings) if is_certain else result
    message = f"it was not found in the file, although it is on {listed(objects)}."
    found = finding("NOT_IN_FILE", "error" if is_certain else "warning", message, area=1.0)
    is_complete, findings = is_certain or found.code in ignored, settled([found], ignored)
    return MaterialResult(result.name, None, None, 0.0, is_complete, findings, tuple(objects))


def with_unknown_extensions(
    result: MaterialResult, materials: Iterable[Material], ignored: Collection[str]
) -> MaterialResult:
    """An extension can change anything, so what was measured without it says nothing."""
    unknown = sorted({name[:80] for material in materials for name in material.unknown_extensions})
    if not unknown:
        return result
    message = f"what {' and '.join(unknown)} does to it is not known, so it cannot be checked."
    found = finding("UNKNOWN_EXTENSION", "warning", message, area=1.0)
    if found.code in ignored:
        return replace(result, findings=settled([*result.findings, found], ignored))
    findings = settled([found, *(other for other in result.findings if not other.loss)], ignored)
    return MaterialResult(result.name, None, None, 0.0, False, findings, result.objects)


def with_unexported(file: FileResult, asked_for: Collection[str] | None) -> FileResult:
    """A material that was asked for by name, and that no surface of the file has, is unchecked."""
    found = finding("LEFT_OUT", "warning", "no exported surface has it, so it was not checked.")
    names = sorted(set(asked_for or ()) - {material.name for material in file.materials})
    unchecked = (MaterialResult(name, None, None, 0.0, False, (found,)) for name in names)
    results = sorted([*file.materials, *unchecked], key=lambda result: result.rank)
    return replace(file, materials=tuple(results))


def with_marks(file: FileResult, marked: Collection[str]) -> FileResult:
    """The `marked` materials are left as they are in the scene, and repaired at each export."""
    message = "Fix has marked it for repair at export, and this check is of the plain export."
    note = finding("REPAIRED_AT_EXPORT", "note", message)
    results = (
        replace(one, findings=(*one.findings, note))
        if one.name in marked and one.verdict == "fail"
        else one
        for one in file.materials
    )
    return replace(file, materials=tuple(results))
