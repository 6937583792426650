// A line of text that is sent on Enter, unless that Enter belongs to an input method such as pinyin.
function render({ model, el }) {
  const input = document.createElement("input");
  input.type = "text";
  input.placeholder = input.ariaLabel = model.get("placeholder");
  input.addEventListener("keydown", (event) => {
    // Safari ends the composition before it reports the key, and marks that key only by the code 229.
    if (event.key === "Enter" && !event.isComposing && event.keyCode !== 229) model.send(input.value);
  });
  el.classList.add("jupyter-widgets", "widget-inline-hbox", "widget-text");
  el.append(input);
}

export default { render };
