// The chosen names as removable chips, and a menu that adds one or replaces them with a preset.
const element = (tag, properties, ...children) => {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
};

function render({ model, el }) {
  el.classList.add("isalab", "chips", "picker");
  const presets = model.get("presets");
  const group = (label, names) => element("optgroup", { label }, ...names.map((name) => new Option(name)));
  const menu = element(
    "select",
    { ariaLabel: `${model.get("label")}: add` },
    new Option("Add…", ""),
    group("Sets", Object.keys(presets)),
    ...model.get("groups").map(([label, names]) => group(label, names)),
  );
  const chosen = element("span", { className: "chosen" });

  function save(names) {
    model.set("value", names);
    model.save_changes();
  }

  function commit() {
    if (menu.value) save(presets[menu.value] ?? [...new Set([...model.get("value"), menu.value])]);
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
      save(model.get("value").filter((other) => other !== name));
      menu.focus();
    };
    const chip = (name) =>
      element("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: () => remove(name) }, `${name} ×`);
    chosen.replaceChildren(...model.get("value").map(chip));
  }

  el.append(element("span", { className: "label" }, model.get("label")), chosen, menu);
  model.on("change:value", draw);
  draw();
}

export default { render };
