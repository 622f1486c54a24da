// The workbench's search box. Enter looks the text up, whether or not it has changed.
function render({ model, el }) {
  el.classList.add("isalab", "search");
  const input = make("input", {
    type: "search",
    placeholder: "a mnemonic, enum, format, device or hex, then Enter",
    spellcheck: false,
    autocapitalize: "off",
  });
  function enter() {
    save(model, "entered", [input.value, (model.get("entered")[1] ?? 0) + 1]);
  }
  input.onkeydown = ({ key, shiftKey, ctrlKey }) => void (key === "Enter" && !shiftKey && !ctrlKey && enter());
  input.oninput = () => void (!input.value && model.get("value") && enter());
  el.replaceChildren(make("label", {}, "Look up", input));
  const show = () => (input.value = model.get("value"));
  ownKeys(el, ["Enter"]);
  model.on("change:value", show);
  show();
}

export default { render };
