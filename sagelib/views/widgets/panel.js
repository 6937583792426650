// Shows HTML that the kernel made. It reports a click, or Enter, on anything with a data-click attribute, and a
// selection in anything with a data-row attribute.
function render({ model, el }) {
  el.classList.add("sage-panel", "tex2jax_ignore", "mathjax_ignore");
  let selected = "[]";

  function draw() {
    const { scrollLeft = 0, scrollTop = 0 } = el.querySelector("[data-scrolls]") ?? {};
    const focused = el.contains(document.activeElement) ? document.activeElement.dataset.click : undefined;
    el.innerHTML = model.get("html");
    el.querySelector("[data-scrolls]")?.scrollTo(scrollLeft, scrollTop);
    // A drag cannot start a selection in a focusable element, so in running text only the labels take the keyboard.
    const targets = [...el.querySelectorAll("[data-click]:not(mark, u)")];
    for (const target of targets) {
      target.setAttribute("tabindex", "0");
      target.setAttribute("role", "button");
    }
    if (focused) targets.find((target) => target.dataset.click === focused)?.focus({ preventScroll: true });
    reveal();
  }

  // Scrolls the drawing, and never the page, to what its data-scrolls attribute names.
  function reveal() {
    const frame = el.querySelector("[data-scrolls]");
    const target = frame?.querySelector(`[data-click="${frame.dataset.scrolls}"]`);
    if (!target) return;
    const [outer, inner] = [frame.getBoundingClientRect(), target.getBoundingClientRect()];
    const [right, bottom] = [outer.left + frame.clientWidth, outer.top + frame.clientHeight];
    if (inner.left < outer.left || inner.right > right) frame.scrollLeft += inner.left - (outer.left + right) / 2;
    if (inner.top < outer.top || inner.bottom > bottom) frame.scrollTop += inner.bottom - bottom + 4;
  }

  function click(event) {
    const target = event.target.closest("[data-click]");
    const endsADrag = event.type === "click" && selection().length > 0;
    if (target && !endsADrag) model.send({ click: target.dataset.click });
  }

  // The row, start and stop of each selected part, in code points. Labels are drawn by CSS, and so are not counted.
  function selection() {
    const chosen = document.getSelection();
    if (!chosen.rangeCount || chosen.isCollapsed) return [];
    const range = chosen.getRangeAt(0);
    const rows = [...el.querySelectorAll("[data-row]")].filter((row) => range.intersectsNode(row));
    const parts = rows.map((row) => {
      const before = (node, offset, otherwise) => {
        if (!row.contains(node)) return otherwise;
        const head = new Range();
        head.setStart(row, 0);
        head.setEnd(node, offset);
        return [...head.toString()].length;
      };
      const start = before(range.startContainer, range.startOffset, 0);
      return [Number(row.dataset.row), start, before(range.endContainer, range.endOffset, [...row.textContent].length)];
    });
    return parts.filter(([, start, stop]) => start < stop).slice(0, 2);
  }

  function select() {
    const parts = selection();
    if (parts.length && JSON.stringify(parts) !== selected) model.send({ select: parts });
    selected = JSON.stringify(parts);
  }

  // Pointing at anything with a data-span attribute lights up its characters, and puts its title in the readout.
  function light(event) {
    const span = event.target.closest("[data-span]");
    const [first, last] = span?.dataset.span.split(" ").map(Number) ?? [];
    for (const character of el.querySelectorAll("[data-character]")) {
      const at = Number(character.dataset.character);
      character.classList.toggle("sage-lit", first <= at && at <= last);
    }
    const readout = el.querySelector("output");
    if (readout) readout.textContent = span?.querySelector("title")?.textContent ?? "";
  }

  // Or a drag that starts inside the last selection would move it, and not select again.
  el.addEventListener("mousedown", ({ target, shiftKey, button }) => {
    if (target.closest("[data-row]") && !shiftKey && !button) document.getSelection().removeAllRanges();
  });
  el.addEventListener("click", click);
  el.addEventListener("mouseover", light);
  el.addEventListener("keydown", (event) => event.key === "Enter" && click(event));
  document.addEventListener("selectionchange", select);
  const sizes = new ResizeObserver(reveal); // at first the panel is not on the page, and has no size
  sizes.observe(el);
  model.on("change:html", draw);
  draw();
  return () => {
    document.removeEventListener("selectionchange", select);
    sizes.disconnect();
  };
}

export default { render };
