// The bits of a value, highest first. A click, or Space or Enter, flips one.
function render({ model, el }) {
  el.classList.add("isalab", "bits");
  el.setAttribute("role", "group");
  el.setAttribute("aria-label", "Bits");
  let cells = [];

  const span = (className, textContent) => make("span", { className, textContent });

  function flip(position) {
    const ones = model.get("set_bits");
    const flipped = ones.includes(position) ? ones.filter((bit) => bit !== position) : [...ones, position];
    save(model, "set_bits", flipped.sort((a, b) => a - b));
  }

  function mark() {
    for (const { position, button, digit } of cells) {
      const isSet = model.get("set_bits").includes(position);
      button.setAttribute("aria-pressed", isSet);
      digit.textContent = Number(isSet);
    }
  }

  function build() {
    el.replaceChildren();
    cells = model.get("bits").map(([position, name], index, all) => {
      if (index && all[index - 1][0] > position + 1) el.append(span("gap", "…"));
      const button = make("button", {
        type: "button",
        className: name ? "" : "invalid",
        ariaLabel: `Bit ${position}: ${name ?? "unused"}`,
        onclick: () => flip(position),
      });
      const digit = span("digit", "");
      // Long names may wrap after an underscore.
      button.append(span("position", position), digit, span("name", (name ?? "unused").replaceAll("_", "_\u200b")));
      el.append(button);
      return { position, button, digit };
    });
    mark();
  }

  ownKeys(el, ["Enter", " "]);
  model.on("change:bits", build);
  model.on("change:set_bits", mark);
  build();
}

export default { render };
