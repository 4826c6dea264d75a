"""Carries out a plan in the open file."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy

from ..errors import BrdfError
from . import meshes
from .instances import realize
from .originals import DIGEST, MADE, ORIGINAL, OWN_SLOTS, digest, restore, tidy
from .plan import Layout, Plan, Recipe, Texture
from .wiring import rewire


def apply(plan: Plan) -> dict[Any, Recipe]:
    """Returns the repaired materials. If anything fails, the originals are all back in place."""
    restore(material for material in bpy.data.materials if material.name_full in plan.restores)
    materials, objects = by_name(bpy.data.materials), by_name(bpy.data.objects)

    made: dict[Any, Recipe] = {}
    images: dict[Texture, Any] = {}
    try:
        for name in plan.realizes:
            _require([name], objects)
            objects |= realize(objects[name], plan.with_modifiers)
        for recipe in plan.recipes:
            _require([recipe.original], materials)
            _require(recipe.objects, objects)
            original = materials[recipe.original]
            prepare_objects(recipe.objects, recipe.layouts, original, objects, plan.with_modifiers)
        users = defaultdict(set)
        for obj in bpy.data.objects:
            users[obj.data].add(obj)
        for recipe in plan.recipes:
            copy = materials[recipe.original].copy()
            made[copy] = recipe
            copy.name, copy.use_fake_user = recipe.name, False
            images |= {t: _image(t) for t in recipe.textures if t not in images}
            rewire(copy, recipe, images)
            _assign(copy, materials[recipe.original], {objects[n] for n in recipe.objects}, users)
        for copy, recipe in made.items():
            if recipe.everywhere:
                materials[recipe.original].user_remap(copy)
    except BaseException:
        _remember(made, materials)
        restore(made)
        tidy()
        raise
    _remember(made, materials)
    for copy in made:
        copy[DIGEST] = digest(copy)
    return made


def by_name(blocks: Any) -> dict[str, Any]:
    return {block.name_full: block for block in blocks}


def _require(names: Iterable[str], blocks: dict[str, Any]) -> None:
    if missing := set(names) - blocks.keys():
        raise BrdfError(f'"{min(missing)}" was renamed or deleted while it was being fixed')


def _remember(made: dict[Any, Recipe], materials: dict[str, Any]) -> None:
    """Comes last, because replacing a material everywhere would redirect these pointers too."""
    for copy, recipe in made.items():
        copy[ORIGINAL] = materials[recipe.original]


def prepare_objects(
    names: Iterable[str],
    layouts: Iterable[Layout],
    original: Any,
    objects: dict[str, Any],
    with_modifiers: bool,
) -> None:
    """Makes the named objects local and gives them their UVs. `objects` gains any stand-ins."""
    layout_of = {layout.object: layout for layout in layouts}
    for name in names:
        obj = objects[name] = meshes.made_local(objects[name])
        if layout := layout_of.get(name):
            if layout.freeze and not meshes.is_frozen(obj):
                obj = objects[name] = meshes.frozen(obj, with_modifiers)
            meshes.write_layout(obj, original, layout.uvs)


def _assign(copy: Any, original: Any, objects: set[Any], users: dict[Any, set[Any]]) -> None:
    """A mesh that other objects share keeps its material, and the object overrides it."""
    for obj in objects:
        for index, slot in enumerate(obj.material_slots):
            if slot.material == original:
                if slot.link == "DATA" and not users[obj.data] <= objects:
                    obj[OWN_SLOTS] = [*obj.get(OWN_SLOTS, ()), index]
                    slot.link = "OBJECT"
                slot.material = copy


def _image(texture: Texture) -> Any:
    if texture.existing:
        return by_name(bpy.data.images)[texture.existing]
    image = bpy.data.images.new(texture.name, 1, 1)
    image[MADE] = True
    image.pack(data=texture.png, data_len=len(texture.png))
    image.source, image.file_format, image.alpha_mode = "FILE", "PNG", "CHANNEL_PACKED"
    image.colorspace_settings.name = "sRGB" if texture.is_color else "Non-Color"
    return image
