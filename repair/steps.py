"""Says in sentences what a repair did, and what remains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..verify.result import Finding, MaterialResult
from .ladder import LARGEST
from .plan import BAKE_UV, Feed, Recipe
from .result import MaterialRepair

# What a new Principled BSDF has anyway is not worth telling.
_IDLE = {0.0, 0.5, 1.0, 1.5, (0.0, 0.0, 0.0), (1.0, 1.0, 1.0), (0.5, 0.5, 1.0)}


_BEYOND_TEXTURES = {
    *("MIXED_SHADERS", "NO_COUNTERPART", "SHADER_NOT_EXPORTED"),
    *("SUBSURFACE", "VIEW_DEPENDENT", "VOLUME"),
}


def account(
    before: MaterialResult,
    after: MaterialResult,
    recipes: Sequence[Recipe],
    refusal: str | None,
    realized: Sequence[str],
) -> MaterialRepair:
    textures = dict.fromkeys(texture for recipe in recipes for texture in recipe.textures)
    steps = [*_done(recipes)] if recipes else [refusal or "No texture or factor can hold this."]
    if realized:
        steps.append(f"Made the instances of {_names(realized)} real, to give each its own result.")
    if recipes and after.verdict == "fail":
        steps.append(_remainder(after, recipes))
    return MaterialRepair(
        name=before.name,
        applied=bool(recipes),
        loss_before=before.export_loss,
        loss_after=after.export_loss,
        texture_bytes=sum(len(texture.png) for texture in textures),
        steps=tuple(steps),
    )


def as_remainder(after: MaterialResult, before: MaterialResult) -> MaterialResult:
    """The final check of a repaired material, worded as what is left and not as what to do.

    A fit changes some inputs to make up for others, and those changes are no findings.
    """
    repaired = {finding.input for finding in before.findings}
    findings = [f for f in after.findings if f.severity != "note" or not f.loss]
    own = [finding for finding in findings if finding.input in repaired]
    if after.verdict != "fail":
        findings = [finding for finding in findings if not finding.loss]
    elif any(finding.severity == "error" for finding in own):
        findings = [finding for finding in findings if finding in own or not finding.loss]

    def reworded(finding: Finding) -> Finding:
        if "Fix" not in finding.remedy or not finding.loss:
            return finding
        message = f"after the repair, a loss of {finding.loss:.1f} remains."
        remedy = "Accept it" if finding.code in _BEYOND_TEXTURES else "Try a larger size"
        return replace(finding, message=message, remedy=f"{remedy}, or simplify the material.")

    return replace(after, findings=tuple(map(reworded, findings)))


def _done(recipes: Sequence[Recipe]) -> Iterator[str]:
    first = recipes[0]
    if first.node is None:
        yield "Fitted one Principled BSDF to its shaders."
    for feed in first.feeds:
        if first.node or feed.texture or feed.value not in _IDLE:
            yield f"{feed.socket}: {_describe(feed)}."
    if first.thickness:
        yield f"Gave it a thickness of {first.thickness:.3g}, so that its volume is exported."
    if first.drops_displacement:
        yield "The normal map keeps the shading of the displacement, but not its outline."
    if any(feed.socket == "Specular IOR Level" and feed.value not in _IDLE for feed in first.feeds):
        yield "That level only scales the tint: the file gets one specular colour."
    if len(recipes) > 1:
        yield f"It looks different from object to object, so there are now {len(recipes)} of it."
    layouts = [layout for recipe in recipes for layout in recipe.layouts]
    if layouts:
        yield f'Added the UV map "{BAKE_UV}" to {_names([x.object for x in layouts])}.'
    if frozen := [layout.object for layout in layouts if layout.freeze]:
        yield f"A plain mesh now stands in for {_names(frozen)}; Restore brings the original back."


def _describe(feed: Feed) -> str:
    texture = feed.texture
    if texture is None:
        if feed.via == "normal":
            return "unlinked"
        if isinstance(feed.value, tuple):
            return f"set to ({', '.join(map(_number, feed.value))})"
        return f"set to {_number(feed.value)}"
    if texture.existing:
        return f'wired straight to "{texture.existing}"'
    if texture.size == (1, 1):
        return "given a flat normal map, from which viewers make tangents"
    return f"baked to a texture of {texture.size[0]} × {texture.size[1]}"


def _number(value: float) -> str:
    return f"{value:.5g}" if 0.999 < value < 1 else f"{value:.3g}"


def _names(names: Sequence[str]) -> str:
    return f'"{names[0]}"' + (f" and {len(names) - 1} more" if len(names) > 1 else "")


def can_grow(recipes: Sequence[Recipe]) -> bool:
    textures = (texture for recipe in recipes for texture in recipe.textures)
    return any(1 < max(texture.size) < LARGEST and not texture.existing for texture in textures)


def _remainder(after: MaterialResult, recipes: Sequence[Recipe]) -> str:
    codes = {finding.code for finding in after.findings if finding.severity == "error"}
    if "VIEW_DEPENDENT" in codes:
        return "No texture can change with the view, so this is the look from one middling angle."
    if codes & _BEYOND_TEXTURES:
        return "This is the nearest glTF material. The final check shows what it still lacks."
    if sizes := [max(t.size) for recipe in recipes for t in recipe.textures if not t.existing]:
        return f"Some loss remains. If it is fine detail, a size above {max(sizes)} will hold more."
    return "Some loss remains: see the final check."
