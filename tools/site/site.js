// The menu, the search, the cue that something scrolls, and the keys for the slides.

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

const menu = document.querySelector("nav details");
if (menu) {
  const wide = matchMedia("(min-width: 1000px)");
  (wide.onchange = () => (menu.open = wide.matches))();
  menu.addEventListener("click", (event) => event.target.closest("a") && (menu.open = wide.matches));

  // By substring, since Chinese has no spaces between its words. A match in a heading comes first.
  const box = menu.querySelector("input");
  box.oninput = () => {
    const words = box.value.normalize("NFKC").toLowerCase().split(/\s+/).filter(Boolean);
    const hasAll = (text) => words.every((word) => text.normalize("NFKC").toLowerCase().includes(word));
    const found = SECTIONS.filter(({ title, text }) => hasAll(`${title} ${text}`));
    found.sort((a, b) => hasAll(b.title) - hasAll(a.title));
    const items = found.map(({ address, page, title, text }) => {
      const start = Math.max(0, text.toLowerCase().indexOf(words[0]) - 30);
      const excerpt = element("small", {}, `${page}: …${text.slice(start, start + 90)}…`);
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
