// Graphviz lays the graph out when its shape changes. The figures are written into that drawing.

const SCALES = { least: 0.2, readable: 1, fitted: 1.35, most: 3 }; // of pixels to a point
const ZOOM_STEP = 1.25;
const zoom = { mode: "readable", scale: 1 }; // "readable" fits what it can, and scrolls the rest

function showDrawing(source) {
  const svg = parseDrawing(source);
  byId("graph").replaceChildren(svg);
  for (const part of svg.querySelectorAll(".node, .edge")) {
    const box = part.querySelector("path").getBBox();
    const centred = { x: box.x + box.width / 2, "text-anchor": "middle" };
    for (const line of part.querySelectorAll("text")) {
      filled(line, part.matches(".node") ? centred : { dx: 4 }, []);
      line.classList.toggle("figures", /^0{10,}$/.test(line.textContent));
    }
    part.prepend(svgElement("title"));
  }
  scaleDrawing();
}

function scaleDrawing() {
  const panel = byId("graph");
  const svg = panel.querySelector("svg");
  if (!svg || !panel.offsetWidth) return;
  const { width, height } = svg.viewBox.baseVal;
  const unit = parseFloat(getComputedStyle(document.body).fontSize) / 14;
  const fit = Math.min((panel.offsetWidth - 24) / width, (panel.offsetHeight - 10) / height, SCALES.fitted * unit);
  zoom.scale = { readable: Math.max(fit, SCALES.readable * unit), fit }[zoom.mode] ?? zoom.scale;
  filled(svg, { width: width * zoom.scale, height: height * zoom.scale }, []);
}

function fitDrawing() {
  zoom.mode = "fit";
  scaleDrawing();
}

// The point under the pointer stays where it is, or else the middle of the panel.
function zoomBy(factor, pointer) {
  const panel = byId("graph");
  const svg = panel.querySelector("svg");
  if (!svg) return;
  const [frame, before] = [panel.getBoundingClientRect(), svg.getBoundingClientRect()];
  const { x, y } = pointer ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
  zoom.mode = "chosen";
  zoom.scale = Math.min(Math.max(zoom.scale * factor, Math.min(SCALES.least, zoom.scale)), SCALES.most);
  scaleDrawing();
  const after = svg.getBoundingClientRect();
  const grown = after.width / before.width;
  panel.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
}

// The numbers of an operator and of all that it reads.
function upstreamOf(state, number) {
  const found = new Set([number]);
  for (const each of found) {
    for (const queue of state.queues) if (queue.consumer === each) found.add(queue.producer);
  }
  return found;
}

// Centres a query, as far as that leaves its output in view.
function revealQuery(state, number) {
  const panel = byId("graph");
  const boxes = [...upstreamOf(state, number)].map((each) => byId(`operator-${each}`)?.getBoundingClientRect());
  if (!boxes[0]) return;
  const frame = panel.getBoundingClientRect();
  const shift = (start, end, size) => {
    const middle = (Math.min(...boxes.map((box) => box[start])) + Math.max(...boxes.map((box) => box[end]))) / 2;
    const first = Math.min(Math.max(middle - size / 2, boxes[0][end] + 12 - size), boxes[0][start] - 12);
    return first - frame[start];
  };
  panel.scrollBy(shift("left", "right", panel.clientWidth), shift("top", "bottom", panel.clientHeight));
}

function connectGraph(onChoose) {
  const panel = byId("graph");
  const actions = { "+": () => zoomBy(ZOOM_STEP), "-": () => zoomBy(1 / ZOOM_STEP), 0: fitDrawing };
  byId("zoom-in").onclick = actions["="] = actions["+"];
  byId("zoom-out").onclick = actions["-"];
  byId("fit").onclick = fitDrawing;
  panel.onkeydown = ({ key, ctrlKey, metaKey }) => void (ctrlKey || metaKey || actions[key]?.());
  panel.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(ZOOM_STEP ** -Math.max(-1, Math.min(event.deltaY / 50, 1)), { x: event.clientX, y: event.clientY });
  };
  panel.onpointermove = ({ buttons, pointerType, movementX, movementY, target }) => {
    if (buttons === 1 && pointerType === "mouse" && target !== panel) panel.scrollBy(-movementX, -movementY);
  };
  panel.onclick = ({ target }) => {
    const node = target.closest(".node");
    if (node) onChoose(Number(node.id.split("-")[1]));
  };
}

function annotate(id, figures, details, classes) {
  const part = byId(id);
  [...part.querySelectorAll(".figures")].slice(-figures.length).forEach((line, index) => {
    line.textContent = figures[index];
  });
  part.querySelector("title").textContent = details.filter(Boolean).join("\n");
  for (const [name, isOn] of Object.entries(classes)) part.classList.toggle(name, isOn);
}

function showFigures(state, chosen) {
  const query = upstreamOf(state, chosen);
  for (const operator of state.operators) {
    const [kind] = operator.label.split(" ");
    const skip = state.drops.find((drop) => drop.share && drop.place === `at ${operator.label}`);
    const sizes = Object.values(operator.synopses);
    const rates = { source: [operator.rate_out], output: [operator.rate_in] }[kind];
    const flow = (rates ?? [operator.rate_in, operator.rate_out]).map(formatRate).join("→");
    const figures = [
      `${flow}/s · ${skip ? `drops ${formatShare(skip.share)}` : formatSeconds(operator.latency)}`,
      ...(sizes.length ? [`holds ${formatNumber(sizes.reduce((a, b) => a + b))}`] : []),
    ];
    const details = [
      operator.label,
      `${formatCount(operator.tuples_in)} in, ${formatCount(operator.tuples_out)} out`,
      `${formatNumber(operator.cost * 1e6)} µs a tuple`,
      ...Object.entries({ ...operator.synopses, ...operator.counters }).map(
        ([name, count]) => `${name}: ${formatCount(count)}`,
      ),
      operator.caveat,
      operator.error,
    ];
    const classes = { skipping: Boolean(skip), chosen: operator.number === chosen };
    annotate(`operator-${operator.number}`, figures, details, classes);
  }
  state.queues.forEach((queue, index) => {
    const details = [`at most ${formatCount(queue.peak)} so far; it is full at ${formatCount(queue.capacity)}`];
    const classes = { waiting: queue.length > 0, chosen: query.has(queue.consumer) };
    annotate(`queue-${index}`, [`${formatNumber(queue.length)} queued`], details, classes);
  });
}
