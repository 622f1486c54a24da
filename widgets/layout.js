// Links each matrix to its registers. Python draws the pictures; pointing at them is handled here.
const REGISTER_BITS = 32;
const LINE_BYTES = 128;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HINT = "Point at an element or a register, or use the arrow keys. A click or Enter pins it.";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const unpacked = (text) => text && new Int16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);

// An element is [block, row, col]. An entry is one copy of one element: an index into `lane` and `position`.
class Picture {
  constructor(figure, places) {
    Object.assign(this, places);
    for (const name of ["lane", "position", "sign"]) this[name] = unpacked(places[name]);
    this.matrix = figure.querySelector("svg.matrix");
    this.registers = figure.querySelector("svg.registers");
    this.hint = figure.querySelector(".hint");
    this.isShared = this.storage === "shared memory";
  }

  // Between [lane, register] and the picture's [x, y]. Memories are drawn with their lanes as rows.
  turned(pair) {
    return this.storage === "registers" ? pair : [pair[1], pair[0]];
  }

  // The point of an element in one of the two halves.
  point(svg, [block, row, col]) {
    if (svg === this.matrix) return [this.origins[block][0] + col, this.origins[block][1] + row];
    const [entry] = this.entries([block, row, col]);
    return this.turned([this.lane[entry], this.position[entry] / REGISTER_BITS]);
  }

  entries(element) {
    if (element.some((index, axis) => index < 0 || index >= this.shape[axis])) return [];
    const [[block, row, col], [, rows, cols, copies]] = [element, this.shape];
    return range(copies).map((copy) => ((block * rows + row) * cols + col) * copies + copy);
  }

  element(entry) {
    const [, rows, cols, copies] = this.shape;
    const flat = Math.floor(entry / copies);
    return [Math.floor(flat / (rows * cols)), Math.floor(flat / cols) % rows, flat % cols];
  }

  // A broadcast, or a sparse group, gives one place several elements.
  heldIn(lane, bit) {
    const holds = (entry) => this.lane[entry] === lane && bit >= this.position[entry] && bit < this.position[entry] + this.bits;
    return range(this.lane.length).filter(holds).map((entry) => this.element(entry));
  }

  at(svg, x, y) {
    if (svg === this.registers) {
      const [lane, register] = this.turned([x, y]);
      return this.heldIn(Math.floor(lane), Math.floor(register * REGISTER_BITS));
    }
    const inEachBlock = this.origins.map(([left, top], block) => [block, Math.floor(y - top), Math.floor(x - left)]);
    return inEachBlock.filter((element) => this.entries(element).length);
  }

  // The next point in a direction that holds something, across any gap. The first step only enters.
  step(svg, from, [dx, dy]) {
    if (!from) return this.point(svg, [0, 0, 0]);
    const [width, height] = svg === this.matrix ? [1, 1] : this.turned([1, this.slotBits / REGISTER_BITS]);
    const points = range(64).map((gap) => [from[0] + dx * (gap + 1) * width, from[1] + dy * (gap + 1) * height]);
    return points.find((point) => this.at(svg, ...point).length) ?? from;
  }

  feeding([block, row, col]) {
    const [, rows, cols] = this.shape;
    if (this.operand === "C") return [[block, row, col]];
    return this.operand.endsWith("B") ? range(rows).map((k) => [block, k, col]) : range(cols).map((k) => [block, row, k]);
  }

  mark(elements) {
    const entries = elements.flatMap((element) => this.entries(element));
    const cells = entries.map((entry) => {
      const [block, row, col] = this.element(entry);
      return `M${this.origins[block][0] + col} ${this.origins[block][1] + row}h1v1h-1z`;
    });
    const slots = entries.map(
      (entry) => `M${this.lane[entry]} ${this.position[entry] / REGISTER_BITS}h1v${this.bits / REGISTER_BITS}h-1z`,
    );
    // A faint stripe leads the eye from the place to its lane's number.
    const stripes = this.isInput ? [] : entries.map((entry) => `M${this.lane[entry]} 0h1V${this.registerCount}h-1z`);
    const path = (className, parts) => `<path class="${className}" d="${[...new Set(parts)].join("")}"/>`;
    this.matrix.querySelector(".marks").innerHTML = path("mark", cells);
    const marks = this.registers.querySelector(".marks");
    marks.innerHTML = path("stripe", stripes) + path("mark", slots);
    marks.setAttribute("transform", `matrix(${this.turned([1, 0])} ${this.turned([0, 1])} 0 0)`);
    if (this.isInput) this.hint.textContent = entries.length ? `in ${this.lanes(entries)}` : `matrix and ${this.storage}`;
  }

  lanes(entries) {
    if (this.isShared) return this.storage;
    const lanes = [...new Set(entries.map((entry) => this.lane[entry]))].sort((a, b) => a - b);
    return `lane${lanes.length > 1 ? "s" : ""} ${lanes.join(", ")}`;
  }

  name(element) {
    const [block, row, col] = element;
    const plain = `${this.operand}[${row}][${col}]`;
    const sign = { "-1": "−", 0: "±" }[this.sign?.[this.entries(element)[0]]] ?? "";
    return sign + (this.absolute ? `|${plain}|` : plain) + (this.shape[0] > 1 ? ` of block ${block}` : "");
  }

  describe(elements) {
    const entries = this.entries(elements[0]);
    if (!entries.length) return `no such element on ${this.target}`;
    const start = this.position[entries[0]];
    const [first, last] = [start, start + this.bits - 1].map((bit) => Math.floor(bit / REGISTER_BITS));
    const [low, high] = [start, start + this.bits - 1].map((bit) => bit % REGISTER_BITS);
    const [from, to] = [first, last].map((register) => this.prefix + register);
    let held = first === last ? `${from}[${high}:${low}]` : `${from}[31:${low}] and ${to}[${high}:0]`;
    if (this.bits >= REGISTER_BITS) held = first === last ? from : `${from} and ${to}`;
    const others = elements.length > 1 ? ` and ${elements.length - 1} more` : "";
    let place = `${this.lanes(entries)}, ${held}`;
    if (this.isShared) place = this.address(entries[0]);
    else if (this.storage !== "registers") place = place.replace(/\bc(\d)/, "column $1");
    if (this.addressLanes) place += `, at lane ${elements[0][0] * this.shape[1] + elements[0][1]}'s address`;
    return `${this.name(elements[0])}${others}: ${place} on ${this.target}`;
  }

  address(entry) {
    const [lines, bit] = [this.laneCount / this.ctas, this.position[entry]];
    const byte = (this.lane[entry] % lines) * LINE_BYTES + Math.floor(bit / 8);
    const cta = this.ctas > 1 ? ` of CTA ${Math.floor(this.lane[entry] / lines)}` : "";
    return `byte ${byte}${this.bits % 8 ? `, bit ${bit % 8}` : ""}${cta}, bank ${Math.floor(bit / REGISTER_BITS)}`;
  }
}

function render({ model, el }) {
  el.classList.add("isalab");
  const status = make("p", { className: "status", role: "status" });
  const body = make("div", { className: "layouts" });
  el.append(status, body);
  let pictures = [];
  let pinned = [];

  function show(elements) {
    for (const picture of pictures) {
      picture.mark(picture.isInput && elements.length ? picture.feeding(elements[0]) : elements);
    }
    const mains = pictures.filter((picture) => !picture.isInput);
    const texts = elements.length ? mains.map((picture) => picture.describe(elements)) : [HINT];
    status.textContent = texts.join("  ·  ") + (elements.length && elements === pinned ? "  (pinned)" : "");
    status.classList.toggle("quiet", !elements.length);
  }

  function listen(picture, svg) {
    let cursor = null;
    const under = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.querySelector(".plot").getScreenCTM().inverse());
      return picture.at(svg, point.x, point.y);
    };
    const pin = (elements) => {
      show((pinned = String(elements) === String(pinned) ? [] : elements));
      save(model, "picked", pinned[0] ?? []);
    };
    svg.onpointermove = (event) => {
      const elements = under(event);
      show(elements.length && String(elements) !== String(pinned) ? elements : pinned);
    };
    svg.onpointerleave = () => show(pinned);
    svg.onblur = () => {
      cursor = null;
      show(pinned);
    };
    svg.onclick = (event) => {
      const [element] = under(event);
      cursor = element ? picture.point(svg, element) : null;
      pin(under(event));
    };
    svg.onkeydown = (event) => {
      if (ARROWS[event.key]) {
        if (!cursor && pinned.length && picture.entries(pinned[0]).length) cursor = picture.point(svg, pinned[0]);
        cursor = picture.step(svg, cursor, ARROWS[event.key]);
        show(picture.at(svg, ...cursor));
      } else if (event.key === "Enter" && cursor) pin(picture.at(svg, ...cursor));
      else if (event.key === "Escape") pin([]);
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
  }

  function build() {
    const { html = "", places = [] } = model.get("content");
    body.innerHTML = html;
    status.hidden = !html;
    pictures = [...body.querySelectorAll("figure")].map((figure, index) => new Picture(figure, places[index]));
    for (const picture of pictures.filter(({ isInput }) => !isInput)) {
      listen(picture, picture.matrix);
      listen(picture, picture.registers);
    }
    pinned = [];
    follow();
  }

  // Python knows one pinned element. A click on a place that several share keeps them all.
  function follow() {
    const element = model.get("pinned");
    if (String(element) !== String(pinned[0])) show((pinned = element.length && pictures.length ? [element] : []));
  }

  ownKeys(el, [...Object.keys(ARROWS), "Enter", "Escape"]);
  model.on("change:content", build);
  model.on("change:pinned", follow);
  build();
}

export default { render };
