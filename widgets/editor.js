// An assembly editor: a textarea over a copy of its lines, which carries the marks.
const PAUSE_MS = 250;
const SIGNS = { error: "✖", warning: "⚠", advice: "ℹ" };

function render({ model, el }) {
  const area = make("textarea", { spellcheck: false, wrap: "off", ariaLabel: "Assembly", autocapitalize: "off" });
  const gutter = make("div", { className: "gutter" });
  const rows = make("div", { className: "rows", ariaHidden: "true" });
  const sheet = make("div", { className: "sheet" }, gutter, make("div", { className: "text" }, rows, area));
  const about = make("p", { className: "quiet about" });
  const notes = make("div", { className: "notes", role: "status" });
  el.classList.add("isalab", "editor");
  el.append(sheet, about, notes);
  let timer;

  const isSent = () => area.value === model.get("text").replace(/\r\n?/g, "\n");
  const summaryOf = (line) => (isSent() && model.get("about")[line]) || "";
  const caretLine = () => area.value.slice(0, area.selectionStart).split("\n").length;

  function send() {
    clearTimeout(timer);
    if (isSent()) return;
    save(model, "text", area.value);
  }

  function toggle(line) {
    send();
    const lines = model.get("breakpoints");
    save(model, "breakpoints", lines.includes(line) ? lines.filter((own) => own !== line) : [...lines, line].sort((a, b) => a - b));
  }

  function drawLine(text, line) {
    // The kernel's marks are for the text that it last saw.
    const [, severity, message] = (isSent() && model.get("notes").find(([own]) => own === line)) || [];
    const isNext = isSent() && line === model.get("line");
    const button = gutter.children[line - 1] ?? gutter.appendChild(make("button", { type: "button", tabIndex: -1, onclick: () => toggle(line) }));
    Object.assign(button, { textContent: line, className: isNext ? "next" : "", title: "Breakpoint (F9)", ariaLabel: `Breakpoint on line ${line}` });
    button.setAttribute("aria-pressed", model.get("breakpoints").includes(line));
    const [, code, comment] = text.match(/^(.*?)((?:;|\/\/).*)?$/s);
    const [, indent, word, rest] = code.match(/^(\s*)(\S*)(.*)$/s);
    const row = make("div", { className: `${isNext ? "next" : ""} ${severity ?? ""}` }, indent, make("b", {}, word), rest, make("i", {}, comment ?? ""));
    if (message) row.append(make("span", {}, `${SIGNS[severity]} ${message}`));
    return row;
  }

  function draw() {
    const lines = area.value.split("\n");
    while (gutter.children.length > lines.length) gutter.lastChild.remove();
    rows.replaceChildren(...lines.map((text, index) => drawLine(text, index + 1)));
    rows.style.minWidth = `${Math.max(...lines.map((text) => text.replaceAll("\t", "    ").length)) + 3}ch`;
    notes.replaceChildren(
      ...model.get("notes").map(([line, severity, message]) =>
        make("p", { className: severity === "advice" ? "quiet" : "warning" }, make("b", {}, `${SIGNS[severity]} Line ${line}, ${severity}: `), message),
      ),
    );
    showSummary();
  }

  function showSummary() {
    about.textContent = document.activeElement === area ? summaryOf(caretLine()) : "";
  }

  // Only the sheet scrolls, so that a step never moves the page.
  function showNextLine() {
    const row = rows.children[model.get("line") - 1];
    if (!row || document.activeElement === area) return;
    if (row.offsetTop < sheet.scrollTop || row.offsetTop > sheet.scrollTop + sheet.clientHeight - 40) sheet.scrollTop = row.offsetTop - 60;
  }

  function takeText() {
    if (!isSent()) area.value = model.get("text");
    draw();
  }

  area.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(send, PAUSE_MS);
    draw();
  });
  area.addEventListener("blur", send);
  for (const name of ["keyup", "click", "focus", "blur"]) area.addEventListener(name, showSummary);
  area.addEventListener("keydown", (event) => event.key === "F9" && toggle(caretLine()));
  area.addEventListener("mousemove", ({ offsetY }) => (area.title = summaryOf(1 + Math.floor(offsetY / rows.firstChild.offsetHeight))));
  ownKeys(el, ["F9", "Enter", " "]);
  model.on("change:text", takeText);
  model.on("change:breakpoints change:notes change:about change:line", draw);
  model.on("change:line", showNextLine);
  takeText();
  return () => clearTimeout(timer);
}

export default { render };
