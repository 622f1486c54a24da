// A strip of tabs. Arrow keys only move the focus, since opening a tab may have to build it.
function render({ model, el }) {
  el.classList.add("isalab", "tabs");
  el.setAttribute("role", "tablist");
  el.setAttribute("aria-label", model.get("label"));
  const options = model.get("options");
  const buttons = options.map(([value, textContent]) => {
    const onclick = () => {
      save(model, "value", value);
    };
    return make("button", { type: "button", role: "tab", textContent, onclick });
  });

  function mark() {
    const open = options.findIndex(([value]) => value === model.get("value"));
    buttons.forEach((button, index) => {
      button.setAttribute("aria-selected", index === open);
      button.tabIndex = index === Math.max(open, 0) ? 0 : -1;
    });
  }

  el.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    buttons.at(to % buttons.length).focus();
  };

  ownKeys(el, ["ArrowLeft", "ArrowRight", "Home", "End", "Enter", " "]);
  const groups = new Map();
  options.forEach(([value], index) => {
    const heading = model.get("groups")[value];
    if (!groups.has(heading)) {
      groups.set(heading, make("div", { className: "group", role: "presentation" }));
      groups.get(heading).append(make("small", { textContent: heading }));
    }
    groups.get(heading).append(buttons[index]);
  });
  el.replaceChildren(...groups.values());
  model.on("change:value", mark);
  mark();
}

export default { render };
