// Plays KHR_animation_pointer's channels on materials, which three.js's GLTFLoader skips.
import * as THREE from "three";

/** three.js's property for each of glTF's, by the end of its path. */
const FACTORS = {
  alphaCutoff: "alphaTest",
  anisotropyRotation: "anisotropyRotation",
  anisotropyStrength: "anisotropy",
  attenuationColor: "attenuationColor",
  attenuationDistance: "attenuationDistance",
  baseColorFactor: "color",
  clearcoatFactor: "clearcoat",
  "clearcoatNormalTexture/scale": "clearcoatNormalScale",
  clearcoatRoughnessFactor: "clearcoatRoughness",
  dispersion: "dispersion",
  emissiveFactor: "emissive",
  emissiveStrength: "emissiveIntensity",
  ior: "ior",
  iridescenceFactor: "iridescence",
  iridescenceIor: "iridescenceIOR",
  iridescenceThicknessMaximum: "iridescenceThicknessMaximum",
  iridescenceThicknessMinimum: "iridescenceThicknessMinimum",
  metallicFactor: "metalness",
  "normalTexture/scale": "normalScale",
  "occlusionTexture/strength": "aoMapIntensity",
  roughnessFactor: "roughness",
  sheenColorFactor: "sheenColor",
  sheenRoughnessFactor: "sheenRoughness",
  specularColorFactor: "specularColor",
  specularFactor: "specularIntensity",
  thicknessFactor: "thickness",
  transmissionFactor: "transmission",
};

/** The maps whose names are not glTF's with "Map" for "Texture". */
const MAPS = {
  baseColor: ["map"],
  metallicRoughness: ["metalnessMap", "roughnessMap"],
  occlusion: ["aoMap"],
  specular: ["specularIntensityMap"],
};

const TRANSFORM = /(\w+)Texture\/extensions\/KHR_texture_transform\/(offset|rotation|scale)$/;

/**
 * Adds the channels to `gltf.animations`, as tracks for a mixer on `gltf.scene`.
 *
 * A material may have many copies, so the tracks drive arrays on the scene, and not materials.
 *
 * @returns {Promise<() => void>} A function that gives each copy the present values.
 */
export async function addMaterialTracks({ parser, scene, animations }) {
  const driven = new Map(); // By the track's name.
  for (const [index, { channels, samplers }] of (parser.json.animations ?? []).entries()) {
    for (const { target, sampler } of channels) {
      const pointer = target.extensions?.KHR_animation_pointer?.pointer ?? "";
      const [, material, path] = pointer.match(/^\/materials\/(\d+)\/(.+)/) ?? [];
      const property = path && (await bind(parser, Number(material), path));
      if (!property) continue;
      const name = pointer.replaceAll("/", "_");
      driven.set(name, property);
      scene[name] = property.values;
      animations[index].tracks.push(await loadTrack(parser, `.${name}`, samplers[sampler]));
    }
    animations[index].resetDuration();
  }
  const byMaterial = Map.groupBy(driven.values(), ({ index }) => index);
  return () => {
    if (!driven.size) return;
    scene.traverse((mesh) => {
      for (const { set, values } of byMaterial.get(mesh.material?.userData.gltfIndex) ?? []) set(mesh, values);
    });
  };
}

/** A property's values at rest and a function that sets them on a mesh, if three.js has it. */
async function bind(parser, index, path) {
  const material = await parser.getDependency("material", index);
  const copies = [...parser.associations].filter(([one, { materials }]) => one.isMaterial && materials === index);
  const [, slot, part] = path.match(TRANSFORM) ?? [];
  const maps = slot ? (MAPS[slot] ?? [`${slot}Map`]).filter((name) => material[name]) : [];
  for (const [copy] of copies) {
    copy.userData.gltfIndex = index; // Later copies inherit it.
    for (const name of maps) copy[name] = copy[name].clone(); // Other materials may share it.
  }
  if (maps.length) return { index, ...bindTransform(material, maps, part === "scale" ? "repeat" : part) };

  const name = Object.entries(FACTORS).find(([end]) => `/${path}`.endsWith(`/${end}`))?.[1];
  const isUnused = name === "alphaTest" && parser.json.materials[index].alphaMode !== "MASK";
  return name in material && !isUnused ? { index, ...bindFactor(material, name) } : null;
}

function bindFactor(rest, name) {
  if (rest[name].isColor) {
    const hasAlpha = name === "color";
    const set = ({ material }, values) => {
      material[name].fromArray(values);
      if (hasAlpha) material.opacity = values[3];
    };
    return { values: hasAlpha ? [...rest.color, rest.opacity] : [...rest[name]], set };
  }
  if (rest[name].isVector2) {
    // The loader turns Y over where the mesh has no tangents.
    const set = ({ material, geometry }, [scale]) => material[name].set(scale, geometry.attributes.tangent ? scale : -scale);
    return { values: [rest[name].x], set };
  }
  return { values: [rest[name]], set: ({ material }, [value]) => (material[name] = value) };
}

function bindTransform(rest, maps, name) {
  const set = ({ material }, values) => {
    for (const texture of maps.map((map) => material[map]).filter(Boolean)) {
      if (name === "rotation") texture.rotation = values[0];
      else texture[name].fromArray(values);
      // three.js's own matrix would turn the texture before it stretches it.
      const { offset, repeat, rotation } = texture;
      texture.matrixAutoUpdate = false;
      const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
      texture.matrix.set(repeat.x * cos, repeat.y * sin, offset.x, -repeat.x * sin, repeat.y * cos, offset.y, 0, 0, 1);
    }
  };
  const value = rest[maps[0]][name];
  return { values: name === "rotation" ? [value] : [...value], set };
}

async function loadTrack(parser, name, { input, output, interpolation }) {
  const numbers = async (index) => {
    const accessor = await parser.getDependency("accessor", index);
    const { count, itemSize } = accessor;
    return Array.from({ length: count * itemSize }, (_, i) => accessor.getComponent(Math.floor(i / itemSize), i % itemSize));
  };
  const kind = interpolation === "STEP" ? THREE.InterpolateDiscrete : THREE.InterpolateLinear;
  const track = new THREE.NumberKeyframeTrack(name, await numbers(input), await numbers(output), kind);
  if (interpolation === "CUBICSPLINE") {
    track.createInterpolant = (result) => new Spline(track.times, track.values, track.getValueSize() / 3, result);
  }
  return track;
}

/** glTF's Hermite spline. Each key holds its tangent in, its value, and its tangent out. */
class Spline extends THREE.Interpolant {
  copySampleValue_(key) {
    return this.#blend(key, [1]);
  }

  interpolate_(next, start, time, end) {
    const span = end - start;
    const t = (time - start) / span;
    const rise = t * t * (3 - 2 * t);
    return this.#blend(next - 1, [1 - rise, span * t * (t - 1) ** 2, span * t * t * (t - 1), rise]);
  }

  /** The weights are for what is stored from a key's value on. */
  #blend(key, weights) {
    const { resultBuffer, sampleValues, valueSize } = this;
    for (let i = 0; i < valueSize; i++) {
      resultBuffer[i] = weights.reduce((sum, weight, row) => sum + weight * sampleValues[(3 * key + 1 + row) * valueSize + i], 0);
    }
    return resultBuffer;
  }
}
