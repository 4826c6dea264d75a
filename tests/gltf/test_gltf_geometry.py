"""Files, accessors, nodes and points on surfaces."""

import numpy as np
import pytest
from gltf_files import QUAD, File, grid

from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import accessors, document, scene
from gltf_brdf.gltf.surface import Points, scatter

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]


@pytest.fixture
def load(tmp_path):
    return lambda file: document.load(file.save(tmp_path / "test.glb"))


@pytest.fixture
def drawn(load):
    return lambda file, **options: scene.instances(load(file), **{"y_up": False} | options)


def corner(instance, which=1):
    return Points(instance, np.array([0]), np.eye(3)[:, [which]])


def test_every_container_gives_the_same_mesh(tmp_path):
    file = File()
    file.show()
    (tmp_path / "ü b%.bin").write_bytes(file.binary)
    containers = {
        "A.GLB": file.glb(),
        "data.gltf": file.gltf().encode(),
        "B.GLTF": file.gltf("%C3%BC%20b%25.bin").replace("\n", "\r\n").encode("utf-8-sig"),
    }
    for name, data in containers.items():
        (tmp_path / name).write_bytes(data)
        (instance,) = scene.instances(document.load(tmp_path / name))
        assert instance.primitive.attribute("POSITION").T.tolist() == QUAD["POSITION"]


@pytest.mark.parametrize("uri", ["https://example.invalid/a.bin", "//example.invalid/a.bin"])
def test_remote_buffers_are_refused(tmp_path, uri):
    file = File()
    file.show()
    (tmp_path / "a.gltf").write_text(file.gltf(uri))
    with pytest.raises(BrdfError, match="nothing is fetched"):
        scene.instances(document.load(tmp_path / "a.gltf"))[0].areas()


def test_strided_normalised_and_sparse_accessors(load):
    file = File()
    interleaved = file.view(np.int8([9, 127, -128, 9, 9, 0, -127, 9]).tobytes(), byteStride=4)
    pairs = {"componentType": 5120, "count": 2, "type": "VEC2", "normalized": True}
    file.add("accessors", bufferView=interleaved, byteOffset=1, **pairs)
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": file.view(b"\x7f\x7f")},
    }
    file.add("accessors", bufferView=interleaved, byteOffset=1, sparse=sparse, **pairs)
    file.add("accessors", sparse=sparse, **pairs)
    file.accessor([0, 13107, 65535], "uint16", normalized=True)
    file.accessor([0, 300], "uint16")
    found = [accessors.floats(load(file), index).T for index in range(5)]
    expected = (
        [[1, -1], [0, -1]],
        [[1, -1], [1, 1]],
        [[0, 0], [1, 1]],
        [[0], [0.2], [1]],
        [[0], [300]],
    )
    assert all(map(np.allclose, found, expected))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(0, []), (3, []), (4, [[0, 1, 2]]), (5, [[0, 1, 2], [1, 3, 2]]), (6, [[1, 2, 0], [2, 3, 0]])],
)
def test_modes(drawn, mode, expected):
    file = File()
    file.root(mesh=file.mesh(QUAD | {"indices": None}, mode=mode))
    (instance,) = drawn(file)
    assert instance.primitive.triangles.tolist() == expected
    assert len(scatter(instance, 10)) == (10 if expected else 0)


def test_transforms_compose_and_turn_to_z_up(drawn):
    file = File()
    child = file.add(
        "nodes", name="Child", mesh=file.mesh(), rotation=QUARTER_TURN, scale=[2, 3, 1]
    )
    file.root(
        name="Parent", children=[child], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]
    )
    (instance,) = drawn(file, y_up=True)
    assert instance.names == ("Child", "Parent")
    assert np.allclose(corner(instance).position[:, 0], [5, -7, 8])
    assert np.allclose(corner(instance).normal[:, 0], [0, -1, 0])
    assert np.allclose(instance.areas(), [3, 3])
    assert np.allclose(instance.bounds(), [[2, -7, 6], [5, -7, 8]])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_normals_follow_uneven_and_negative_scale(drawn, scale):
    file = File()
    file.show(QUAD | {"NORMAL": [[0.6, 0, 0.8]] * 4}, scale=[-3 * scale, scale, 4 * scale])
    points = corner(*drawn(file))
    assert np.allclose(points.normal[:, 0], [-(0.5**0.5), 0, 0.5**0.5])
    assert np.allclose(points.face_normal[:, 0], [0, 0, 1])
    assert np.allclose(points.tangent_frame(0)[1][:, 0], [0, 1, 0])


def test_gpu_instances_share_their_primitive(drawn):
    file = File()
    attributes = {"TRANSLATION": file.accessor([[1, 0, 0], [0, 2, 0]])}
    file.show(extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}}, scale=[2, 2, 2])
    first, second = drawn(file)
    assert first.primitive is second.primitive
    assert [i.matrix[:3, 3].tolist() for i in (first, second)] == [[2, 0, 0], [0, 4, 0]]


def test_scenes_and_variants(drawn):
    file = File()
    file.json["materials"] = [{}, {}, {}]
    mappings = [{"material": 2, "variants": [0]}, {"material": 0, "variants": [1]}]
    mesh = file.mesh(material=0, extensions={"KHR_materials_variants": {"mappings": mappings}})
    file.add("scenes", nodes=[file.root(mesh=mesh), file.add("nodes", mesh=mesh)])
    file.add("nodes", mesh=mesh, name="In no scene")
    assert [i.node for i in drawn(file)] == [0, 1]
    assert [i.primitive.variants for i in drawn(file, all_scenes=False)] == [(2,)]


def test_morph_weights_of_the_mesh_and_of_the_node(drawn):
    file = File()
    mesh = file.mesh(targets=[{"POSITION": file.accessor([[0, 0, 4]] * 4)}])
    file.json["meshes"][mesh]["weights"] = [0.5]
    file.root(mesh=mesh)
    file.root(mesh=mesh, weights=[0.25])
    assert [corner(i).position[2, 0] for i in drawn(file)] == [2, 1]
    assert [corner(i).position[2, 0] for i in drawn(file, morph=False)] == [0, 0]


def test_a_skin_follows_its_joints_and_not_its_node(drawn):
    file = File()
    joints = [file.root(), file.root(rotation=QUARTER_TURN, translation=[0, 0, 2])]
    unbind = np.eye(4)
    unbind[3, 0] = 1  # the matrix is stored by columns
    skin = file.add("skins", joints=joints, inverseBindMatrices=file.accessor([np.eye(4), unbind]))
    bound = {"JOINTS_0": file.accessor([[0, 1, 0, 0]] * 4, "uint8"), "NORMAL": [[1, 0, 0]] * 4}
    file.show(QUAD | bound | {"WEIGHTS_0": [[0.5, 0.5, 0, 0]] * 4}, skin=skin, scale=[9, 9, 9])
    points = corner(*drawn(file, y_up=True))
    assert np.allclose(points.position[:, 0], [0.5, -1, 1])
    assert np.allclose(points.normal[:, 0], [0.5**0.5, 0, 0.5**0.5])


@pytest.mark.parametrize("cells", [1, 8, 256])
@pytest.mark.parametrize("shuffled", [False, True])
def test_every_small_patch_gets_its_share_of_points(drawn, cells, shuffled):
    file, mesh = File(), grid(cells)
    mesh["POSITION"] = mesh["POSITION"] ** 2  # triangles of very different sizes
    if shuffled:
        mesh["indices"] = (
            np.random.default_rng(0).permutation(mesh["indices"].reshape(-1, 3)).ravel()
        )
    file.show(mesh)
    points = scatter(*drawn(file), 4096)
    assert points.weights.min() > 0
    assert np.allclose(points.weights.sum(axis=0), 1)
    counts, _, _ = np.histogram2d(*points.position[:2], bins=14, range=[(0, 1), (0, 1)])
    assert np.abs(counts - 4096 / 14**2).max() < 8  # random points would stray by about 13
    for axis in points.position[:2]:
        assert np.histogram(axis, 200, (0, 1))[0].min() >= 6


def test_points_avoid_degenerate_triangles(drawn):
    file = File()
    file.show(QUAD | {"indices": [0, 0, 1, 0, 1, 2, 3, 3, 3]})
    file.show(QUAD | {"indices": [0, 0, 1]})
    partly, flattened = drawn(file)
    assert set(scatter(partly, 100).triangles) == {1}
    assert len(scatter(flattened, 100)) == 0


@pytest.mark.parametrize(
    ("is_switched", "expected"), [(False, ["Plain"]), (True, ["Child", "Plain"])]
)
def test_a_hidden_node_hides_its_children_unless_an_animation_shows_it(
    drawn, is_switched, expected
):
    file, name = File(), "KHR_node_visibility"
    child = file.add("nodes", name="Child", mesh=file.mesh())
    parent = file.root(children=[child], extensions={name: {"visible": False}})
    file.show(name="Plain")
    file.json |= {"extensionsUsed": [name], "extensionsRequired": [name]}
    if is_switched:
        pointer = {"pointer": f"/nodes/{parent}/extensions/{name}/visible"}
        target = {"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}}
        keys = {"input": file.accessor([0, 1]), "output": file.accessor([0, 1], "uint8")}
        file.add("animations", channels=[{"sampler": 0, "target": target}], samplers=[keys])
    assert [instance.name for instance in drawn(file)] == expected
