// The chosen names as removable chips, and a menu that adds one or replaces them with a preset.
function render({ model, el }) {
  el.classList.add("isalab", "chips", "picker");
  const presets = model.get("presets");
  const group = (label, names) => make("optgroup", { label }, ...names.map((name) => new Option(name)));
  const menu = make(
    "select",
    { ariaLabel: `${model.get("label")}: add` },
    new Option("Add…", ""),
    group("Sets", Object.keys(presets)),
    ...model.get("groups").map(([label, names]) => group(label, names)),
  );
  const chosen = make("span", { className: "chosen" });

  function commit() {
    if (menu.value) save(model, "value", presets[menu.value] ?? [...new Set([...model.get("value"), menu.value])]);
    menu.value = "";
  }

  // On a closed menu, each arrow or letter key fires "change". Those only browse; Enter adds.
  let browsing = false;
  menu.onkeydown = (event) => {
    browsing = event.key !== "Enter";
    if (!browsing && menu.value) {
      event.preventDefault();
      commit();
    }
    setTimeout(() => (browsing = false));
  };
  menu.onchange = () => browsing || commit();
  menu.onblur = () => (menu.value = "");

  function draw() {
    const remove = (name) => {
      save(model, "value", model.get("value").filter((other) => other !== name));
      menu.focus();
    };
    const chip = (name) =>
      make("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: () => remove(name) }, `${name} ×`);
    chosen.replaceChildren(...model.get("value").map(chip));
  }

  el.append(make("span", { className: "label" }, model.get("label")), chosen, menu);
  model.on("change:value", draw);
  draw();
}

export default { render };
