// Lays the live picture under the render, and works out how far apart the two are.
import { run, show } from "./viewer.js";

const FULL_SCALE = 20; // The difference that the map shows as white.
const element = (id) => document.getElementById(id);

/** The CIELAB colour of each pixel of an image or a canvas, over mid grey. */
function cielab(source, width, height) {
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.fillStyle = "#777";
  context.fillRect(0, 0, width, height);
  context.drawImage(source, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const linear = (code) => (code <= 10 ? code / 3294.6 : ((code / 255 + 0.055) / 1.055) ** 2.4);
  const curve = (t) => (t > 0.008856 ? Math.cbrt(t) : 7.787 * t + 16 / 116);
  return Array.from({ length: width * height }, (_, pixel) => {
    const [r, g, b] = Array.from(data.subarray(4 * pixel, 4 * pixel + 3), linear);
    const x = curve(0.4339 * r + 0.3762 * g + 0.1899 * b);
    const y = curve(0.2126 * r + 0.7152 * g + 0.0722 * b);
    const z = curve(0.0177 * r + 0.1095 * g + 0.8728 * b);
    return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
  });
}

run(async () => {
  const render = element("render");
  await render.decode();
  const { naturalWidth: width, naturalHeight: height } = render;
  const viewer = await show(element("live"));
  viewer.controls.enabled = false;
  viewer.resize(width, height);

  const wanted = cielab(render, width, height);
  const differences = cielab(element("live"), width, height).map((color, pixel) =>
    Math.hypot(...color.map((value, axis) => value - wanted[pixel][axis])));
  const map = new ImageData(width, height);
  differences.forEach((difference, pixel) => {
    const heat = (765 * difference) / FULL_SCALE;
    map.data.set([heat, heat - 255, heat - 510, 255], 4 * pixel);
  });
  Object.assign(element("map"), { width, height }).getContext("2d").putImageData(map, 0, 0);
  element("mean").value = (differences.reduce((sum, one) => sum + one) / differences.length).toFixed(1);
  element("scale").textContent = FULL_SCALE;

  const slide = () => (render.style.clipPath = `inset(0 ${100 - element("slider").value}% 0 0)`);
  element("slider").addEventListener("input", slide);
  slide();
});
