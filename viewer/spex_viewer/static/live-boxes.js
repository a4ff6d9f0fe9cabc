// A query of boxes and arrows: its edits, and what the server says of each box.
// An arrow is the number of a box and the index of one of its outputs.

const CHECK_MILLISECONDS = 150; // after the last key
const STORED_DIAGRAM = `boxes-${DATA.title}`;
const diagram = { boxes: [], selected: null };
const builder = { streams: [], reports: {}, python: null, formShape: "", timer: null, checks: 0 };

const boxNumbered = (number) => diagram.boxes.find((box) => box.number === Number(number));
const outputBox = () => diagram.boxes.find((box) => box.kind === "output");
const reportOf = (box) => builder.reports[box.number] ?? { error: null, columns: null, offers: {} };

// A union always has one more input to wire.
function inputCountOf({ kind, inputs }) {
  return Math.max(DATA.forms[kind].inputs, kind === "union" ? inputs.findLastIndex(Boolean) + 2 : 0);
}

function outputsOf({ kind, values }) {
  if (kind === "filter") return [...values.predicates.map((_, index) => `${index + 1}`), "rest"];
  return kind === "output" ? [] : [""];
}

function saveDiagram() {
  remember("sessionStorage", STORED_DIAGRAM, diagram);
}

function newBox(kind, x, y) {
  const values = Object.fromEntries(DATA.forms[kind].fields.map((f) => [f.keyword, EMPTY_VALUES[f.type]()]));
  if (kind === "input") values.name = builder.streams[0] ?? "";
  const number = Math.max(0, ...diagram.boxes.map((box) => box.number)) + 1;
  const box = { number, kind, inputs: [], values, x, y };
  diagram.boxes.push(box);
  delete builder.reports[number];
  return place(box, x, y);
}

// At the first free place from there to the right.
function place(box, x, y) {
  const covers = (other) => other !== box && Math.abs(other.x - x) < BOX.width && Math.abs(other.y - y) < BOX.height;
  while (diagram.boxes.some(covers)) x += BOX.column;
  return Object.assign(box, { x, y });
}

// An operator reads the selected box, and takes that box's place ahead of the output.
function addBox(kind) {
  const output = outputBox();
  const selected = boxNumbered(diagram.selected);
  const parent = kind === "input" ? null : selected === output ? boxNumbered(output.inputs[0]?.[0]) : selected;
  const feedsOutput = parent && (output.inputs[0]?.[0] ?? parent.number) === parent.number;
  const arrow = parent && ((feedsOutput && output.inputs[0]) || [parent.number, 0]);
  if (feedsOutput) output.y = -Infinity; // out of the way
  const box = newBox(kind, parent?.x ?? BOX.margin, parent ? parent.y + BOX.row : BOX.margin);
  if (parent) box.inputs = [arrow];
  if (feedsOutput) place(output, box.x, box.y + BOX.row).inputs = [[box.number, 0]];
  selectBox(box);
  changed();
  byId(`box-${(feedsOutput ? output : box).number}`).scrollIntoView({ block: "nearest", inline: "nearest" });
  focusForm();
}

// `redirect` gives each arrow from that box its new start, or null.
function rewire(number, redirect) {
  for (const box of diagram.boxes) box.inputs = box.inputs.map((a) => (a?.[0] === number ? redirect(a[1]) : a));
}

// What it has fed is then fed by its own first input.
function deleteBox(box) {
  if (box.kind === "output") return;
  const [source] = box.inputs;
  diagram.boxes = diagram.boxes.filter((each) => each !== box);
  rewire(box.number, () => source ?? null);
  selectBox(boxNumbered(source?.[0]) ?? outputBox());
  changed();
  byId(`box-${diagram.selected}`).focus();
}

function wire(box, index, arrow) {
  box.inputs = Array.from({ length: Math.max(box.inputs.length, index + 1) }, (_, n) => box.inputs[n] ?? null);
  box.inputs[index] = arrow;
  changed();
}

// The arrows from a filter stay with their conditions.
function reshape({ added = Infinity, removed = Infinity, focus }) {
  const { number, kind } = boxNumbered(diagram.selected);
  if (kind === "filter") rewire(number, (n) => (n === removed ? null : [number, n + (n >= added) - (n > removed)]));
  builder.formShape = "";
  changed();
  focusControl(focus);
}

function selectBox(box) {
  diagram.selected = box.number;
  drawBoxes();
  showForm();
}

function focusControl(label) {
  const controls = [...byId("box-fields").querySelectorAll("[aria-label]")];
  const control = controls.find((each) => each.getAttribute("aria-label") === label);
  control?.focus();
  return control;
}

function focusForm() {
  const fields = byId("box-fields");
  const unwired = [...fields.querySelectorAll(":scope > select")].find((each) => each.value === "null");
  const own = fields.querySelector("[data-field]:is(input, select), [data-field] :is(input, select)");
  (unwired ?? own ?? fields.querySelector("select")).focus();
}

// It is rebuilt only when its choices change, and then keeps the focus and the caret.
function showForm() {
  const box = boxNumbered(diagram.selected);
  const { error, columns, offers } = reportOf(box);
  const arrows = diagram.boxes
    .filter((each) => each !== box)
    .flatMap((each) =>
      outputsOf(each).map((name, index) => {
        const words = `${each.number} ${each.kind} ${each.kind === "input" ? each.values.name : name}`;
        return [[each.number, index], words.trim()];
      }),
    );
  byId("box-title").textContent = `${box.number} ${box.kind}`;
  byId("box-about").textContent = DATA.forms[box.kind].about;
  byId("delete-box").hidden = box.kind === "output";
  say("box-error", error);
  say("box-columns", columns && `Gives ${columns.map(([name, type]) => `${name} ${type}`).join(", ")}`);
  const shape = JSON.stringify([box.number, box.kind, box.inputs, offers, arrows, builder.streams]);
  if (shape === builder.formShape) return;
  builder.formShape = shape;
  const focused = document.activeElement;
  const { selectionStart, selectionEnd } = focused;
  const label = byId("box-fields").contains(focused) && focused.getAttribute("aria-label");
  const context = { arrows, streams: builder.streams, onWire: wire, onReshape: reshape };
  byId("box-fields").replaceChildren(...formOf(box, inputCountOf(box), offers, context));
  const control = label && focusControl(label);
  if (control?.type === "text") control.setSelectionRange(selectionStart, selectionEnd);
}

// False if a later edit has overtaken this check.
async function checkBoxes() {
  const check = ++builder.checks;
  const answer = await post("/check", { boxes: diagram.boxes });
  if (check !== builder.checks) return false;
  Object.assign(builder, { reports: answer.boxes ?? builder.reports, python: answer.python });
  byId("python").textContent = answer.python ?? "";
  byId("builder").setAttribute("aria-busy", false);
  say("boxes-refusal", answer.error);
  drawBoxes();
  showForm();
  return true;
}

function changed() {
  builder.checks++;
  byId("builder").setAttribute("aria-busy", true);
  byId("copied").textContent = "";
  clearTimeout(builder.timer);
  builder.timer = setTimeout(checkBoxes, CHECK_MILLISECONDS);
  saveDiagram();
  drawBoxes();
  showForm();
}

// The Python is shown too, since a browser may refuse the clipboard.
async function copyPython() {
  clearTimeout(builder.timer);
  const isChecked = byId("builder").getAttribute("aria-busy") === "false";
  if (!isChecked && !(await checkBoxes())) return;
  if (!builder.python) return say("boxes-refusal", "first mend the boxes that are red");
  byId("python-view").open = true;
  byId("python").scrollTop = byId("python").scrollHeight;
  try {
    await navigator.clipboard.writeText(builder.python);
    byId("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(byId("python"));
    byId("copied").textContent = "Press Ctrl+C to copy it.";
  }
}

function clearBoxes() {
  diagram.boxes = [];
  const input = newBox("input", BOX.margin, BOX.margin);
  newBox("output", input.x, input.y + BOX.row).inputs = [[input.number, 0]];
  builder.formShape = "";
  diagram.selected = input.number;
}

// For each run. The boxes outlast a reload, and a restart of the run.
function startBoxes(names) {
  builder.streams = names.filter((each) => each.is_stream).map((each) => each.name);
  if (!diagram.boxes.length) Object.assign(diagram, recall("sessionStorage", STORED_DIAGRAM));
  if (!diagram.boxes.length) clearBoxes();
  byId("build").disabled = false;
  changed();
}

for (const [kind, { about }] of Object.entries(DATA.forms).filter(([kind]) => kind !== "output")) {
  byId("palette").append(filled(smallButton(`Add ${kind}`, kind, () => addBox(kind)), { title: about }, []));
}
byId("box-fields").addEventListener("input", changed);
byId("box-form").onkeydown = ({ key }) => void (key === "Escape" && byId(`box-${diagram.selected}`).focus());
byId("delete-box").onclick = () => deleteBox(boxNumbered(diagram.selected));
byId("copy-python").onclick = copyPython;
byId("clear-boxes").onclick = () => {
  if (diagram.boxes.length > 2 && !confirm("Delete all boxes?")) return;
  clearBoxes();
  changed();
};
