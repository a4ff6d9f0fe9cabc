// Shows the state of the run, and sends ad-hoc queries.

const ENDINGS = {
  finished: ["open", "The run has finished. These are its final counts and results."],
  interrupted: ["muted", "The run was interrupted. These are its final counts and results."],
  failed: ["bad", "The run has failed: "],
};
const view = {
  latest: null,
  state: null, // the one on screen, which is older while the page is frozen
  drawing: null, // one that has come, and is not on screen yet
  chosen: null,
  revealed: null,
  samples: [],
  isFrozen: false,
  isChanging: false,
};

function say(id, words) {
  byId(id).textContent = words ?? "";
  byId(id).hidden = !words;
}

function showStatus(words, kind, notice) {
  const status = filled(byId("status"), { class: `chip ${kind}` }, []);
  if (status.textContent !== words) status.textContent = words;
  say("notice", notice);
}

function showProgress({ ending, drops, outputs }) {
  if (ending) {
    const [kind, notice] = ENDINGS[ending.word];
    return showStatus(ending.word, kind, notice + (ending.message ?? ""));
  }
  const [worst] = outputs.filter((each) => each.is_overloaded).toSorted((a, b) => b.behind - a.behind);
  if (drops.some((drop) => drop.share)) showStatus("overload: dropping", "bad");
  else if (worst) showStatus(`overload: ${worst.name} is ${formatSeconds(worst.behind)} behind`, "bad");
  else showStatus("running", "good");
}

function allowChanges(isAllowed) {
  for (const id of ["add", "remove", "run-boxes"]) byId(id).disabled = !isAllowed;
}

function showDrops({ drops, may_drop }) {
  const total = drops.reduce((sum, drop) => sum + drop.dropped, 0);
  byId("dropped").textContent = total ? `${formatCount(total)} tuples so far` : "";
  const entry = ({ share, kind, place, dropped }) =>
    element(
      "div",
      { class: "drop" },
      element("span", { class: share ? "chip bad" : "chip muted" }, share ? formatShare(share) : "off"),
      element("span", {}, place),
      element("span", { class: "muted" }, `${kind}, ${formatCount(dropped)} so far`),
    );
  const calm = may_drop ? "None so far. They start in an overload." : "Shedding is off, so an overload makes results late.";
  const active = drops.toSorted((a, b) => Boolean(b.share) - Boolean(a.share));
  byId("drops").replaceChildren(...(drops.length ? active.map(entry) : [element("p", {}, calm)]));
}

// The buttons stay while the outputs do, so that none loses the focus or a click.
function showTabs(outputs, chosen) {
  const tabs = byId("tabs");
  const numbers = outputs.map((output) => output.number).join();
  if (tabs.dataset.numbers !== numbers) {
    tabs.dataset.numbers = numbers;
    tabs.replaceChildren(...outputs.map(({ number, name }) => element("button", { value: number }, name)));
  }
  for (const tab of tabs.children) {
    const isChosen = Number(tab.value) === chosen;
    filled(tab, { class: isChosen ? "primary" : "", "aria-pressed": isChosen }, []);
  }
}

function showResults(output) {
  byId("remove").hidden = !output?.query;
  say("failure", output?.failure && `It has stopped: ${output.failure}`);
  if (!output) return ["results", "about"].forEach((id) => byId(id).replaceChildren());
  const p99 = output.quality ? `99% within ${formatSeconds(output.quality.latency_p99)}` : null;
  byId("about").textContent = [`${formatCount(output.results)} so far`, p99, output.query].filter(Boolean).join(" · ");
  const cell = (value) => (value === null ? element("td", { class: "muted" }, "null") : element("td", {}, value));
  const row = (values, index) => {
    const sign = output.signs?.[index];
    const cells = [...values, ...(sign ? [sign > 0 ? "+" : "-"] : [])].map(cell);
    return element("tr", { class: sign < 0 ? "leaves" : null }, cells);
  };
  const names = [...output.columns, ...(output.signs ? ["_op"] : [])];
  byId("results").replaceChildren(
    element("thead", {}, element("tr", {}, names.map((name) => element("th", {}, name)))),
    element("tbody", {}, output.rows.map(row)),
  );
}

const shownOutput = () => view.state?.outputs.find((each) => each.number === view.chosen) ?? view.state?.outputs[0];

function show() {
  if (!view.isFrozen) {
    if (view.drawing) showDrawing(view.drawing);
    Object.assign(view, { state: view.latest, drawing: null });
  }
  const { state } = view;
  if (!state) return;
  const output = shownOutput();
  showFigures(state, output?.number);
  showHistory(view.samples, output);
  showDrops(state);
  showTabs(state.outputs, output?.number);
  showQuality(output);
  showResults(output);
  if (output && output.number !== view.revealed) {
    // A query that was added while the graph was drawn has its box only in the next drawing.
    if (byId(`operator-${output.number}`)) view.revealed = output.number;
    revealQuery(state, output.number);
    revealTab(byId("tabs").querySelector(".primary"));
  }
}

function revealTab(tab) {
  const [frame, box] = [tab.parentElement, tab].map((each) => each.getBoundingClientRect());
  tab.parentElement.scrollBy(box.x + box.width / 2 - frame.x - frame.width / 2, 0);
}

function choose(number) {
  Object.assign(view, { chosen: number, revealed: null });
  show();
}

function showNames(names) {
  const entry = ({ name, kind, columns }) => {
    const button = element("button", { type: "button", title: `Put the ${kind} ${name} into the query` }, name);
    button.onclick = () => insertText(byId("query"), (byId("query").value ? "" : "SELECT * FROM ") + cqlName(name));
    return element("li", {}, button, ` ${kind} (${columns.join(", ")})`);
  };
  byId("names").replaceChildren(...names.map(entry));
  const example = cqlName(names.find((each) => each.is_stream)?.name ?? "stream");
  byId("query").placeholder = `SELECT RSTREAM(COUNT(*) AS n) FROM ${example} [RANGE 1 SECOND SLIDE 1 SECOND]`;
}

function take(state) {
  if (state.names) {
    Object.assign(view, { chosen: null, revealed: null, samples: [] }); // It is another run.
    setFrozen(false);
    showNames(state.names);
    startBoxes(state.names);
  }
  const time = performance.now() / 1000;
  const latencies = Object.fromEntries(state.outputs.map((each) => [each.number, each.latency]));
  view.samples = view.samples.filter((each) => time - each.time < REMEMBERED_SECONDS);
  view.samples.push({ time, load: state.load, latencies });
  Object.assign(view, { latest: state, drawing: state.drawing ?? view.drawing });
  showProgress(state);
  allowChanges(!state.ending);
  if (!view.isFrozen) show();
}

function lose(notice) {
  showStatus("not answering", "bad", notice);
  allowChanges(false);
}

// Sends one request at a time, so that a double click adds one query.
async function change(path, body) {
  if (view.isChanging || byId("add").disabled) return;
  view.isChanging = true;
  const answer = await post(path, body);
  view.isChanging = false;
  say(isBuilding() ? "boxes-refusal" : "refusal", answer.error);
  if (answer.error) return;
  setFrozen(false);
  if (path === "/add") view.chosen = answer.number;
}

function setFrozen(isFrozen) {
  view.isFrozen = isFrozen;
  byId("pause").textContent = isFrozen ? "Go on" : "Freeze";
}

const isBuilding = () => document.body.classList.contains("building");

function showBuilder(isShown) {
  document.body.classList.toggle("building", isShown);
  byId("build").setAttribute("aria-pressed", isShown);
  if (isShown) drawBoxes();
  scaleDrawing();
  choose(view.chosen);
}

function onControlEnter(id, action) {
  byId(id).onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) action();
  };
}

const addQuery = () => change("/add", { query: byId("query").value.trim() || byId("query").placeholder });
const addBoxes = () => change("/add", { boxes: diagram.boxes });

byId("title").textContent = DATA.title;
byId("theme").onclick = toggleTheme;
byId("pause").onclick = () => {
  setFrozen(!view.isFrozen);
  show();
};
byId("build").onclick = () => showBuilder(!isBuilding());
byId("add").onclick = addQuery;
byId("run-boxes").onclick = addBoxes;
onControlEnter("ad-hoc", addQuery);
onControlEnter("builder", addBoxes);
byId("remove").onclick = () => change("/remove", { number: shownOutput().number });
byId("tabs").onclick = ({ target }) => void (target.value && choose(Number(target.value)));
connectGraph((number) => view.state.outputs.some((each) => each.number === number) && choose(number));
onresize = () => {
  scaleDrawing();
  show();
};
follow({
  onState: take,
  onRefusal: lose,
  onSilence: () => view.latest?.ending || lose("This is the last that was seen of the run. The page keeps trying."),
});
