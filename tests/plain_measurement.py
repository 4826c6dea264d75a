"""The measurement as docs/measurement.md defines it, done the slow way: no proof, no ranking, no
stand-in for a copy and nothing remembered. Every place gets its whole footprint in the full light.

It starts from Blender's own triangles of each object, and finds the file's point under each by
brute force. So it shares with the check only what one footprint's loss is.
"""

import numpy as np
from mathutils.bvhtree import BVHTree

from gltf_brdf.gltf import materials
from gltf_brdf.gltf.scene import by_node, instances
from gltf_brdf.gltf.surface import Points, scatter
from gltf_brdf.probe.query import Query
from gltf_brdf.probe.scene.owners import Owners
from gltf_brdf.verify.compare import footprint
from gltf_brdf.verify.compare.footprint import Footprints
from gltf_brdf.verify.compare.paired import PairedSamples
from gltf_brdf.verify.compare.pixels import formula_losses
from gltf_brdf.verify.measure.lattice import lattice
from gltf_brdf.verify.measure.scale import Scale

EVEN_POINTS, WORST_PLACES = 1024, 8
_AT_ONCE = 2048


def plain_losses(document, prober, pose, points=footprint.POINTS, enough=np.inf):
    """By Blender material. It is infinite where the file has no such faces.

    A material is left once it has lost `enough`, since no further place can lower its loss.
    """
    scene, drawn, losses = prober.geometry(pose), instances(document), {}
    wholes = by_node(surface.instance for surface in scene)
    for surface in scene:
        loss, copy = losses.get(surface.material, 0.0), _copy_in_file(surface, drawn)
        if copy is None:
            loss = np.inf
        elif loss <= enough:
            scale = Scale.of_object(wholes[surface.instance.node])
            at = _footprint_losses(document, prober, pose, surface, copy, points)
            even = at(scatter(copy, EVEN_POINTS), scale.detail)
            loss = max(loss, np.sort(even)[-2::-4][:WORST_PLACES].mean())
            places = lattice(copy, scale.smallest)
            for start in range(0, len(places), _AT_ONCE):
                if loss <= enough:
                    some = places.take(slice(start, start + _AT_ONCE))
                    loss = max(loss, 0.4 * at(some, scale.for_small_things.detail).max())
        losses[surface.material] = float(loss)
    return losses


def _copy_in_file(surface, drawn):
    """The file's instance of that object which has all its points, facing the same way."""
    points = scatter(surface.instance, 64)
    for instance in drawn:
        if surface.instance.names[0] in instance.names and instance.area:
            triangles = instance.primitive.triangles[:, :: instance.handedness]
            tree = BVHTree.FromPolygons(instance.positions().T.tolist(), triangles.tolist())
            hits = [tree.find_nearest(place) for place in points.position.T]
            normals = np.array([hit[1] for hit in hits]).T
            is_facing = (normals * points.face_normal).sum(axis=0).min() > 0.9
            if is_facing and max(hit[3] for hit in hits) < 1e-4:
                return instance
    return None


def _footprint_losses(document, prober, pose, surface, copy, count):
    owner, shader = Owners(prober.inventory).behind(surface), prober.shader(surface.material)
    material = materials.read(document, copy.primitive.material)

    def at(centres: Points, detail):
        query = Query(footprint.spread(centres, detail, count), owner, (shader,), run=count)
        (sample,) = prober.read([query], pose)[0].samples
        footprints, _, found = Footprints.found(len(centres), count, sample.indices)
        paired = PairedSamples.of(sample.take(found), material)
        assert paired.is_exact
        losses = np.zeros(len(footprints))
        # The very same values send the very same light.
        differing = np.flatnonzero(footprints.grouped(paired.may_differ).any(axis=1))
        some, chosen = footprints.take(differing)
        if len(differing):
            losses[differing] = formula_losses(
                paired.wanted.take(chosen),
                paired.held.take(chosen),
                some,
                surface=paired.points.normal[:, chosen],
            )
        return losses

    return at
