// Watches over the tool that it stands in.
function render({ model, el }) {
  el.classList.add("sage-frame");
  el.setAttribute("role", "alert");
  const kernelNow = () => model.widget_manager?.kernel; // which only Jupyter's own front ends have
  const first = kernelNow()?.id;
  let gone = false;

  function check() {
    const tool = el.closest(".sage-tool");
    if (!tool) return;
    const kernel = kernelNow();
    gone ||= tool.classList.contains("jupyter-widgets-disconnected");
    gone ||= Boolean(first) && (kernel?.id !== first || /restarting|dead/.test(kernel.status));
    const waiting = Boolean(first) && kernel?.connectionStatus !== "connected";
    const advice = gone ? "Copy what you typed, and run the cell again." : "Is Jupyter still running?";
    const message = gone || waiting ? `⚠ Not connected to the kernel, so nothing is saved. ${advice}` : "";
    if (el.textContent !== message) el.textContent = message;
    tool.toggleAttribute("data-offline", Boolean(message));
  }

  // JupyterLab would take x in a dropdown to mean "cut this cell". It obeys the attribute only on the focused element
  // itself, and it listens on the document, so this listens on the window. Ctrl+S and the like still reach it.
  function keepKey({ target, ctrlKey, metaKey }) {
    if (target.closest?.(".sage-tool")) target.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
  }

  // Messages reach the kernel in order, so these two stand around the one that the user's action sends.
  function reportScreen({ type, key, target }) {
    const tool = el.closest(".sage-tool");
    const shows = tool?.contains(target) && tool.querySelector("[data-shows]")?.dataset.shows;
    if (!shows || (type === "keydown" && key !== "Enter")) return;
    model.send(shows);
    setTimeout(() => model.send(""));
  }

  function download(file, [content]) {
    if (file.isTaken) return; // by another view of this tool
    file.isTaken = true;
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  const actions = ["click", "keydown", "pick"];
  for (const type of actions) window.addEventListener(type, reportScreen, true);
  model.on("msg:custom", download);
  window.addEventListener("keydown", keepKey, true);
  const timer = setInterval(check, 200);
  return () => {
    window.removeEventListener("keydown", keepKey, true);
    for (const type of actions) window.removeEventListener(type, reportScreen, true);
    clearInterval(timer);
  };
}

export default { render };
