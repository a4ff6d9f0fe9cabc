// The network during the run: the token's path, annotations on the edges, stacks in the boxes.

const STACK_ROW = 17; // network_drawing.py leaves room for rows of this height
const CHARACTER_WIDTH = 7.4;
const LARGEST_SCALE = 1.35;

function toneOf(value) {
  if (value === "true") return "good";
  if (value === "false") return "bad";
  return /^[cv]\d+$/.test(value) ? "open" : "plain";
}

const symbolOf = (value) => (value === "true" ? "✓" : value === "false" ? "✗" : value);

function clipped(text, characters) {
  return text.length <= characters ? text : `${text.slice(0, Math.max(characters - 1, 1))}…`;
}

// Scrolls only `pane`, never the page.
function reveal(pane, part, margin) {
  const outer = pane.getBoundingClientRect();
  const inner = part.getBoundingClientRect();
  const shift = (before, after) => (before < 0 ? before : Math.min(Math.max(after, 0), before));
  pane.scrollLeft += shift(inner.left - outer.left - margin, inner.right - outer.right + margin);
  pane.scrollTop += shift(inner.top - outer.top - margin, inner.bottom - outer.bottom + margin);
}

// For each condition, the edges that it went along, itself or as another that became equal to it.
function routesOf(frames) {
  const routes = new Map();
  const add = (condition, edge) => {
    if (toneOf(condition) !== "open") return;
    routes.set(condition, (routes.get(condition) ?? new Set()).add(edge));
  };
  for (const { annotations, conditions } of frames) {
    for (const [source, reader, , value] of annotations) add(value, `e${source}-${reader}`);
    for (const [name, , , outcome] of conditions) {
      if (outcome !== null) routes.get(name)?.forEach((edge) => add(outcome, edge));
    }
  }
  return routes;
}

class NetworkView {
  constructor(view, frames) {
    this.rows = view.run.stackRows;
    this.pane = byId("run-drawing");
    this.drawing = linkedDrawing(view.run.drawing, view.links);
    this.pane.replaceChildren(this.drawing);
    makeReachable(this.pane);
    this.parts = new Map(
      [...this.drawing.querySelectorAll("[data-name]")].map((part) => [part.dataset.name, part]),
    );
    this.overlay = svgElement("g", { class: "overlay" });
    this.drawing.querySelector(".graph").append(this.overlay);
    for (const index of Object.keys(this.rows))
      this.parts.get(`t${index}`).classList.add("has-stack");
    this.routes = routesOf(frames);
    this.fit();
  }

  // A wide network takes the whole width, and the document moves below it.
  fit() {
    const { width, height } = this.drawing.viewBox.baseVal;
    const board = byId("board");
    const style = getComputedStyle(document.documentElement);
    const unit = parseFloat(style.fontSize) / 14;
    const isWide = width * unit * 0.88 > board.clientWidth * 0.74;
    board.classList.toggle("wide", isWide);
    const across = (board.clientWidth * (isWide ? 1 : 0.74) - 24 * unit) / width;
    const frame = 40 * unit;
    const wanted = (Math.min(across, LARGEST_SCALE * unit) * height + frame) / board.clientHeight;
    const share = Math.min(Math.max(wanted, 0.5), isWide ? 0.72 : 0.64);
    board.style.setProperty("--network-share", `${share / (1 - share)}fr`);
    const down = (byId("run-network").clientHeight - frame + 4 * unit) / height;
    this.wholeScale = Math.min(across, down, LARGEST_SCALE * unit);
    this.zoom(Math.max(this.wholeScale, style.getPropertyValue("--smallest-scale") * unit));
  }

  zoom(scale) {
    const { width, height } = this.drawing.viewBox.baseVal;
    this.scale = scale;
    this.drawing.style.width = `${width * scale}px`;
    this.drawing.style.height = `${height * scale}px`;
  }

  show(frame) {
    const edges = new Map();
    for (const [source, reader, , value] of frame.annotations) {
      // A start tag may send several, for its attributes. One that is not false tells more.
      const name = `e${source}-${reader}`;
      if (value !== "false" || !edges.has(name)) edges.set(name, value);
    }
    const news = new Map();
    for (const [condition, , , outcome] of frame.conditions) {
      if (outcome === null || toneOf(outcome) === "open") continue;
      for (const name of this.routes.get(condition) ?? []) {
        if (!edges.has(name) || edges.get(name) === condition) news.set(name, [outcome, condition]);
      }
    }
    const active = new Set([
      ...frame.active.map((index) => `t${index}`),
      ...edges.keys(),
      ...news.keys(),
    ]);
    for (const [name, part] of this.parts) {
      part.classList.toggle("active", active.has(name));
      part.classList.toggle("news", news.has(name) && !edges.has(name));
    }
    const stacks = new Map(frame.stacks.map((stack) => [stack[0], stack]));
    this.labels = [];
    this.overlay.replaceChildren(
      ...Object.keys(this.rows).map((index) =>
        this.stack(stacks.get(Number(index)) ?? [index, 0, []]),
      ),
      ...[...edges]
        .filter(([name]) => !news.has(name))
        .map(([name, value]) => this.annotation(name, value)),
      ...[...news].map(([name, [value, condition]]) => this.annotation(name, value, condition)),
    );
    for (const index of frame.active.slice(1)) reveal(this.pane, this.parts.get(`t${index}`), 8);
  }

  stack([index, depth, top]) {
    const box = this.parts.get(`t${index}`).querySelector("path, polygon").getBBox();
    const rows = this.rows[index];
    const entries =
      depth > rows ? [...top.slice(0, rows - 1), [`${depth - rows + 1} more`, ""]] : top;
    const [x, width] = [box.x + 6, box.width - 12];
    const group = svgElement("g", {
      class: "stack",
      "data-transducer": index,
      "data-depth": depth,
    });
    for (let row = 0; row < rows; row++) {
      const y = box.y + box.height - 4 - (rows - row) * STACK_ROW;
      const shape = { x, y, width, height: STACK_ROW - 2, rx: 3 };
      const entry = entries[row - (rows - entries.length)];
      if (!entry) {
        group.append(svgElement("rect", { ...shape, class: "slot" }));
        continue;
      }
      const room = Math.floor((width - 10) / CHARACTER_WIDTH);
      const value = clipped(
        symbolOf(entry[1]),
        Math.max(room - entry[0].length, Math.ceil(room / 2)),
      );
      group.append(
        svgElement(
          "g",
          { class: `entry ${toneOf(entry[1])}`, "data-node": entry[0], "data-value": entry[1] },
          svgElement("rect", shape),
          svgElement("text", { x: x + 3, y: y + 11.5 }, clipped(entry[0], room - value.length)),
          svgElement(
            "text",
            { x: x + width - 3, y: y + 11.5, "text-anchor": "end", class: "value" },
            value,
          ),
        ),
      );
    }
    return group;
  }

  // The first place along an edge where a label covers no other.
  placeOn(path, width) {
    const length = path.getTotalLength();
    const isFree = ({ x, y }) =>
      this.labels.every(
        (other) => Math.abs(other.x - x) > (other.width + width) / 2 || Math.abs(other.y - y) > 19,
      );
    const nearest = Math.min(length * 0.6, width / 2 + 22);
    const along = [0, 25, 50, 75, -12].map((more) =>
      path.getPointAtLength(Math.min(nearest + more, length)),
    );
    const beside = [-19, 19].map((shift) => ({ x: along[0].x, y: along[0].y + shift }));
    // One that is longer than its edge stands clear of the arrow.
    const places = width > length + 12 ? beside : [...along, ...beside];
    const { x, y } = places.find(isFree) ?? places[0];
    this.labels.push({ x, y, width });
    return { x, middle: y };
  }

  annotation(name, value, condition = "") {
    const path = this.parts.get(name).querySelector("path");
    const room = Math.min(Math.max(Math.floor(path.getTotalLength() / CHARACTER_WIDTH), 5), 12);
    const text = toneOf(value) === "plain" ? clipped(value, room) : condition + symbolOf(value);
    const width = Math.max(text.length * CHARACTER_WIDTH + 9, 20);
    const { x, middle } = this.placeOn(path, width);
    return svgElement(
      "g",
      { class: `annotation ${toneOf(value)}`, "data-edge": name, "data-value": value },
      svgElement("rect", { x: x - width / 2, y: middle - 9, width, height: 18, rx: 9 }),
      svgElement("text", { x, y: middle + 4, "text-anchor": "middle", class: "value" }, text),
    );
  }
}
