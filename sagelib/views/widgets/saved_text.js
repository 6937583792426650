// A text that is saved as it is typed. The box is the typist's: the kernel's text replaces it only when all that was
// typed has been saved, and never while an input method such as pinyin is at work.
function render({ model, el }) {
  const { name, placeholder, choices } = model.get("look");
  const view = Math.random().toString(36).slice(2);
  const input = document.createElement(choices.length ? "input" : "textarea");
  const [status, list] = [document.createElement("span"), document.createElement("datalist")];
  Object.assign(input, { placeholder, ariaLabel: name, value: model.get("state").value });
  list.id = `sage-${view}`;
  list.append(...choices.map((choice) => new Option(choice)));
  input.setAttribute("list", list.id);
  el.classList.add("sage-field");
  el.append(input, list, status);

  let [sent, answered, composing, error] = [0, 0, false, ""];
  let seen = input.value; // what the kernel last put in the box, until the kernel has been told so

  function say(message, kind) {
    Object.assign(status, { textContent: message, className: kind });
  }

  function send() {
    say("Saving…", "sage-saving");
    if (composing) return;
    model.send({ view, number: ++sent, seen, typed: input.value });
    seen = null;
  }

  function receive() {
    const state = model.get("state");
    if (state.view === view) [answered, error] = [state.number, state.error];
    if (composing || answered !== sent) return;
    if (error) return say(`⚠ Not saved: ${error}`, "sage-failed");
    const merged = input.value !== state.value;
    if (merged) {
      const at = state.value.lastIndexOf(input.value);
      const caret = at < 0 ? state.value.length : at + input.selectionEnd;
      input.value = seen = state.value;
      input.setSelectionRange(caret, caret);
    }
    say(merged ? "✓ Saved, with another window's text." : "✓ Saved.", "sage-saved");
  }

  input.addEventListener("compositionstart", () => (composing = true));
  input.addEventListener("compositionend", () => {
    composing = false;
    send();
  });
  input.addEventListener("input", send);
  model.on("change:state", receive);
  return () => {
    if (!composing) return;
    composing = false; // the box is taken away, so the input method will never finish
    send();
  };
}

export default { render };
