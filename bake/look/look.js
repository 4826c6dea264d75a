/**
 * Shows a model as Blender rendered it: with the scene's light map, panoramas and view transform.
 *
 *   const look = await loadLook("path/to/folder/");
 *   scene.add(look.model, look.background);
 *   const camera = look.createCamera(width / height);
 *   renderer.setAnimationLoop(() => look.render(renderer, scene, camera));
 *
 * It needs three.js r188 and its WebGLRenderer. Add no lights: they are in the bake.
 */
import * as THREE from "three";
import { EXRLoader } from "three/addons/loaders/EXRLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { LUTCubeLoader } from "three/addons/loaders/LUTCubeLoader.js";
import { FullScreenQuad } from "three/addons/postprocessing/Pass.js";
import { addMaterialTracks } from "./pointers.js";

/**
 * Loads what `bake look` wrote.
 *
 * @param {string} [folder] Its URL, ending in a slash.
 * @param {GLTFLoader} [loader] Your own, if it has plugins or decoders that you have set up.
 * @returns {Promise<Look>}
 */
export async function loadLook(folder = "./", loader = undefined) {
  const files = new THREE.FileLoader().setPath(folder).setResponseType("json");
  const settings = await files.loadAsync("look.json");
  const image = async (name) => {
    const texture = await new EXRLoader().loadAsync(folder + name);
    const mapping = THREE.EquirectangularReflectionMapping;
    return Object.assign(texture, { mapping, wrapS: THREE.RepeatWrapping });
  };
  const panorama = async (one) => {
    const [light, nearness] = await Promise.all([image(one.light), image(one.nearness)]);
    return { ...one, light, nearness };
  };
  loader ??= await loaderFor(settings.extensions);
  const [gltf, table, sky, ...panoramas] = await Promise.all([
    loader.loadAsync(folder + settings.model),
    new LUTCubeLoader().setType(THREE.FloatType).loadAsync(folder + settings.table.file),
    settings.background && image(settings.background),
    ...settings.panoramas.map(panorama),
  ]);
  const nodes = await gltf.parser.getDependencies("node");
  const index = gltf.parser.json.materials?.find((m) => m.extensions?.MOZ_lightmap)?.extensions.MOZ_lightmap.index;
  const lightMap = index === undefined ? null : await gltf.parser.getDependency("texture", index);
  const animate = await addMaterialTracks(gltf);
  return new Look(settings, gltf, nodes, { lightMap, table: table.texture3D, sky, panoramas }, animate);
}

export class Look {
  #textures;
  #display;
  #animate;
  #frame = new THREE.WebGLRenderTarget(1, 1, { type: THREE.HalfFloatType, samples: 4 });
  #meshes = new Map(); // For each, its panorama, its mirror and the material that it was last given.
  #mirror;

  constructor(settings, gltf, nodes, textures, animate) {
    /** The content of look.json. */
    this.settings = settings;
    /** What GLTFLoader returned, with the animations. Those of materials need a mixer on `model`. */
    this.gltf = gltf;
    /** The model, for your scene. */
    this.model = gltf.scene;
    /** The world behind it, for your scene. It is empty if the render's film is transparent. */
    this.background = textures.sky ? skyMesh(textures.sky) : new THREE.Group();

    this.#textures = textures;
    this.#animate = animate;
    this.#display = new FullScreenQuad(displayMaterial(textures.table, settings));
    if (textures.lightMap) textures.lightMap.colorSpace = THREE.SRGBColorSpace;
    // A node with several materials is a group of meshes, which are not nodes themselves.
    const isNode = new Set(nodes);
    const meshesOf = (index) =>
      [nodes[index], ...nodes[index].children.filter((child) => !isNode.has(child))].filter((o) => o.isMesh);
    for (const panorama of textures.panoramas) {
      for (const mesh of panorama.nodes.flatMap(meshesOf)) this.#meshes.set(mesh, { panorama });
    }
    for (const mesh of settings.hidden.flatMap(meshesOf)) mesh.layers.disableAll(); // Children stay.
    if (settings.mirror) {
      this.#mirror = new Mirror(settings.mirror.height, settings.mirror.shown.flatMap(meshesOf));
      for (const mesh of meshesOf(settings.mirror.node)) this.#meshes.get(mesh).mirror = this.#mirror;
    }
  }

  /**
   * One of the scene's cameras. `userData.target` is a point to orbit round.
   *
   * @param {number} aspect The canvas's width over its height.
   * @param {string} [name] As in Blender. By default, the active camera.
   */
  createCamera(aspect, name = undefined) {
    const view = this.settings.cameras.find((one) => name === undefined || one.name === name);
    if (!view) throw new Error(`The scene has no camera named "${name}"`);
    const camera = view.orthographic ? new THREE.OrthographicCamera() : new THREE.PerspectiveCamera();
    Object.assign(camera, { name: view.name, near: view.near, far: view.far });
    camera.userData = { window: view.window, target: new THREE.Vector3(...view.target) };
    camera.applyMatrix4(new THREE.Matrix4().fromArray(view.matrix));
    this.fitCamera(camera, aspect);
    return camera;
  }

  /** Makes a camera from `createCamera` show all of Blender's frame in a canvas of this shape. */
  fitCamera(camera, aspect) {
    const [left, bottom, right, top] = camera.userData.window;
    const height = Math.max(top - bottom, (right - left) / aspect);
    const width = height * aspect;
    if (camera.isPerspectiveCamera) camera.fov = THREE.MathUtils.radToDeg(2 * Math.atan(height / 2));
    else Object.assign(camera, { left: -width / 2, right: width / 2, bottom: -height / 2, top: height / 2 });
    camera.setViewOffset(width, height, (left + right) / 2, -(bottom + top) / 2, width, height); // Lens shift.
  }

  /** Draws a frame through Blender's view transform. Call it in place of `renderer.render`. */
  render(renderer, scene, camera) {
    for (const [mesh, state] of this.#meshes) {
      // A material that you assign, such as a variant's, is lit from the next frame on.
      if (mesh.material !== state.material) {
        mesh.material = state.material = litMaterial(mesh, this.#textures.lightMap, state);
      }
    }
    this.#animate();
    const target = renderer.getRenderTarget();
    const size = target ?? renderer.getDrawingBufferSize(new THREE.Vector2());
    const scale = size.width * size.height > SUPERSAMPLED_PIXELS ? 1 : 2;
    this.#frame.setSize(size.width * scale, size.height * scale);
    this.#display.material.uniforms.frame.value = this.#frame.texture;
    this.#display.material.uniforms.scale.value = scale;
    this.#mirror?.render(renderer, scene, camera, this.#frame);
    renderer.setRenderTarget(this.#frame);
    renderer.render(scene, camera);
    renderer.setRenderTarget(target);
    this.#display.render(renderer);
  }

  /** Frees what the model and its light hold on the GPU. */
  dispose() {
    const { panoramas, ...others } = this.#textures;
    const owned = [this.#frame, this.#mirror?.image, this.#display.material, ...Object.values(others)];
    owned.push(...panoramas.flatMap(({ light, nearness }) => [light, nearness]));
    for (const { geometry, material } of [...this.#meshes.keys(), this.background]) {
      owned.push(geometry, material, ...Object.values(material ?? {}).filter((value) => value?.isTexture));
    }
    for (const one of owned) one?.dispose();
  }
}

const SUPERSAMPLED_PIXELS = 1e6; // A larger canvas has pixels so small that one sample will do.

/** The image, in a polished and level top, of what stands on it. */
class Mirror {
  static LAYER = 31;
  image = new THREE.WebGLRenderTarget(1, 1, {
    type: THREE.HalfFloatType,
    generateMipmaps: true,
    minFilter: THREE.LinearMipmapLinearFilter,
  });

  constructor(height, meshes) {
    this.uniforms = { mirrorImage: { value: this.image.texture }, mirrorHeight: { value: height } };
    this.reflection = new THREE.Matrix4().makeScale(1, -1, 1).setPosition(0, 2 * height, 0);
    for (const mesh of meshes) mesh.layers.enable(Mirror.LAYER);
  }

  /** From under the top. Left and right are swapped too, so that triangles keep their fronts. */
  render(renderer, scene, camera, { width, height }) {
    const swap = new THREE.Matrix4().makeScale(-1, 1, 1);
    const eye = new camera.constructor();
    camera.updateWorldMatrix(true, false);
    eye.applyMatrix4(this.reflection.clone().multiply(camera.matrixWorld).multiply(swap));
    eye.projectionMatrix.copy(swap).multiply(camera.projectionMatrix).multiply(swap);
    eye.layers.set(Mirror.LAYER);
    const alpha = renderer.getClearAlpha();
    this.image.setSize(width, height);
    renderer.setRenderTarget(this.image);
    renderer.setClearAlpha(0);
    renderer.render(scene, eye);
    renderer.setClearAlpha(alpha);
  }
}

/** Decoders are fetched only for a model that needs them. */
async function loaderFor(extensions) {
  const loader = new GLTFLoader();
  if (extensions.includes("KHR_draco_mesh_compression")) {
    const { DRACOLoader } = await import("three/addons/loaders/DRACOLoader.js");
    loader.setDRACOLoader(new DRACOLoader());
  }
  if (extensions.some((name) => name.endsWith("_meshopt_compression"))) {
    const { MeshoptDecoder } = await import("three/addons/libs/meshopt_decoder.module.js");
    loader.setMeshoptDecoder(MeshoptDecoder);
  }
  if (extensions.includes("KHR_texture_basisu")) {
    const { KTX2Loader } = await import("three/addons/loaders/KTX2Loader.js");
    const renderer = new THREE.WebGLRenderer(); // Only to ask which formats the GPU has.
    loader.setKTX2Loader(new KTX2Loader().detectSupport(renderer));
    renderer.dispose();
  }
  return loader;
}

/** A copy of the mesh's material, with its panorama for reflections and the light map for the rest. */
function litMaterial({ material: source, geometry }, lightMap, { panorama, mirror }) {
  if (!source.isMeshStandardMaterial) return source;
  const material = source.clone();
  material.envMap = panorama.light;
  material.defines = { ...source.defines, MIRROR: Boolean(mirror) };
  for (const value of Object.values(material)) if (value?.isTexture) value.anisotropy = 8;

  const baked = source.userData.gltfExtensions?.MOZ_lightmap;
  const uvs = baked && (geometry.attributes[`uv${baked.texCoord}`] ?? geometry.attributes[`texcoord_${baked.texCoord}`]);
  if (uvs) {
    geometry.setAttribute("frontUv", uvs).setAttribute("backUv", geometry.attributes._lightmap_back ?? uvs);
    material.defines.BAKED = "";
    material.aoMap = null; // The light map has the real thing.
  }
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, mirror?.uniforms, {
      bakedLight: { value: lightMap },
      bakedIntensity: { value: baked?.intensity },
      panoramaPosition: { value: new THREE.Vector3(...panorama.position) },
      panoramaNearness: { value: panorama.nearness },
    });
    shader.vertexShader = shader.vertexShader.replace("void main() {", VERTEX_START);
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", FRAGMENT_START)
      .replace("#include <lights_fragment_maps>", BAKED_LIGHT);
  };
  return material;
}

const VERTEX_START = /* glsl */ `
  #ifdef BAKED
    in vec2 frontUv, backUv;
    centroid out vec4 bakedUvs; // A sample beside a thin triangle would read another chart.
  #endif
  void main() {
  #ifdef BAKED
    bakedUvs = vec4(frontUv, backUv);
  #endif
`;

const FRAGMENT_START = /* glsl */ `
  #ifdef BAKED
    centroid in vec4 bakedUvs;
    uniform sampler2D bakedLight;
    uniform float bakedIntensity;
  #endif
  uniform vec3 panoramaPosition;
  uniform sampler2D panoramaNearness;

  vec3 worldPosition() {
    return cameraPosition - vViewPosition * mat3(viewMatrix);
  }

  #ifdef MIRROR
    uniform sampler2D mirrorImage;
    uniform float mirrorHeight;

    // It is blurred as if all that it shows stood a third of the frame away.
    vec4 mirrored(vec3 normal, float roughness) {
      bool isOnTop = abs(worldPosition().y - mirrorHeight) < 1e-3 * length(vViewPosition);
      vec2 size = vec2(textureSize(mirrorImage, 0)), place = vec2(size.x - gl_FragCoord.x, gl_FragCoord.y);
      float blur = max(roughness * roughness * size.y / 3.0, 1.0);
      vec4 sum = vec4(0.0);
      for (float i = -1.5; i < 2.0; i++) sum += textureLod(mirrorImage, (place + vec2(0.0, i * blur)) / size, log2(blur));
      return isOnTop && (normal * mat3(viewMatrix)).y > 0.9 ? sum / 4.0 : vec4(0.0);
    }
  #endif

  // The direction in which the panorama shows what a ray from this point meets. Each round takes
  // the surroundings for a sphere, as far away as they are in the last round's direction.
  vec3 withParallax(vec3 ray, float roughness) {
    vec3 offset = worldPosition() - panoramaPosition;
    vec3 lobes = max(1.0 - abs(min(roughness / 0.35, 2.0) - vec3(0.0, 1.0, 2.0)), 0.0);
    vec3 direction = ray;
    for (int i = 0; i < 3; i++) {
      vec3 start = offset * dot(lobes, textureLod(panoramaNearness, equirectUv(direction), 0.0).rgb);
      start /= max(2.0 * length(start), 1.0); // Nearer to the sphere, the guess does more harm than good.
      float along = dot(start, ray);
      direction = start + ray * (sqrt(along * along + 1.0 - dot(start, start)) - along);
    }
    return direction;
  }

  // "share" is how much of the panorama's light really arrives here, and "mean" its mean radiance.
  vec3 reflection(vec3 view, vec3 normal, float roughness, vec3 share, vec3 mean) {
    vec3 ray = normalize(mix(reflect(-view, normal), normal, pow4(roughness))) * mat3(viewMatrix);
    vec3 light = textureLod(envMap, withParallax(ray, roughness), roughnessToMip(roughness)).rgb;
    // A rough reflection is shadowed as diffuse light is. A sharp one loses only what is bright.
    vec3 sharp = max(light * sqrt(min(share, 1.0)), min(light, mean));
    light = mix(sharp, light * share, smoothstep(0.2, 0.7, roughness));
    #ifdef MIRROR
      vec4 image = mirrored(normal, roughness);
      light = light * (1.0 - image.a) + image.rgb;
    #endif
    return light;
  }

  // What Fresnel's equations, which Cycles uses, add to Schlick's curve for an IOR of 1.5.
  float beyondSchlick(vec3 view, vec3 normal, float roughness) {
    float c = saturate(dot(view, normal));
    float g = sqrt(1.25 + c * c), a = (g - c) / (g + c), b = (c * (g + c) - 1.0) / (c * (g - c) + 1.0);
    float excess = 0.5 * a * a * (1.0 + b * b) - mix(0.04, 1.0, pow(1.0 - c, 5.0));
    return excess * pow2(1.0 - roughness * roughness); // A rough surface averages it away.
  }

  void main() {
`;

const BAKED_LIGHT = /* glsl */ `
  vec3 share = vec3(1.0), mean = vec3(0.0);
  #ifdef BAKED
    vec4 texel = texture2D(bakedLight, gl_FrontFacing ? bakedUvs.xy : bakedUvs.zw);
    float least = 1e-3 * bakedIntensity;
    vec3 unshadowed = getIBLIrradiance(nonPerturbedNormal) + least;
    share = texel.rgb / texel.a * bakedIntensity / unshadowed;
    mean = share * unshadowed * RECIPROCAL_PI;
    // The light map knows nothing of normal maps, so the panorama says what they change.
    irradiance += share * min(getIBLIrradiance(normal) + least, 2.0 * unshadowed);
  #else
    irradiance += getIBLIrradiance(normal);
  #endif

  vec3 view = geometryViewDir, bent = normal;
  #ifdef USE_ANISOTROPY
    bent = getAnisotropyBentNormal(view, normal, material.roughness, material.anisotropyB, material.anisotropy);
  #endif
  radiance += reflection(view, bent, material.roughness, share, mean);
  material.specularColor += beyondSchlick(view, normal, material.roughness) * min(material.specularColor / 0.04, 1.0);
  #ifdef USE_CLEARCOAT
    clearcoatRadiance += reflection(view, clearcoatNormal, material.clearcoatRoughness, share, mean);
    material.clearcoatF0 += beyondSchlick(view, clearcoatNormal, material.clearcoatRoughness);
  #endif
`;

/** Fills the frame behind everything, through any kind of camera. */
function skyMesh(sky) {
  const material = new THREE.ShaderMaterial({
    uniforms: { sky: { value: sky } },
    depthWrite: false,
    vertexShader: /* glsl */ `
      out vec3 direction;
      void main() {
        vec3 ahead = vec3((position.xy + projectionMatrix[2].xy) / vec2(projectionMatrix[0].x, projectionMatrix[1].y), -1.0);
        direction = (isOrthographic ? vec3(0.0, 0.0, -1.0) : ahead) * mat3(viewMatrix);
        gl_Position = vec4(position.xy, 1.0, 1.0);
      }`,
    fragmentShader: /* glsl */ `
      #include <common>
      uniform sampler2D sky;
      in vec3 direction;
      void main() {
        gl_FragColor = vec4(textureLod(sky, equirectUv(normalize(direction)), 0.0).rgb, 1.0);
      }`,
  });
  const mesh = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
  return Object.assign(mesh, { frustumCulled: false, raycast() {} });
}

/** Cycles' pixel filter on linear light, and then the table. */
function displayMaterial(table, { table: { low, high }, filterWidth }) {
  table.minFilter = table.magFilter = THREE.NearestFilter; // Not every GPU can filter floats.
  const uniforms = { frame: null, scale: 1, table, low, high, filterWidth };
  return new THREE.ShaderMaterial({
    uniforms: Object.fromEntries(Object.entries(uniforms).map(([name, value]) => [name, { value }])),
    depthTest: false,
    vertexShader: /* glsl */ `void main() { gl_Position = vec4(position.xy, 0.0, 1.0); }`,
    fragmentShader: /* glsl */ `
      uniform sampler2D frame;
      uniform highp sampler3D table;
      uniform float scale, low, high, filterWidth;

      // A Gaussian that is as wide as Cycles' Blackman-Harris window, less what a sample covers.
      vec4 filtered() {
        float variance = max(pow(0.28 * filterWidth, 2.0) - 1.0 / (12.0 * scale * scale), 0.01);
        vec4 sum = vec4(0.0);
        float total = 0.0;
        for (float y = -1.0; y <= scale; y++) for (float x = -1.0; x <= scale; x++) {
          vec2 texel = floor(gl_FragCoord.xy) * scale + vec2(x, y) + 0.5;
          vec2 offset = texel / scale - gl_FragCoord.xy;
          float weight = exp(-dot(offset, offset) / (2.0 * variance));
          sum += weight * clamp(textureLod(frame, texel / vec2(textureSize(frame, 0)), 0.0), 0.0, 6e4);
          total += weight;
        }
        return sum / total;
      }

      // Tetrahedral interpolation, which keeps grey grey.
      vec3 displayed(vec3 light) {
        float last = float(textureSize(table, 0).x - 1);
        vec3 place = clamp((log2(light + exp2(low)) - low) / (high - low), 0.0, 0.99999) * last;
        vec3 within = fract(place);
        vec3 order = vec3(within.x >= within.y, within.y >= within.z, within.z > within.x);
        vec3 first = min(order, 1.0 - order.zxy), second = max(order, 1.0 - order.zxy);
        float most = dot(within, first), middle = dot(within, second) - most;
        float least = dot(within, 1.0 - second);
        ivec3 corner = ivec3(place);
        return texelFetch(table, corner, 0).rgb * (1.0 - most)
          + texelFetch(table, corner + ivec3(first), 0).rgb * (most - middle)
          + texelFetch(table, corner + ivec3(second), 0).rgb * (middle - least)
          + texelFetch(table, corner + 1, 0).rgb * least;
      }

      void main() {
        vec4 light = filtered();
        gl_FragColor = vec4(displayed(light.rgb / max(light.a, 1e-4)), 1.0) * min(light.a, 1.0);
      }`,
  });
}
