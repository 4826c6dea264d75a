"""Says in sentences what a repair did, and what remains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..gltf.properties import PROPERTIES
from ..verify.compare.blame import inputs_of
from ..verify.compare.metric import VISIBLE
from ..verify.defects import DefectKind
from ..verify.explain.codes import settled, without_fix
from ..verify.explain.findings import CheckedMaterial
from ..verify.options import VerifyOptions
from ..verify.pictures.draw import results_alike
from ..verify.pictures.whole import draw_repair
from ..verify.result import FileResult, Finding, MaterialResult
from ..verify.sizes import sizes_of
from .changes import changes_of, recoding
from .edits import Animation, Image, MaterialEdit, Value
from .options import FixOptions
from .plan.layouts import NewUVs
from .plan.maps import Map
from .plan.material import MaterialPlan
from .repairing import RepairedExport
from .result import FixResult, MaterialRepair
from .textures.packing import pack_of
from .time.held import held_fields

if TYPE_CHECKING:
    from .stock import StockExport


def account(
    stock: "StockExport", repaired: RepairedExport, path: str, options: VerifyOptions
) -> FixResult:
    """`path` names the scene."""
    edits = defaultdict(list)
    for edit in dict.fromkeys(e for s in repaired.plan.surfaces for e in s.materials.values()):
        edits[edit.original].append(edit)
    was = {checked.result.name: checked for checked in repaired.before.materials}
    now = {checked.result.name: checked for checked in repaired.after.materials}
    recodings = {name: _recodings(before, repaired) for name, before in was.items()}

    def worded(result: MaterialResult) -> MaterialResult:
        if (name := result.name) not in was:
            return result
        before, plan = was[name].result, repaired.materials.get(name)
        result = _as_remainder(result, before, plan if name in edits else None)
        is_only_recoded = recodings[name] and name not in edits
        return (
            _as_damage(result, before, plan.problem.options) if plan and is_only_recoded else result
        )

    def is_told(name: str) -> bool:
        is_damaged = recodings[name] and name in now and now[name].result.verdict == "fail"
        return was[name].result.verdict == "fail" or name in edits or bool(is_damaged)

    repairs = (
        _repair(was[n], now.get(n, was[n]), edits.get(n, ()), recodings[n], repaired, options)
        for n in filter(is_told, was)
    )
    firsts, lasts = results_alike(repaired.before, repaired.after, options)
    plain = stock.plain if stock.applied.export_options else None
    first_pictures, last_pictures = draw_repair(repaired.before, repaired.after, options, plain)
    check = FileResult(
        path,
        materials=tuple(map(worded, lasts)),
        findings=tuple(map(without_fix, repaired.after.findings)),
        sizes=sizes_of(repaired.after.document),
        pictures=last_pictures,
    )
    first = FileResult(
        path,
        materials=firsts,
        findings=tuple(repaired.before.findings),
        sizes=sizes_of(stock.plain),
        pictures=first_pictures,
    )
    changes = tuple(changes_of(stock, repaired.plan))
    return FixResult(tuple(repairs), check, first, changes, has_applied_modifiers=bool(plain))


def as_written(result: FixResult, files: Sequence[Path]) -> FixResult:
    """With the size of these files: a .gltf weighs more than the .glb that was checked for it."""
    weight, sizes = sum(file.stat().st_size for file in files), result.check.sizes
    return replace(
        result, check=replace(result.check, sizes=sizes and replace(sizes, bytes=weight))
    )


def _recodings(before: CheckedMaterial, repaired: RepairedExport) -> list[str]:
    """A sentence for each exported image that the material keeps, and that is encoded anew."""
    plan, fresh = repaired.materials.get(before.result.name), repaired.plan.images
    kept = {
        texture.image
        for surface in before.measurement.surfaces
        for field, texture in surface.material.textures.items()
        if not (plan and field in plan.fields)
    }
    return [recoding(repaired.before.document, i, fresh[i]) for i in sorted(kept & fresh.keys())]


def _as_damage(after: MaterialResult, before: MaterialResult, fix: FixOptions) -> MaterialResult:
    """A loss that came with the new encoding is Fix's doing, whatever the check takes it for."""
    known = {f.input for f in before.findings if f.loss and (f.severity != "note" or f.is_ignored)}
    purpose = "to meet the budget" if fix.budget else f"as {fix.textures}"
    message = f"Fix encoded its texture anew {purpose}, which caused this loss."
    remedy = "Allow a larger budget." if fix.budget else "Choose another texture format."
    findings = (
        replace(f, message=message, remedy=remedy) if f.loss and f.input not in known else f
        for f in after.findings
    )
    return replace(after, findings=tuple(findings))


def _as_remainder(
    after: MaterialResult, before: MaterialResult, plan: MaterialPlan | None
) -> MaterialResult:
    """The final check, worded as what is left. What the exporter did is no longer the cause."""
    if plan is None or (after.export_loss, after.findings) == (before.export_loss, before.findings):
        return replace(after, findings=tuple(map(without_fix, after.findings)))

    def reworded(finding: Finding) -> Finding:
        if not (finding.fixable and finding.loss):
            return without_fix(finding)
        message = f"after the repair, a loss of {finding.loss:.1f} remains."
        remedy = "Accept it, or simplify the material."
        return replace(finding, message=message, remedy=remedy, fixable=False)

    # Any texture loses a little, and a fit changes some inputs to make up for others.
    kept = [f for f in after.findings if f.severity == "error" or not (f.fixable and f.loss)]
    ignored = [f for f in before.findings if f.code == "ENGINE_IGNORES"]
    fold = plan.problem.required.fold
    inputs = {name for field in fold.fields for name in inputs_of(field)} if fold else set()
    folded = [f for f in kept if f.input in inputs and f.fixable and f.loss]
    if not (ignored and folded):
        return replace(after, findings=tuple(map(reworded, kept)))
    # The cause is the engine's still, and not the values that stand in for what it ignores.
    worst = reworded(max(folded, key=lambda finding: finding.loss))
    message = f"{' '.join(f.message for f in ignored)} {worst.message.capitalize()}"
    cause = replace(worst, code=ignored[0].code, input=ignored[0].input, message=message)
    if all(f.severity == "note" and f.loss > VISIBLE for f in ignored):  # the user accepts it
        cause = cause.ignored()
    others = (reworded(f) for f in kept if f not in folded)
    return replace(after, findings=settled([cause, *others], ()))


def _repair(
    before: CheckedMaterial,
    after: CheckedMaterial,
    edits: Sequence[MaterialEdit],
    recodings: Sequence[str],
    repaired: RepairedExport,
    options: VerifyOptions,
) -> MaterialRepair:
    name = before.result.name
    if edits:
        steps = [*_done(repaired.materials[name], edits), *recodings]
        if after.result.verdict == "fail":
            steps.append(_remainder(after, repaired.materials[name], options.tolerance))
    elif before.result.verdict == "fail" and after.result.verdict == "fail":
        refusal = _refusal(before, repaired.materials.get(name), name in repaired.useless)
        steps = [*recodings, refusal]
    else:
        steps = list(recodings)
    held = () if any(e.animation for e in edits) else held_fields(before)
    if before.result.verdict == after.result.verdict == "fail" and held:
        labels = ", ".join(row.label for field, row in PROPERTIES.items() if field in held)
        steps[-1] = f"Left as exported, since the file's animation depends on them: {labels}."
    textures = (value.texture for edit in edits for value in edit.values.values())
    images = {t.image for t in textures if t and isinstance(t.image, Image)}
    return MaterialRepair(
        name=name,
        applied=bool(edits),
        loss_before=before.result.export_loss,
        loss_after=after.result.export_loss,
        texture_bytes=sum(len(image.data) for image in images),
        steps=tuple(steps),
        is_recoded=bool(recodings),
    )


def _refusal(before: CheckedMaterial, plan: MaterialPlan | None, is_useless: bool) -> str:
    if before.broken:
        return "Something that it needs is missing, and a bake would keep that. Mend it first."
    options = plan.problem.options if plan and plan.problem.required.fields else None
    if options and (size := options.size or options.max_size):
        return f"No texture of size {size} measured better than the export. A larger one may."
    if is_useless:
        return "No texture or factor measured better than the export, which is left as it is."
    return "No texture or factor can hold this."


def _done(plan: MaterialPlan, edits: Sequence[MaterialEdit]) -> Iterator[str]:
    first, parts = edits[0], plan.problem.parts
    if first.is_fitted and plan.fields:
        yield "Fitted one glTF material to its shaders."
    yield from _folded(plan)
    maps = {name: some for some in plan.maps for name in some.fields}
    for name, row in PROPERTIES.items():
        if name in maps:
            yield f"{row.label}: {_mapped(maps[name])}."
        elif (value := first.values.get(name)) and _is_news(name, value, plan, edits):
            alike = all(e.values[name].factor == value.factor for e in edits if name in e.values)
            yield f"{row.label}: {_constant(name, value) if alike else 'set for each object'}."
    if first.alpha_mode and any(part.stock.alpha_mode != first.alpha_mode for part in parts):
        yield f"Its alpha mode is now {first.alpha_mode}."
    if first.animation and (names := _animated(first.animation)):
        yield f"Its animation is now in the file, on {names}."
    if first.double_sided is not None:
        yield f"Its back faces are now {'shown' if first.double_sided else 'culled'}."
    if relief := plan.problem.required.relief:
        rest = "" if relief.brightness == relief.shine == 1 else ", colour and specular"
        yield f"Relief too fine for a texture has gone into the roughness{rest}."
    if "normal" in maps and plan.problem.shader.moves_vertices:
        yield "The normal map keeps the shading of the displacement, but not its outline."
    if (count := len(edits)) > len({edit.base for edit in edits}):
        shared = ", which share their textures" if plan.maps else ""
        yield f"Its factors differ from object to object, so there are now {count} of it{shared}."


def _animated(animation: Animation) -> str:
    """Such as "emissiveFactor, baseColorTexture offset"."""
    paths = (path.split("/") for path, keys in animation.channels.items() if len(keys.seconds))
    named = ([k for k in keys[:-1] if k.endswith("Texture")] + keys[-1:] for keys in paths)
    return ", ".join(map(" ".join, named))


def _folded(plan: MaterialPlan) -> Iterator[str]:
    required = plan.problem.required
    if fold := required.fold:
        dropped = fold.fields & fold.lost & plan.fields
        lost = (row for name, row in PROPERTIES.items() if name in dropped)
        if layers := [row.label for row in lost if not row.gate]:
            names = " or ".join(layers)
            yield f"{required.engine.label} would not read {names}, so other values stand in."
    if required.tangents and not all(
        part.instance.primitive.has("TANGENT") for part in plan.problem.parts
    ):
        yield f"Its meshes now have tangents, which {required.engine.label} needs."


def _is_news(name: str, value: Value, plan: MaterialPlan, edits: Sequence[MaterialEdit]) -> bool:
    stock, gate = plan.problem.parts[0].stock, PROPERTIES[name].gate
    if name in ("base_color", "alpha") and name not in plan.fields:  # a white map, for its sampler
        return False
    fold = plan.problem.required.fold
    if (gate in plan.fields and not plan.problem.forecast.is_on(gate)) or (
        fold and name in fold.lost
    ):
        return False
    shown = {_numbers(edit.values[name].factor) for edit in edits if name in edit.values}
    is_unmapped = name in stock.textures and not any(
        name in pack_of(m.fields[0]) for m in plan.maps
    )
    return bool(value.texture) or is_unmapped or shown != {_numbers(stock.factor(name))}


def _constant(name: str, value: Value) -> str:
    if not PROPERTIES[name].is_normal:
        return f"set to {_numbers(value.factor)}"
    return "given a flat normal map, from which viewers make tangents" if value.texture else "flat"


def _numbers(factor: float | tuple[float, ...]) -> str:
    return f"({', '.join(map(_numbers, factor))})" if isinstance(factor, tuple) else f"{factor:.3g}"


def _mapped(some: Map) -> str:
    texture, uvs = some.texture, " on new UVs" if isinstance(some.layout, NewUVs) else ""
    if texture is None:
        return "put into vertex colours"
    width, height = texture.size
    kind = "tile" if some.tile else "texture"
    text = f"baked to a {kind} of {width} × {height}"
    if texture.file.own:
        text = f'its own image, "{texture.file.name}"' + ("," if uvs else "")
    return text + uvs + (", times vertex colours" if some.colors else "")


def _remainder(after: CheckedMaterial, plan: MaterialPlan, tolerance: float) -> str:
    kinds, options = {defect.kind for defect in after.defects}, plan.problem.options
    if DefectKind.VIEW_DEPENDENT in kinds:
        return "No texture can change with the view, so this is the best from one middling angle."
    if after.result.frame is not None and any(
        f.code == "ANIMATED" and f.severity == "error" for f in after.result.findings
    ):
        return (
            "What remains is no still texture with animated factors, a moving transform or a "
            f"moving cutoff. It shows most at frame {after.result.frame}."
        )
    widths = {some: max(some.texture.size) for some in plan.maps if some.texture}
    size = max(widths.values(), default=0)
    # A loss that the forecast did not see is none of the textures', unless they could not grow.
    is_unforeseen = plan.loss() < 0.5 * min(after.result.export_loss or 0, 2 * tolerance)
    is_capped = not plan.problem.required.leaves_loss and any(
        width >= plan.problem.most_width(some.fields) for some, width in widths.items()
    )
    if not (size or plan.kept) or (is_unforeseen and not is_capped):
        label = plan.problem.required.engine.label
        return f"This is the nearest {label} material. The final check shows what it still lacks."
    if options.budget:
        return "Some loss remains. A larger budget will hold more."
    return f"Some loss remains. If it is fine detail, a size above {size} will hold more."
