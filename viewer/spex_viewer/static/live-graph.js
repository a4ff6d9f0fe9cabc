// Graphviz lays the graph out when its shape changes. The figures are written into that drawing.

const SCALES = { least: 0.72, most: 1.35 }; // of pixels to a point; below the least, it scrolls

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
  fitDrawing();
}

function fitDrawing() {
  const panel = byId("graph");
  const svg = panel.querySelector("svg");
  if (!svg) return;
  const { width, height } = svg.viewBox.baseVal;
  const fit = Math.min((panel.offsetWidth - 24) / width, (panel.offsetHeight - 10) / height);
  const zoom = parseFloat(getComputedStyle(document.body).fontSize) / 14;
  const scale = Math.max(Math.min(fit, SCALES.most * zoom), SCALES.least * zoom);
  filled(svg, { width: width * scale, height: height * scale }, []);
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
    annotate(`queue-${index}`, [`${formatNumber(queue.length)} queued`], details, { waiting: queue.length > 0 });
  });
}
