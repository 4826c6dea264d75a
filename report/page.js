const form = document.getElementById("filter");
const { verdict, words, file, fold } = form.elements;
const cards = [...document.querySelectorAll(".material")].map((card) => ({
  card,
  text: [...card.querySelectorAll(".words")].map((part) => part.textContent).join(" ").toLowerCase(),
}));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const { card, text } of cards) {
    card.hidden = !(
      (!verdict.value || card.classList.contains(verdict.value)) &&
      (!file.value || card.dataset.file === file.value) &&
      wanted.every((word) => text.includes(word))
    );
  }
  document.getElementById("nothing").hidden = cards.some(({ card }) => !card.hidden);
}

function showFile(path) {
  Object.assign(file, { value: path, textContent: `${path} ×`, hidden: !path });
  filter();
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
file.addEventListener("click", () => showFile(""));
for (const button of document.querySelectorAll(".path")) {
  button.addEventListener("click", () => showFile(button.textContent));
}
fold.addEventListener("click", () => {
  const shown = cards.map(({ card }) => card).filter((card) => !card.hidden);
  const open = !shown.some((card) => card.open);
  for (const card of shown) card.open = open;
});
