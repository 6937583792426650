// Shows HTML that the kernel made, and reports a click, or Enter, on anything with a data-click attribute.
function render({ model, el }) {
  el.classList.add("sage-panel", "tex2jax_ignore", "mathjax_ignore");

  function draw() {
    const scrolled = el.querySelector("[data-scrolls]")?.scrollLeft ?? 0;
    const focused = el.contains(document.activeElement) ? document.activeElement.dataset.click : undefined;
    el.innerHTML = model.get("html");
    el.querySelector("[data-scrolls]")?.scrollTo(scrolled, 0);
    for (const target of el.querySelectorAll("[data-click]")) {
      target.setAttribute("tabindex", "0");
      target.setAttribute("role", "button");
      if (target.dataset.click === focused) target.focus({ preventScroll: true });
    }
  }

  function report(event) {
    const target = event.target.closest("[data-click]");
    if (target) model.send(target.dataset.click);
  }

  // Pointing at anything with a data-span attribute lights up the characters from its first to its last.
  function light(event) {
    const [first, last] = event.target.closest("[data-span]")?.dataset.span.split(" ").map(Number) ?? [];
    for (const character of el.querySelectorAll("[data-character]")) {
      const at = Number(character.dataset.character);
      character.classList.toggle("sage-lit", first <= at && at <= last);
    }
  }

  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes Enter to mean "edit this cell"
  el.addEventListener("click", report);
  el.addEventListener("mouseover", light);
  el.addEventListener("keydown", (event) => event.key === "Enter" && report(event));
  model.on("change:html", draw);
  draw();
}

export default { render };
