// A labelled row of toggle buttons: one choice, or several.
function render({ model, el }) {
  el.classList.add("isalab", "chips");
  el.setAttribute("role", "group");
  let buttons = [];

  const chosen = () => (model.get("multiple") ? model.get("value") : [model.get("value")]);

  function choose(value) {
    const toggled = buttons
      .map(([option]) => option)
      .filter((option) => chosen().includes(option) !== (option === value));
    save(model, "value", model.get("multiple") ? toggled : value);
  }

  // Buttons are updated in place, so that the keyboard's focus stays.
  function mark() {
    for (const [value, button] of buttons) button.setAttribute("aria-pressed", chosen().includes(value));
  }

  function build() {
    el.setAttribute("aria-label", model.get("label"));
    const label = make("span", { className: "label", textContent: model.get("label") });
    buttons = model.get("options").map(([value, textContent]) => [
      value,
      make("button", { type: "button", textContent, onclick: () => choose(value) }),
    ]);
    el.replaceChildren(label, ...buttons.map(([, button]) => button));
    mark();
  }

  ownKeys(el, ["Enter", " "]);
  model.on("change:label", build);
  model.on("change:options", build);
  model.on("change:value", mark);
  build();
}

export default { render };
