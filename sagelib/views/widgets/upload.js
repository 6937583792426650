// A button that sends the file that the user picks. Of one that is too large, it sends only the name.
function render({ model, el }) {
  const { accept, limit } = model.get("takes");
  const button = document.createElement("button");
  Object.assign(button, { textContent: "Pick a file", className: "jupyter-button" });
  const input = Object.assign(document.createElement("input"), { type: "file", accept, hidden: true });
  el.append(button, input);

  button.addEventListener("click", () => input.click());
  input.addEventListener("change", async () => {
    const [file] = input.files;
    if (!file) return;
    model.send(file.name, undefined, file.size > limit ? [] : [await file.arrayBuffer()]);
    input.value = ""; // or picking the same file again would be no change
  });
}

export default { render };
