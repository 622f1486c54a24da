// Shows a diagram that the kernel draws. A click flips a bit; the arrow keys move between bits.
function render({ model, el }) {
  const STEPS = { ArrowLeft: 1, ArrowRight: -1, ArrowDown: 32, ArrowUp: -32 };
  const diagrams = () => [...el.querySelectorAll(".diagram")];

  function draw() {
    const active = el.contains(document.activeElement) ? document.activeElement : null;
    const place = active && diagrams().indexOf(active.closest(".diagram"));
    el.innerHTML = model.get("html"); // The kernel has escaped all text in it.
    // Each diagram is one stop for the Tab key.
    for (const diagram of diagrams()) diagram.querySelector("button").tabIndex = 0;
    if (active?.dataset.field) el.querySelector(`input[data-field="${active.dataset.field}"]`)?.focus();
    else if (active) diagrams()[place]?.querySelector(`[data-bit="${active.dataset.bit}"]`)?.focus();
  }

  el.addEventListener("click", ({ target }) => {
    if (!target.dataset.bit) return;
    save(model, "flip", [Number(target.dataset.bit), (model.get("flip")[1] ?? 0) + 1]);
  });
  el.addEventListener("change", ({ target }) => {
    if (!target.dataset.field) return;
    save(model, "entry", [target.dataset.field, target.value, (model.get("entry")[2] ?? 0) + 1]);
  });
  model.on("msg:custom", ({ field, error }) => {
    const input = [...el.querySelectorAll("input[data-field]")].find((own) => own.dataset.field === field);
    if (input) input.closest("tr").querySelector("[aria-live]").textContent = error;
  });
  el.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS && event.target.dataset.bit)) return;
    event.preventDefault();
    event.stopPropagation();
    const bit = Number(event.target.dataset.bit) + STEPS[event.key];
    event.target.closest(".diagram").querySelector(`[data-bit="${bit}"]`)?.focus();
  });
  ownKeys(el, [...Object.keys(STEPS), "Enter", " "]);
  model.on("change:html", draw);
  draw();
}

export default { render };
