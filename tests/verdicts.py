"""Asks every way of checking for its verdicts on one generated scene."""

from dataclasses import replace

import bpy
import generated
import numpy as np
from plain_measurement import plain_losses
from scenes import save

from gltf_brdf.exporter.pose import exported_pose
from gltf_brdf.exporter.run import export_for_checking
from gltf_brdf.exporter.settings import options_for
from gltf_brdf.gltf.document import load
from gltf_brdf.probe.prober import Prober
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

TOLERANCE = VerifyOptions().tolerance


def losses_by_reference(blend, folder, **options):
    """The export, and each material's loss against the scene with its modifiers."""
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    settings = options_for(bpy.context.scene, {})
    file = export_for_checking(folder, settings)
    pose = replace(exported_pose(settings, bpy.context.scene.frame_current), modifiers=True)
    return file, plain_losses(load(file), Prober(), pose, **{"enough": 2 * TOLERANCE, **options})


def results(blend, against=None):
    return {one.name: one for one in verify_blend(blend, VerifyOptions(against=against)).materials}


def compared(seed, folder, **options):
    """What the scene is, and for each material the reference's loss and the results of a fresh
    check and of one against the file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    kind, blend = generated.build(seed), save(folder / "scene.blend")
    file, plain = losses_by_reference(blend, folder, **options)
    fresh, against = results(blend), results(blend, file)
    assert plain.keys() == fresh.keys() == against.keys(), kind
    return kind, {name: (plain[name], fresh[name], against[name]) for name in plain}


def verdict_of(loss):
    return "pass" if np.less_equal(loss, TOLERANCE) else "fail"
