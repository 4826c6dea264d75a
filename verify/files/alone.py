"""A glTF file by itself: the specification's rules, and what the target loses of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...engines import engine_of
from ...gltf import images, materials
from ...gltf.document import Document, load
from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance, instances
from ...progress import Progress, silent
from ..explain.codes import finding, listed, settled, without_fix
from ..explain.engine import MaterialUse, gap_findings, loader_findings, refusals, shading_gap
from ..explain.light import light_findings
from ..explain.rules import rule_findings
from ..explain.unmeasured import with_unknown_extensions
from ..measure.files import Pair
from ..options import VerifyOptions, require_names
from ..result import NO_MATERIALS, FileResult, Finding, MaterialResult
from ..sizes import sizes_of
from .pictures import overview, with_pictures


def verify_alone(path: Path, options: VerifyOptions, progress: Progress = silent) -> FileResult:
    progress(0.0, "Reading the file")
    document, engine = load(path), engine_of(options.target)
    drawn = chosen_instances(document, instances(document), options)
    users, results = users_of(document, drawn, options), []
    shown_images = {texture.image for material in users for texture in material.textures.values()}
    images.decode_all(document, shown_images)  # one that is damaged must not pass
    for done, (material, own) in enumerate(users.items()):
        progress(done / len(users), "Checking materials")
        uses = [(material, instance) for instance in own]
        loss, findings = own_findings(uses, options)
        objects = tuple(sorted({instance.name for instance in own}))
        gap = shading_gap(uses, options)
        warnings = gap_findings(gap, options.target, "the specification")
        findings = settled([*findings, *warnings], options.ignore)
        result = MaterialResult(material.name, loss, gap, 1.0, True, findings, objects)
        largest = max(own, key=lambda instance: instance.area)
        shown = Pair(largest, engine.read(material), material) if largest.area else None
        results.append((with_unknown_extensions(result, [material], options.ignore), shown))

    return FileResult(
        str(path),
        materials=with_pictures(results, options, "Specification"),
        findings=file_findings(document, drawn, options),
        sizes=sizes_of(document),
        pictures=overview(document, drawn, options),
    )


def chosen_instances(
    document: Document, drawn: list[Instance], options: VerifyOptions
) -> list[Instance]:
    """Objects go by the name of their node, or of any above it."""
    names = (materials.read(document, i).name for i in range(document.count("materials")))
    require_names(options.materials, set(names), "material")
    if options.objects is None:
        return drawn
    require_names(options.objects, {name for each in drawn for name in each.names}, "object")
    return [each for each in drawn if not set(each.names).isdisjoint(options.objects)]


def users_of(
    document: Document, drawn: Iterable[Instance], options: VerifyOptions
) -> dict[Material, list[Instance]]:
    """The instances that have each of the chosen materials, or can take it as a variant."""
    users = defaultdict(list)
    for instance in drawn:
        for index in {instance.primitive.material, *instance.primitive.variants} - {None}:
            material = materials.read(document, index)
            if options.materials is None or material.name in options.materials:
                users[material].append(instance)
    return users


def own_findings(
    uses: Sequence[MaterialUse], options: VerifyOptions
) -> tuple[float, tuple[Finding, ...]]:
    """What the target loses of these materials, and the rules that they break."""
    loss, findings = loader_findings(uses, options)
    primitives: dict[Material, dict[Primitive, None]] = defaultdict(dict)
    for material, instance in uses:
        primitives[material][instance.primitive] = None
    for material, own in primitives.items():
        findings += rule_findings(material, list(own))
    return loss, settled(map(without_fix, findings), options.ignore)


def file_findings(
    document: Document, drawn: Sequence[Instance], options: VerifyOptions
) -> tuple[Finding, ...]:
    bare = [each for each in drawn if each.primitive.material is None]
    findings = [*refusals(document, options), *light_findings(document, options.target)]
    if len(bare) == len(drawn):
        message = "no surface has a material, so nothing was checked."
        findings.append(finding(NO_MATERIALS, "warning", message))
    if names := tuple(sorted({each.name for each in bare if each.area})):
        message = f"faces of {listed(names)} have no material, and glTF shows them as rough metal."
        findings.append(replace(finding("NO_MATERIAL_ON_FACES", "warning", message), objects=names))
    return settled(findings, options.ignore)
