// Sends a chosen file in pieces, because Jupyter's server drops a connection on a message over 10 MiB.
const PIECE_BYTES = 4 * 2 ** 20;

function render({ model, el }) {
  el.classList.add("isalab");
  const input = make("input", { type: "file", hidden: true });
  const button = make("button", { type: "button", textContent: "Upload a file" });
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    // Of a file that is too large, only the size is sent, so that the view can say so.
    const end = file.size > model.get("max_bytes") ? 0 : file.size;
    let offset = 0;
    do {
      const piece = await file.slice(offset, Math.min(offset + PIECE_BYTES, end)).arrayBuffer();
      model.send({ name: file.name, size: file.size, offset }, undefined, [piece]);
      offset += PIECE_BYTES;
    } while (offset < end);
    input.value = ""; // The same file can be chosen again after a rebuild.
  };
  el.replaceChildren(button, input);
}

export default { render };
