// What every script of a view has in scope.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function save(model, trait, value) {
  model.set(trait, value);
  model.save_changes();
}

// Keeps JupyterLab's shortcuts off these keys inside `el`. Others, such as Ctrl+S and Shift+Enter, still work.
function ownKeys(el, keys) {
  const mine = ({ key, ctrlKey, metaKey, altKey, shiftKey }) =>
    keys.includes(key) && !(ctrlKey || metaKey || altKey || shiftKey);
  // Lab listens on the document, in either phase by version, so the window is the one place before it.
  const element = new WeakRef(el);
  const claim = (event) => {
    const live = element.deref();
    if (!live) return window.removeEventListener("keydown", claim, true);
    if (live.contains(event.target)) live.toggleAttribute("data-lm-suppress-shortcuts", mine(event));
  };
  window.addEventListener("keydown", claim, true);
}
