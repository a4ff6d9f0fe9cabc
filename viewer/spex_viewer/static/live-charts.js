// The last minute, and the quality graphs: small charts with a line, and labels at their ends.

const REMEMBERED_SECONDS = 60;
const MARGIN = { top: 8, right: 6, bottom: 16 };

// It is drawn once its figure is in the page, and so has a size.
function drawChart(figure, { points, range, top, xLabels, yLabels, limit = null, dots = [] }) {
  const svg = figure.querySelector("svg");
  const { width, height } = svg.getBoundingClientRect();
  const rem = parseFloat(getComputedStyle(document.body).fontSize);
  const left = 6 + 0.5 * rem * Math.max(...yLabels.map(([, words]) => words.length));
  const floor = height - (MARGIN.bottom * rem) / 14;
  const x = (value) => left + ((value - range[0]) / (range[1] - range[0])) * (width - left - MARGIN.right);
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);
  const level = (value, kind) =>
    svgElement("line", { class: kind, x1: left, x2: x(range[1]), y1: y(value), y2: y(value) });
  const line = points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
  const anchor = (value) => (value === range[0] ? "start" : value === range[1] ? "end" : "middle");
  filled(svg, {}, [
    svgElement("polygon", { class: "area", points: `${x(points[0][0])},${floor} ${line} ${x(points.at(-1)[0])},${floor}` }),
    level(0, "axis"),
    limit === null ? null : level(limit, "limit"),
    svgElement("polyline", { class: "line", points: line }),
    xLabels.map(([value, words]) => svgElement("text", { x: x(value), y: height - 2, "text-anchor": anchor(value) }, words)),
    yLabels.map(([value, words]) => svgElement("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, words)),
    dots.map(([a, b]) => svgElement("circle", { class: "now", cx: x(a), cy: y(b), r: dots.length > 1 ? 3.5 : 5 })),
  ]);
}

function showCharts(parent, charts) {
  const figures = charts.map(({ name, caption }) =>
    element("figure", { "data-chart": name }, element("figcaption", {}, caption), svgElement("svg")),
  );
  parent.replaceChildren(...figures);
  figures.forEach((figure, index) => drawChart(figure, charts[index]));
}

function historyChart(name, title, points, format, limit) {
  const top = Math.max(1.25 * (limit ?? 0.008), ...points.map(([, value]) => value));
  const yLabels = limit === null ? [] : [[limit, format(limit)]];
  if (limit === null || limit < 0.75 * top) yLabels.push([top, format(top)]);
  const caption = [element("b", {}, format(points.at(-1)[1])), ` ${title}`];
  const start = Math.min(15 * Math.floor(points[0][0] / 15), -15);
  const xLabels = [[start, `−${-start} s`], [0, "now"]];
  return { name, caption, points, range: [start, 0], top, xLabels, yLabels, limit };
}

function showHistory(samples, output) {
  const now = samples.at(-1).time;
  const over = (pick) => samples.map((each) => [each.time - now, pick(each) ?? 0]);
  const bound = output?.quality?.bound ?? null;
  const latencies = over((each) => each.latencies[output?.number]);
  showCharts(byId("history"), [
    historyChart("load", "load", over((each) => each.load), formatLoad, 1),
    historyChart("latency", output ? `latency, ${output.name}` : "latency", latencies, formatSeconds, bound),
  ]);
}

function utilityAt(points, x) {
  const next = points.findIndex(([at]) => at > x);
  if (next <= 0) return points.at(next)[1];
  const [[x0, y0], [x1, y1]] = points.slice(next - 1);
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}

function qualityChart(name, title, declared, range, format, present) {
  const inRange = (x) => Math.min(Math.max(x, range[0]), range[1]);
  const on = (x) => [inRange(x), utilityAt(declared, x)];
  const dots = present.map(on);
  const utility = dots.reduce((sum, [, y]) => sum + y, 0) / dots.length;
  const caption = [`${title}: `, ...(dots.length ? ["utility ", element("b", {}, utility.toFixed(2))] : ["no result yet"])];
  const way = (x) => (x - range[0]) / (range[1] - range[0]);
  const inner = declared.map(([x]) => x).find((x) => way(x) > 0.24 && way(x) < 0.76);
  const xLabels = [...range, ...(inner === undefined ? [] : [inner])].map((x) => [x, format(x)]);
  const points = [on(range[0]), ...declared, on(range[1])];
  return { name, caption, points, range, top: 1, xLabels, yLabels: [[0, "0"], [1, "1"]], dots };
}

function showQuality(output) {
  const quality = output?.quality;
  if (!quality) {
    const words = output ? "It declares no QUALITY, so it loses nothing." : "There is none yet. Try a query below.";
    return byId("quality").replaceChildren(element("p", {}, words));
  }
  const { latency, delivered, values } = quality.graphs;
  const charts = [];
  if (latency) {
    const now = output.results ? [output.latency] : [];
    const format = (seconds) => (seconds ? formatSeconds(seconds) : "0");
    charts.push(qualityChart("latency", "Latency", latency, [0, latency.at(-1)[0]], format, now));
  }
  const shares = delivered ?? [[0, 0], [1, 1]];
  charts.push(qualityChart("delivered", "Share delivered", shares, [0, 1], formatShare, [quality.delivered]));
  if (values) {
    const range = [values[0][0], values.at(-1)[0]];
    charts.push(qualityChart("values", `Newest ${quality.column}`, values, range, formatNumber, quality.values));
  }
  showCharts(byId("quality"), charts);
}
