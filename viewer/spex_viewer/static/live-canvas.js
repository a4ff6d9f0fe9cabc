// Boxes and arrows on screen: drawing them, and moving and wiring them by pointer or by key.

const BOX = { width: 164, height: 62, column: 180, row: 108, port: 16, margin: 16 };
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const portX = (index, count) => (BOX.width * (index + 1)) / (count + 1);

function summaryOf({ kind, values }) {
  const words = ({ keyword, type, label }) => {
    const value = values[keyword];
    if (type === "named") return value.map(([name, expression]) => expression || name);
    if (type === "number") return value && `${label.toLowerCase().replace("or ", "")} ${value}`;
    return type === "order" ? value[0] && `by ${value[0]}` : value;
  };
  return DATA.forms[kind].fields.flatMap(words).filter(Boolean).join(", ");
}

function portsOf(side, names) {
  return names.map((name, index) => {
    const style = `left: ${portX(index, names.length)}px`;
    return element("span", { class: `port ${side}`, "data-port": index, style }, names.length > 1 ? name : "");
  });
}

// The element of a box stays, so that it keeps the focus, and so do its ports under the pointer.
function drawBox(box) {
  const id = `box-${box.number}`;
  const node = byId(id) ?? byId("canvas").appendChild(element("div", { id, role: "button", tabindex: 0 }));
  const error = reportOf(box).error;
  const inputs = Array.from({ length: inputCountOf(box) }, (_, index) => `${index + 1}`);
  const attributes = {
    class: `box ${box.kind}${error ? " wrong" : ""}`,
    style: `left: ${box.x}px; top: ${box.y}px; width: ${BOX.width}px; height: ${BOX.height}px`,
    "data-number": box.number,
    "aria-pressed": box.number === diagram.selected,
    title: error ?? "",
  };
  const content = element("div", {}, [
    element("b", {}, `${box.number} ${box.kind}`),
    element("span", { class: "mono muted" }, summaryOf(box)),
    element("span", { class: "error" }, error?.split("\n")[0].replace(/^line 1, column \d+: /, "") ?? ""),
    ...portsOf("in", inputs),
    ...portsOf("out", outputsOf(box)),
  ]);
  filled(node, attributes, []);
  if (!content.isEqualNode(node.firstChild)) node.replaceChildren(content);
}

// From port to port. It turns only in the gap above its end, and so crosses few boxes.
function arrowPath([x0, y0], [x1, y1]) {
  const [start, end] = [y0 + BOX.port / 2, y1 - BOX.port / 2];
  const turn = Math.max(start, y1 - (BOX.row - BOX.height) + BOX.port / 2);
  const d = `M${x0},${start} V${turn} C${x0},${turn + 18} ${x1},${end - 24} ${x1},${end} m-4,-6 l4,6 l4,-6`;
  return svgElement("path", { d });
}

function startOf([number, output]) {
  const box = boxNumbered(number);
  return [box.x + portX(output, outputsOf(box).length), box.y + BOX.height];
}

function drawArrows(loose = []) {
  const paths = diagram.boxes.flatMap((box) =>
    box.inputs.map((arrow, n) => arrow && arrowPath(startOf(arrow), [box.x + portX(n, inputCountOf(box)), box.y])),
  );
  const extent = (axis, size) => Math.max(...diagram.boxes.map((box) => box[axis])) + size + 2 * BOX.margin;
  filled(byId("arrows"), { width: extent("x", BOX.width), height: extent("y", BOX.height) }, []);
  byId("arrows").replaceChildren(...paths.filter(Boolean), ...loose);
}

function drawBoxes() {
  for (const node of byId("canvas").querySelectorAll(".box")) {
    if (!boxNumbered(node.dataset.number)) node.remove();
  }
  diagram.boxes.forEach(drawBox);
  drawArrows();
}

function moveBox(box, x, y) {
  Object.assign(box, { x: Math.max(Math.round(x), 0), y: Math.max(Math.round(y), BOX.margin) });
  drawBox(box);
  drawArrows();
}

// An arrow that is dropped beside the ports goes to the first free one.
function dropArrow(arrow, { clientX, clientY }) {
  const target = document.elementFromPoint(clientX, clientY);
  const box = boxNumbered(target?.closest(".box")?.dataset.number);
  const count = box && box.number !== arrow[0] ? inputCountOf(box) : 0;
  if (!count) return drawArrows();
  const free = [...Array(count).keys()].find((index) => !box.inputs[index]) ?? count - 1;
  wire(box, target.matches(".port.in") ? Number(target.dataset.port) : free, arrow);
  selectBox(box);
}

function startDrag(down) {
  const canvas = byId("canvas");
  const box = boxNumbered(down.target.closest(".box")?.dataset.number);
  if (!box || down.button) return;
  const place = ({ clientX, clientY }) => {
    const origin = byId("arrows").getBoundingClientRect();
    return [clientX - origin.x, clientY - origin.y];
  };
  const arrow = down.target.matches(".port.out") && [box.number, Number(down.target.dataset.port)];
  const grip = [place(down)[0] - box.x, place(down)[1] - box.y];
  down.preventDefault();
  byId(`box-${box.number}`).focus({ preventScroll: true });
  canvas.setPointerCapture(down.pointerId);
  selectBox(box);
  canvas.onpointermove = (event) => {
    const [x, y] = place(event);
    if (arrow) drawArrows([arrowPath(startOf(arrow), [x, y + BOX.port / 2])]);
    else moveBox(box, x - grip[0], y - grip[1]);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
    if (arrow && event.type === "pointerup") dropArrow(arrow, event);
    else drawArrows();
    saveDiagram();
  };
}

function pressOnBox(event) {
  const box = boxNumbered(event.target.dataset.number);
  if (!box || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ARROW_KEYS) {
    const [across, down] = ARROW_KEYS[event.key];
    moveBox(box, box.x + BOX.margin * across, box.y + BOX.margin * down);
    event.target.scrollIntoView({ block: "nearest", inline: "nearest" });
    saveDiagram();
  } else if (event.key === "Enter" || event.key === " ") {
    selectBox(box);
    focusForm();
  } else if (event.key === "Delete" || event.key === "Backspace") {
    deleteBox(box);
  } else return;
  event.preventDefault();
}

byId("canvas").onpointerdown = startDrag;
byId("canvas").onkeydown = pressOnBox;
