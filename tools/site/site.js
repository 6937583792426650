// The menu, the search, the cue that something scrolls, and the keys for the slides.

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

// One form for the ways to write a word: in either script, in British or American spelling, and with or without hyphens.
const fold = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Script=Han}/gu, (character) => SIMPLIFIED[character] ?? character)
    .replace(/[\p{Pd}'"‘’“”]/gu, "")
    .replace(/(?<=[iy])z/g, "s")
    .replace(/(?<=[a-z]{3})our/g, "or")
    .replace(/(?<=[a-z]{2}e)ll/g, "l");

// With no spaces and no English ending, so that "calibration" finds "calibrated".
const stem = (term) => fold(term).replace(/\s/g, "").replace(/(?<=[a-z]{4})(ions?|ings?|ies|e[ds]?|s|y)$/, "");

const menu = document.querySelector("nav details");
if (menu) {
  const wide = matchMedia("(min-width: 1000px)");
  (wide.onchange = () => (menu.open = wide.matches))();
  menu.addEventListener("click", (event) => event.target.closest("a") && (menu.open = wide.matches));

  // The search is by substring, since Chinese has no spaces between its words.
  const sections = SECTIONS.map((section) => ({
    ...section,
    folded: fold([section.title, section.text, ...section.defines].join(" ")),
  }));
  const box = menu.querySelector("input");
  box.oninput = () => {
    const words = box.value.split(/[\s\p{Pd}]+/u).map(stem).filter(Boolean);
    const hasAll = (folded) => words.every((word) => folded.includes(word));
    const isQuery = (term) => stem(term) === stem(box.value);
    // The glossary's own definition comes first, then a term in bold, then a match in a heading.
    const rank = ({ defines, bold, title }) => 4 * defines.some(isQuery) + 2 * bold.some(isQuery) + hasAll(fold(title));
    const found = sections
      .map((section) => ({ ...section, rank: rank(section) }))
      .filter(({ folded, rank }) => words.length && (rank || hasAll(folded)))
      .sort((a, b) => b.rank - a.rank);
    const items = found.map(({ address, page, title, text }) => {
      const pieces = text.split(" ");
      const start = Math.max(0, pieces.findIndex((piece) => fold(piece).includes(words[0])) - 4);
      const excerpt = element("small", {}, `${page}: …${pieces.slice(start, start + 20).join(" ").slice(0, 90)}…`);
      return element("li", {}, element("a", { href: address }, title, excerpt));
    });
    const count = element("li", {}, `Sections found: ${found.length}`);
    document.getElementById("found").replaceChildren(...(words.length ? [count, ...items] : []));
  };
}

for (const box of document.querySelectorAll(".scrolls, .scrolls div")) {
  if (getComputedStyle(box).overflowX !== "auto") continue;
  const cue = element("span", { className: "cue", hidden: true }, "Scroll sideways to see all of this →");
  box.before(cue);
  const observer = new ResizeObserver(() => {
    cue.hidden = box.scrollWidth <= box.clientWidth + 4;
    box.tabIndex = cue.hidden ? -1 : 0;
  });
  for (const watched of [box, ...box.children]) observer.observe(watched);
}

const slides = [...document.querySelectorAll(".slide")];
addEventListener("keydown", (event) => {
  const step = { ArrowRight: 1, PageDown: 1, " ": 1, ArrowLeft: -1, PageUp: -1 }[event.key];
  if (!slides.length || !step || event.altKey || event.metaKey) return;
  event.preventDefault();
  slides[slides.findIndex((slide) => slide.getBoundingClientRect().bottom > innerHeight / 2) + step]?.scrollIntoView();
});
