// Uses a report's page as a reader would, and prints what it saw as JSON.
//
//   node report.mjs NODE_MODULES chrome|firefox EXECUTABLE PAGE_URL
//
// Puppeteer, because Playwright cannot drive the Firefox that distributions ship.
import { createRequire } from "node:module";
import path from "node:path";

const [modules, kind, executablePath, url] = process.argv.slice(2);
const puppeteer = createRequire(path.join(modules, "any.js"))("puppeteer-core");
const sandbox = process.getuid?.() === 0 ? ["--no-sandbox"] : []; // Chromium refuses it to root.
const browser = await puppeteer.launch({
  browser: kind,
  executablePath,
  timeout: 120_000,
  args: kind === "chrome" ? [...sandbox, "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"] : [],
  extraPrefsFirefox: { "layout.css.prefers-color-scheme.content-override": 0, "network.dns.disabled": true },
});
const seen = { errors: [] };
try {
  const [page] = await browser.pages();
  page.on("pageerror", (error) => seen.errors.push(error.message));
  if (kind === "chrome") await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await page.setViewport({ width: 900, height: 600 });
  await page.goto(url);

  const settle = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const cards = async () => {
    await settle();
    return page.$$eval(".material", (all) => all.filter((one) => one.checkVisibility()).map((one) => one.dataset.name));
  };
  const view = async () => ({
    cards: await cards(),
    ...(await page.$eval("#filter", ({ elements }) => ({ verdict: elements.verdict.value, search: elements.search.value }))),
  });
  const back = () => page.evaluate(() => new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    history.back();
  }));

  seen.all = await cards();
  await page.click("label:has([value=fail])");
  await page.type("[type=search]", "oak");
  seen.filtered = await view();
  await page.reload();
  seen.reloaded = await view();
  await back();
  seen.back = await view();
  await back();
  seen.start = await view();

  seen.found = {};
  for (const words of JSON.parse(process.env.SEARCHES)) {
    await page.$eval("[type=search]", (input, value) => {
      input.value = value;
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }, words);
    seen.found[words] = await cards();
  }

  await page.click(".files li:nth-child(2) a");
  seen.ofFile = await cards();
  await page.click("#shown a");
  await settle();

  const link = await page.$eval(".material:last-of-type .link", (one) => one.href);
  await page.goto("about:blank");
  await page.goto(link);
  await settle();
  seen.linked = await page.evaluate(() => {
    const card = document.activeElement.closest(".material"), { top } = card.getBoundingClientRect();
    const isInView = top >= document.forms[0].getBoundingClientRect().bottom && top < innerHeight;
    return { name: card.dataset.name, isOpen: card.open, isInView };
  });

  seen.clearances = [];
  await page.keyboard.down("Shift");
  for (let step = 0; step < 20; step++) {
    await page.keyboard.press("Tab");
    seen.clearances.push(await page.evaluate(() =>
      document.activeElement.getBoundingClientRect().top - document.forms[0].getBoundingClientRect().bottom));
  }
  await page.keyboard.up("Shift");

  seen.nodeLefts = await page.$$eval(".findings .facts bdi", (names) =>
    names.filter((one) => /[\u0590-\u05ff]/.test(one.textContent)).map((one) => one.getBoundingClientRect().left));

  seen.contrasts = await page.$$eval(".badge, .facts, .statement, a", (all) => all.map((element) => {
    const luminance = (color) => color.match(/[\d.]+/g).slice(0, 3)
      .reduce((sum, value, i) => sum + [0.2126, 0.7152, 0.0722][i] * ((value / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    let ground = element;
    while (getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)") ground = ground.parentElement;
    const ratio = luminance(getComputedStyle(element).color) / luminance(getComputedStyle(ground).backgroundColor);
    return Math.max(ratio, 1 / ratio);
  }));
  seen.background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  await page.setViewport({ width: 320, height: 600 });
  await settle();
  seen.overflow = await page.$eval("html", (root) => root.scrollWidth - root.clientWidth);

  const folded = () => page.$$eval(".material:not([open])", (all) => all.length);
  seen.folded = [await folded()];
  for (const name of ["beforeprint", "afterprint"]) {
    await page.evaluate((type) => dispatchEvent(new Event(type)), name);
    seen.folded.push(await folded());
  }
  if (kind === "chrome") { // Firefox cannot be asked to lay a page out for print.
    await page.emulateMediaType("print");
    seen.onPaper = await page.evaluate(() => ({
      hasBar: document.forms[0].checkVisibility(),
      background: getComputedStyle(document.body).backgroundColor,
    }));
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify(seen));
