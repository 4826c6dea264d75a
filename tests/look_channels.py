"""A material with KHR_animation_pointer's channels, beside a still twin, for a look's page."""

import shutil
from functools import reduce

import numpy as np
from gltf_files import material, png

from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.edit.editor import Editor, copied
from gltf_brdf.gltf.edit.textures import Textures
from gltf_brdf.gltf.edit.write import files_of

PBR = "pbrMetallicRoughness/"
PLACING = f"{PBR}baseColorTexture/extensions/KHR_texture_transform/"

CHANNELS = {
    f"{PBR}baseColorFactor": ("LINEAR", [[1, 1, 0, 1], [0, 0.2, 1, 0.6]], [0.75, 0.8, 0.25, 0.9]),
    f"{PBR}metallicFactor": ("STEP", [0.5, 1], 0.5),
    "emissiveFactor": ("LINEAR", [[0, 0, 0], [0, 0, 0.8]], [0, 0, 0.2]),
    "alphaCutoff": ("CUBICSPLINE", [9, 0, 0.8, -0.8, 0.64, 9], 0.4),
    f"{PLACING}offset": (
        "CUBICSPLINE",
        [[9, 9], [0, 0], [1, 0], [0, 1], [0, 0], [9, 9]],
        [9 / 32, -3 / 32],
    ),
    f"{PLACING}rotation": ("LINEAR", [0, 2], 0.5),
    f"{PLACING}scale": ("STEP", [[9, 20], [1, 1]], [9, 20]),
}
"""Keys at 0 and 2 s, and what the specification makes of them at 0.5 s. There a spline weighs its
values by 27/32 and 5/32, and the tangents between them by 9/32 and -3/32."""


def copy_with_twins(site, folder):
    """With two more materials: "Played" in the first clip, and "Still" as that is at 0.5 s."""
    model = shutil.copytree(site, folder) / "scene.glb"
    editor = Editor(load(model))
    texels = png(np.random.default_rng(0).integers(60, 256, (4, 4, 4)))
    image = Textures(editor).add_image("Pattern", texels, "image/png")
    played = material() | {"name": "Played", "alphaMode": "MASK"}
    played["pbrMetallicRoughness"]["baseColorTexture"] = {
        "index": editor.add("textures", {"source": image}),
        "extensions": {"KHR_texture_transform": {}},
    }
    still, clip = copied(played) | {"name": "Still"}, editor.all("animations")[0]
    index = editor.add("materials", played)
    editor.add("materials", still)

    def accessor(values):
        return editor.add_attribute(np.float32(values).reshape(len(values), -1), {"min": None})

    for path, (interpolation, keys, value) in CHANNELS.items():
        pointer = {"KHR_animation_pointer": {"pointer": f"/materials/{index}/{path}"}}
        target = {"path": "pointer", "extensions": pointer}
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
        sampler = {"input": accessor([0, 2]), "output": accessor(keys)}
        clip["samplers"].append(sampler | {"interpolation": interpolation})
        *owners, key = path.split("/")
        reduce(dict.get, owners, still)[key] = value
    model.write_bytes(files_of(editor, model)[model])
    return folder


def showing(node, name, seconds):
    """A script that draws index.html at a time in that clip, with a node in another material."""
    return f"""const {{ AnimationMixer }} = await import("three");
        const {{ parser, scene, animations }} = viewer.look.gltf;
        const index = parser.json.materials.findIndex((one) => one.name === "{name}");
        scene.getObjectByName("{node}").material = await parser.getDependency("material", index);
        const mixer = new AnimationMixer(scene);
        mixer.clipAction(animations[0]).play();
        mixer.setTime({seconds});
        viewer.draw();
        mixer.stopAllAction();"""
