// Polls the state of the run, shows it, and sends ad-hoc queries.

const POLL_MILLISECONDS = 500;
const view = { state: null, shape: "", chosen: null, samples: [], isFrozen: false };

function say(id, words) {
  byId(id).textContent = words ?? "";
  byId(id).hidden = !words;
}

function showStatus(words, kind) {
  filled(byId("status"), { class: `chip ${kind}` }, []).textContent = words;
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
  const calm = may_drop ? "None so far. They start in an overload." : "Shedding is off. An overload slows the source down.";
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

function show() {
  const { state } = view;
  if (!state) return;
  const output = state.outputs.find((each) => each.number === view.chosen) ?? state.outputs[0];
  showFigures(state, output?.number);
  showHistory(view.samples, output);
  showDrops(state);
  showTabs(state.outputs, output?.number);
  showQuality(output);
  showResults(output);
}

function take(state) {
  const time = performance.now() / 1000;
  const latencies = Object.fromEntries(state.outputs.map((each) => [each.number, each.latency]));
  view.samples = view.samples.filter((each) => time - each.time < REMEMBERED_SECONDS);
  view.samples.push({ time, load: state.load, latencies });
  if (state.drops.some((drop) => drop.share)) showStatus("overload: dropping", "bad");
  else showStatus("running", "good");
  if (view.isFrozen) return;
  if (state.drawing) showDrawing(state.drawing);
  Object.assign(view, { state, shape: state.shape });
  show();
}

// One at a time, since an answer without a drawing counts on the shape that was sent.
async function poll() {
  let response, answer;
  try {
    response = await askServer("/state", { shape: view.shape });
    answer = await response.json();
  } catch {
    showStatus("ended", "muted");
    say("notice", "The run has ended, or cannot be reached. This is the last that was seen of it.");
    byId("add").disabled = byId("remove").disabled = true;
    return;
  }
  setTimeout(poll, POLL_MILLISECONDS);
  say("notice", response.ok ? null : answer.error);
  if (response.ok) take(answer);
}

async function send(path, body) {
  try {
    const response = await askServer(path, {}, body);
    const answer = await response.json();
    say("refusal", answer.error);
    if (response.ok) freeze(false);
    return response.ok ? answer : null;
  } catch {
    say("refusal", "the run cannot be reached");
    return null;
  }
}

async function addQuery() {
  if (byId("add").disabled) return;
  byId("add").disabled = true;
  const answer = await send("/add", { query: byId("query").value.trim() || byId("query").placeholder });
  byId("add").disabled = false;
  if (answer) view.chosen = answer.number;
}

function freeze(isFrozen) {
  view.isFrozen = isFrozen;
  byId("pause").textContent = isFrozen ? "Go on" : "Freeze";
}

byId("title").textContent = DATA.title;
byId("streams").textContent = Object.entries(DATA.streams)
  .map(([name, columns]) => `${name} (${columns.join(", ")})`)
  .join(" · ");
byId("query").placeholder = `SELECT RSTREAM(COUNT(*) AS n) FROM ${DATA.example} [RANGE 1 SECOND SLIDE 1 SECOND]`;
byId("theme").onclick = toggleTheme;
byId("pause").onclick = () => freeze(!view.isFrozen);
byId("add").onclick = addQuery;
byId("remove").onclick = () => send("/remove", { number: view.chosen });
byId("ad-hoc").onsubmit = (event) => event.preventDefault();
byId("ad-hoc").onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) addQuery();
};
byId("tabs").onclick = ({ target }) => {
  if (target.value) view.chosen = Number(target.value);
  show();
};
onresize = () => {
  fitDrawing();
  show();
};
poll();
