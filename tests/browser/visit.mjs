// Visits pages in headless Chromium, and prints what their scripts return as a JSON list.
//
//   node visit.mjs NODE_MODULES CHROMIUM < visits.json
//
// Each visit has a `url`, a `size`, and `steps`, each with an optional `script` and `picture`.
// three.js comes from NODE_MODULES, and nothing but the loopback address can be reached.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const [modules, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(path.join(modules, "any.js"))("playwright-core");
const browser = await chromium.launch({
  executablePath,
  chromiumSandbox: process.getuid?.() !== 0, // Chromium refuses it to root.
  args: [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
const results = [];
try {
  for (const { url, size: [width, height], steps } of JSON.parse(fs.readFileSync(0, "utf8"))) {
    const page = await browser.newPage({ viewport: { width, height } });
    page.setDefaultTimeout(300_000);
    const failure = new Promise((_, reject) => {
      page.on("pageerror", reject);
      page.on("console", (message) => message.type() === "error" && reject(new Error(message.text())));
    });
    await page.route(/three@0\.188\.0\//, (route) => route.fulfill({
      path: path.join(modules, "three", route.request().url().split("three@0.188.0/")[1]),
      headers: { "access-control-allow-origin": "*" },
    }));
    const visit = async () => {
      await page.goto(url);
      await page.waitForSelector("html[data-ready]", { state: "attached" });
      for (const { script, picture } of steps) {
        if (script) results.push((await page.evaluate(`(async () => { ${script} })()`)) ?? null);
        if (picture) await page.screenshot({ path: picture });
      }
    };
    await Promise.race([failure, visit()]);
    await page.close();
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify(results));
