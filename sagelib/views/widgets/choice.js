// A dropdown that reports only what the user settles on. A browser reports a change for every option that the keys
// pass, and even when Escape closes the open list. So a change waits for a click, for Enter, or for the user to leave.
function render({ model, el }) {
  const select = document.createElement("select");
  select.title = select.ariaLabel = model.get("hint");
  el.classList.add("jupyter-widgets", "widget-inline-hbox", "widget-dropdown");
  el.append(select);
  let [settled, byKey, justChanged, timer] = [-1, false, false, undefined];
  const isWaiting = () => select.classList.contains("sage-waiting");

  function settle(index) {
    clearTimeout(timer);
    select.selectedIndex = settled = index;
    select.classList.remove("sage-waiting");
  }

  function list() {
    select.replaceChildren();
    for (const label of model.get("_options_labels")) select.add(new Option(label, label));
    select.disabled = model.get("disabled");
    settle(model.get("index") ?? -1);
  }

  function show() {
    if (isWaiting()) settled = model.get("index") ?? -1;
    else settle(model.get("index") ?? -1);
  }

  function pick() {
    const isNew = select.selectedIndex !== settled;
    settle(select.selectedIndex);
    if (!isNew) return;
    select.dispatchEvent(new Event("pick")); // for frame.js
    model.send(select.value);
  }

  function key(event) {
    if (!isWaiting()) return;
    if (event.key === "Escape") settle(settled);
    if (event.key === "Enter") {
      event.preventDefault(); // which would open the list
      pick();
    }
  }

  select.addEventListener("change", ({ isTrusted }) => {
    if (!isTrusted) return pick(); // a script passes no options on its way
    justChanged = true;
    select.classList.add("sage-waiting");
    if (!byKey) timer = setTimeout(pick, 500); // not every browser reports a click in the open list
  });
  select.addEventListener("pointerdown", () => (byKey = justChanged = false));
  select.addEventListener("keydown", () => (byKey = true));
  select.addEventListener("click", () => justChanged && pick());
  select.addEventListener("keydown", key);
  select.addEventListener("keyup", key); // of a key in the open list, the page gets only this
  select.addEventListener("blur", () => document.activeElement !== select && pick()); // not for another window
  model.on("change:_options_labels", list);
  model.on("change:disabled", list);
  model.on("change:index", show);
  model.on("msg:custom", show);
  list();
  return () => settle(settled); // to be taken away is not to be left
}

export default { render };
