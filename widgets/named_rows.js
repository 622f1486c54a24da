// Shows a table that the kernel draws, and reports which name in it is pressed.
function render({ model, el }) {
  // Buttons are marked in place, so that the scroll position and the keyboard's focus stay.
  function mark() {
    for (const button of el.querySelectorAll("tbody [data-name]")) {
      button.setAttribute("aria-pressed", button.dataset.name === model.get("value"));
    }
  }

  function draw() {
    const focused = el.contains(document.activeElement) && document.activeElement.dataset.name;
    const left = el.querySelector(".scroll")?.scrollLeft;
    el.innerHTML = model.get("html"); // The kernel has escaped all text in it.
    // A press that draws the table again, as sorting does, must not lose the user's place.
    if (focused) {
      el.querySelector(".scroll")?.scrollTo({ left });
      el.querySelector(`[data-name="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
    }
    mark();
  }

  // The drawing goes below the table, which may be longer than the window.
  function showWhatItDraws() {
    const view = el.closest(".isalab-view");
    const watch = new MutationObserver(() => view.querySelector(".drill-down")?.scrollIntoView({ block: "nearest" }));
    watch.observe(view, { childList: true, subtree: true });
    setTimeout(() => watch.disconnect(), 2000);
  }

  el.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-name]");
    if (!button) return;
    save(model, "value", button.dataset.name);
    if (button.closest("tbody")) showWhatItDraws();
  });
  ownKeys(el, ["Enter", " "]);
  model.on("change:html", draw);
  model.on("change:value", mark);
  draw();
}

export default { render };
