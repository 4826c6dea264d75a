"""The .blend under repair. Probing wrecks the open file, so each step starts from the disk."""

import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..blendfile import open_blend
from ..exporter import run as export
from ..probe.pose import Pose
from ..progress import Progress, silent
from ..verify.check import Check, check_export, poses_for
from ..verify.options import VerifyOptions
from .apply import apply, by_name
from .instances import can_realize, is_child, realize
from .originals import MADE, is_as_repaired, original_of, restore
from .plan import Plan, Recipe


class Workshop:
    def __init__(self, path: Path, options: VerifyOptions, scratch: Path) -> None:
        """Opens the file, and takes back the earlier repairs that are to be made again.

        One that has been edited since is the user's own material now, and is taken as it stands.
        """
        self.path, self._scratch = path, scratch
        open_blend(path)
        self.export_options = export.options_for(bpy.context.scene, options.export_options)
        earlier = [m for m in bpy.data.materials if is_as_repaired(m) and _is_chosen(m, options)]
        self.restores = tuple(material.name_full for material in earlier)
        if options.materials is not None:
            originals = {m.name_full: original_of(m).name_full for m in earlier}
            options = replace(
                options, materials=tuple(originals.get(n, n) for n in options.materials)
            )
        self.options = options
        self.realized: list[str] = []
        """The objects whose instances the repair makes real."""
        restore(earlier)

    def reopen(self) -> None:
        open_blend(self.path)
        restore(m for m in bpy.data.materials if m.name_full in self.restores)

    def reopen_realized(self) -> dict[str, Any]:
        """Returns the objects by name, with stand-ins under the names of what they replace."""
        self.reopen()
        objects, pose = by_name(bpy.data.objects), self.pose_for_export()
        for name in self.realized:
            objects |= realize(objects[name], pose.modifiers)
        return objects

    def realize_too(self, instancers: Iterable[str]) -> None:
        """Opens the file with the instances of these objects made real too, where they can be."""
        objects = self.reopen_realized()
        for name in sorted(set(instancers) - set(self.realized)):
            if can_realize(objects[name]):
                self.realized.append(name)
                realize(objects[name], self.pose_for_export().modifiers)

    def plan(self, recipes: Iterable[Recipe]) -> Plan:
        recipes = tuple(recipes)
        wearers = [name for recipe in recipes for name in recipe.objects]
        realizes = tuple(p for p in self.realized if any(is_child(name, p) for name in wearers))
        return Plan(recipes, self.restores, realizes, bool(self.export_options.get("export_apply")))

    def pose_for_export(self) -> Pose:
        """Also goes to the exported frame."""
        pose = poses_for(self.export_options)[0]
        bpy.context.scene.frame_set(pose.frame)
        return pose

    def repair(self, plan: Plan) -> dict[Any, str]:
        """Opens the file with the plan applied. Returns each new material's original's name."""
        open_blend(self.path)
        return {copy: recipe.original for copy, recipe in apply(plan).items()}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def export(self) -> Path:
        return export.export_for_checking(self.new_folder(), self.export_options)

    def deliver(self, target: Path) -> Path:
        """Exports with all of the user's settings. Returns that file, or an uncompressed twin."""
        for stale in target.parent.rglob("*"):
            if stale.is_file():
                stale.unlink()
        # Images go into a folder of their own beside the file, and never over the user's.
        folder = self.export_options.get("export_texture_dir", "")
        if not (target.parent / folder).resolve().is_relative_to(target.parent.resolve()):
            folder = ""
        options = {**self.export_options, "export_keep_originals": False}
        options["export_texture_dir"] = folder or f"{target.stem}_textures"
        has_data = any(MADE in i and i.colorspace_settings.is_data for i in bpy.data.images)
        if has_data and options.get("export_image_format") == "JPEG":
            options["export_image_format"] = "AUTO"  # JPEG bleeds one channel into another
        export.export(target, options)
        if (
            options.get("export_draco_mesh_compression_enable")
            and b"KHR_draco" not in target.read_bytes()
        ):
            warnings.warn("this Blender wrote no Draco: it may lack the library", stacklevel=1)
        return self.export() if export.is_compressed(options) else target

    def check(
        self,
        exported: Path,
        progress: Progress = silent,
        aliases: Mapping[str, str] | None = None,
        materials: tuple[str, ...] | None = None,
    ) -> Check:
        """The original scene against an export of some other state of it."""
        self.reopen()
        options = replace(self.options, materials=materials or self.options.materials)
        return check_export(exported, self.export_options, options, progress, aliases)


def _is_chosen(repaired: Any, options: VerifyOptions) -> bool:
    names = {repaired.name_full, original_of(repaired).name_full}
    if options.materials is not None and names.isdisjoint(options.materials):
        return False
    if options.objects is None:
        return True
    wearers = {
        obj.name_full
        for obj in bpy.data.objects
        if any(slot.material == repaired for slot in obj.material_slots)
    }
    return bool(wearers) and wearers <= set(options.objects)  # others would lose their repair
