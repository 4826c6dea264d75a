// The address's fragment is the only state, so links, Back and Reload all show the same.
const form = document.getElementById("filter");
const { search, fold } = form.elements;
const verdicts = [...form.querySelectorAll("[name=verdict]")];
const shown = document.getElementById("shown");

// Without case, accents or width, and with the separators of names such as "Oak_Wood.001" alike.
function plain(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");
  return bare.toLowerCase().toUpperCase().replace(/[\s_.-]+/g, " ").trim();
}

const cards = [...document.querySelectorAll(".material")].map((card) => ({
  card,
  names: [...card.querySelectorAll("bdi, code")].map((name) => plain(name.textContent)),
}));

const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function show() {
  const { verdict = "", search: words = "", file } = state();
  const chosen = verdicts.find((one) => one.value === verdict) ?? verdicts[0];
  chosen.checked = true;
  if (search.value !== words) search.value = words;
  const wanted = plain(words);
  for (const { card, names } of cards) {
    card.hidden = !(
      (!chosen.value || card.classList.contains(chosen.value)) &&
      (!file || card.dataset.file === file) &&
      names.some((name) => name.includes(wanted))
    );
  }
  for (const section of document.querySelectorAll(".file")) {
    section.hidden = Boolean(file) && section.dataset.file !== file;
    section.classList.toggle("chosen", section.dataset.file === file);
  }
  const count = cards.filter(({ card }) => !card.hidden).length;
  shown.hidden = count === cards.length && !file;
  shown.firstChild.textContent = `Showing ${count} of ${cards.length} materials${file ? `, from \u2066${file}\u2069` : ""}.`;
}

function goToMaterial() {
  const { material, in: file } = state();
  const target = cards.find(({ card }) => card.dataset.name === material && (!file || card.dataset.file === file));
  for (const one of cards) one.card.classList.toggle("target", one === target);
  if (!target) return;
  target.card.open = true;
  target.card.scrollIntoView();
  target.card.querySelector("summary").focus({ preventScroll: true });
}

function arrive() {
  show();
  goToMaterial();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  const before = state();
  const now = { file: before.file, verdict: verdicts.find((one) => one.checked).value, search: search.value };
  const address = `#${new URLSearchParams(Object.entries(now).filter(([, value]) => value))}`;
  // One step back undoes a whole search, and not one letter of it.
  history[event.target === search && before.search ? "replaceState" : "pushState"](null, "", address);
  show();
});
addEventListener("hashchange", arrive);
addEventListener("pageshow", show);

fold.addEventListener("click", () => {
  const visible = cards.map(({ card }) => card).filter((card) => !card.hidden);
  const open = !visible.some((card) => card.open);
  for (const card of visible) card.open = open;
});

// Browsers count what lies under the sticky bar as in view.
function measureBar() {
  const height = getComputedStyle(form).position === "sticky" ? form.offsetHeight : 0;
  document.documentElement.style.setProperty("--bar", `${height}px`);
}
new ResizeObserver(measureBar).observe(form);
document.querySelector("main").addEventListener("focusin", ({ target }) => {
  const isCovered = target.getBoundingClientRect().top < form.getBoundingClientRect().bottom;
  if (isCovered && target.matches(":focus-visible")) target.scrollIntoView();
});

// Paper cannot be unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded.push(...document.querySelectorAll("details:not([open], .lobes, .help)"));
  for (const part of unfolded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of unfolded) part.open = false;
  unfolded = [];
});

measureBar();
arrive();
