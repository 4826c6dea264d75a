// What index.html and compare.html share: the look on a canvas, with orbit controls.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { loadLook } from "./look.js";

/** Draws the first frame, and another whenever the view changes. Space plays the animations. */
export async function show(canvas, cameraName = undefined) {
  const look = await loadLook();
  const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, preserveDrawingBuffer: true });
  const scene = new THREE.Scene().add(look.model, look.background);
  const camera = look.createCamera(1, cameraName);
  const draw = () => look.render(renderer, scene, camera);

  // The controls hold their camera upright, so they move a stand-in, and a tilted lens stays so.
  const handle = camera.clone();
  const controls = new OrbitControls(handle, canvas);
  controls.target.copy(camera.userData.target);
  handle.position.copy(camera.position);
  controls.update();
  controls.saveState();
  const tilt = handle.quaternion.clone().invert().multiply(camera.quaternion);
  let isStale = false;
  controls.addEventListener("change", () => {
    camera.position.copy(handle.position);
    camera.quaternion.multiplyQuaternions(handle.quaternion, tilt);
    camera.zoom = handle.zoom;
    camera.updateProjectionMatrix();
    isStale = true;
  });

  const resize = (width, height) => {
    renderer.setSize(width, height, false);
    for (const one of [camera, handle]) look.fitCamera(one, width / height);
    draw();
  };

  const mixer = new THREE.AnimationMixer(look.model);
  const timer = new THREE.Timer();
  let isPlaying = false;
  addEventListener("keydown", ({ code }) => {
    if (code !== "Space") return;
    isPlaying = !isPlaying;
    // Clips that move the same thing are alternatives, such as a walk and a run.
    const moved = new Set();
    for (const clip of look.gltf.animations) {
      if (clip.tracks.some(({ name }) => moved.has(name))) continue;
      for (const { name } of clip.tracks) moved.add(name);
      mixer.clipAction(clip).play();
    }
  });
  renderer.setAnimationLoop(() => {
    timer.update();
    if (isPlaying) mixer.update(timer.getDelta());
    if (isPlaying || isStale) draw();
    isStale = false;
  });
  return { look, renderer, scene, camera, controls, draw, resize };
}

/** Runs a page. Sets data-ready on <html> after it, or else says what went wrong. */
export async function run(page) {
  try {
    await page();
    await new Promise(requestAnimationFrame);
    document.documentElement.dataset.ready = "";
  } catch (error) {
    document.body.textContent = `The look could not be shown: ${error.message}`;
    throw error;
  }
}
