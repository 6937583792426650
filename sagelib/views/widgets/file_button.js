// A button that sends a file to the kernel, or asks the kernel for one. A download is made when it is asked for, and
// messages are answered in order, so it holds every edit that came before the click.
function render({ model, el }) {
  const { label, accept, limit } = model.get("look");
  const view = Math.random().toString(36).slice(2); // one widget may be shown twice
  const button = document.createElement("button");
  const input = Object.assign(document.createElement("input"), { type: "file", accept, hidden: true });
  Object.assign(button, { textContent: label, className: "jupyter-button" });
  el.append(button, input);

  button.addEventListener("click", () => (accept ? input.click() : model.send({ view })));
  input.addEventListener("change", async () => {
    const [file] = input.files;
    const buffers = file.size > limit ? [] : [await file.arrayBuffer()];
    model.send({ name: file.name }, undefined, buffers);
    input.value = ""; // or picking the same file again would be no change
  });
  model.on("msg:custom", (answer, [content]) => {
    if (answer.view !== view) return;
    const href = URL.createObjectURL(new Blob([content]));
    Object.assign(document.createElement("a"), { href, download: answer.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

export default { render };
