// Runs pages in headless Chromium, and saves what each draws as NAME.rgba beside it.
//
//   node loading.mjs PACKAGES FOLDER NAME...
//
// Each FOLDER/NAME.js leaves a WebGL canvas in the document. PACKAGES holds the node_modules.
import fs from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";

const [packages, folder, ...names] = process.argv.slice(2);
const require = createRequire(path.resolve(packages, "package.json"));

const server = http.createServer((request, response) => {
  const file = path.join(folder, path.basename(request.url));
  if (request.url === "/") response.end('<!doctype html><link rel="icon" href="data:,"><body>');
  else if (!fs.existsSync(file)) response.writeHead(404).end();
  else response.writeHead(200, file.endsWith(".js") ? { "content-type": "text/javascript" } : {}).end(fs.readFileSync(file));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

await require("esbuild").build({
  entryPoints: names.map((name) => path.join(folder, `${name}.js`)),
  nodePaths: [path.resolve(packages, "node_modules")],
  outdir: folder, entryNames: "[name].bundle", bundle: true, format: "esm", external: ["node:*"], logLevel: "error",
});
const browser = await require("playwright-core").chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
try {
  for (const name of names) {
    const page = await browser.newPage();
    page.on("console", (message) => message.type() === "error" && console.error(name, message.text()));
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    const pixels = await page.evaluate(async (script) => {
      await import(script);
      const canvas = document.querySelector("canvas");
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      return [...copy.getImageData(0, 0, canvas.width, canvas.height).data];
    }, `/${name}.bundle.js`);
    fs.writeFileSync(path.join(folder, `${name}.rgba`), Buffer.from(pixels));
    await page.close();
  }
} finally {
  await browser.close();
  server.close();
}
