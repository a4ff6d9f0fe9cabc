// The lists of the run, the chart of held memory, and the tip on a transducer.

const PAST_CANDIDATES = 30;
const SHOWN_RESULTS = 200;
const STATES = { waiting: "open", accepted: "good", dropped: "bad" };

const chip = (value) => element("span", { class: `chip ${toneOf(value)}` }, value);
const count = (number) => number.toLocaleString("en");

// Names of conditions become chips, but not inside a quotation or a tag.
function withChips(text) {
  const parts = text.split(/(“.*?”|'.*?'|<[^ ]*>|(?<![:@\w-])(?:[cv]\d+|true|false)(?![\w-]))/);
  return parts.map((part) => (toneOf(part) === "plain" ? part : chip(part)));
}

function tokenLink(number) {
  if (number < player.frames[0].number)
    return element("a", { title: "Before this window" }, `#${number}`);
  return element("a", { href: `#token=${number}`, title: "Go to this token" }, `#${number}`);
}

function omitted(number) {
  return number > 0 ? [element("li", { class: "past" }, `and ${count(number)} more`)] : [];
}

function showConditions(frame) {
  const rows = frame.conditions.map(([name, question, progress, outcome, , token]) =>
    element(
      "li",
      { class: outcome !== null || token === frame.number ? "new" : null, "data-name": name },
      chip(name),
      element(
        "span",
        {},
        `${question} `,
        outcome === null
          ? element("span", { class: "muted" }, progress && `– ${progress}`)
          : ["→ ", chip(outcome)],
      ),
      tokenLink(token),
    ),
  );
  const shown = frame.conditions.filter((condition) => condition[3] === null).length;
  const isNew = (row) => row.classList.contains("new");
  byId("conditions").replaceChildren(
    ...rows.filter(isNew),
    ...rows.filter((row) => !isNew(row)),
    ...omitted(frame.counts[0] - shown),
  );
  byId("conditions-count").textContent = `${count(frame.counts[0])} open`;
}

// The last that was heard of each candidate, up to a position.
function candidatesUntil(frames, position) {
  const latest = new Map();
  for (let index = 0; index <= position; index++) {
    for (const [ordinal, node, token, state, note, isHeld] of frames[index].candidates) {
      const known = latest.get(ordinal);
      const changed = known?.state === state && known.isHeld === isHeld ? known.changed : index;
      latest.set(ordinal, { ordinal, node, token, state, note, isHeld, changed, heard: index });
    }
  }
  return [...latest.values()];
}

function showCandidates(frame, position, candidates) {
  const current = candidates.filter((each) => each.heard === position);
  const past = candidates.filter((each) => each.heard < position && !each.isHeld);
  const row = ({ node, token, state, note, heard, changed }) =>
    element(
      "li",
      {
        class: changed === position ? "new" : heard < position ? "past" : null,
        "data-state": state,
      },
      element("span", { class: `chip ${STATES[state]}` }, state),
      element(
        "span",
        {},
        `${node} `,
        tokenLink(token),
        " ",
        withChips(state === "dropped" ? "" : note.replace("waits ", "")),
      ),
    );
  byId("candidates").replaceChildren(
    ...current.slice(0, SHOWN_RESULTS).map(row),
    ...omitted(frame.counts[1] - current.filter((each) => each.isHeld).length),
    ...past.slice(-PAST_CANDIDATES).reverse().map(row),
  );
  byId("candidates-count").textContent = `${count(frame.counts[1])} held`;
}

function showResults(run, frames, position) {
  const results = [];
  let total = run.earlierResults;
  for (let index = 0; index <= position; index++) {
    frames[index].results.forEach((text, nth) => results.push([total + nth + 1, text, index]));
    total += frames[index].counts[2];
  }
  const list = byId("results");
  list.replaceChildren(
    ...results
      .slice(-SHOWN_RESULTS)
      .map(([value, text, index]) =>
        element("li", { value, class: index === position ? "new" : null }, text),
      ),
  );
  list.scrollTop = list.scrollHeight;
  const before = run.earlierResults ? `, ${count(run.earlierResults)} before this window` : "";
  byId("results-count").textContent = `${count(total)}${before}`;
}

function drawChart(frames) {
  const peak = frames.reduce((most, frame) => Math.max(most, frame.held), 0);
  const last = Math.max(frames.length - 1, 1);
  const outline = frames.map(({ held }, index) => `H${index}V${88 - (80 * held) / (peak || 1)}`);
  const marks = frames.map(({ results }, index) => (results.length ? `M${index} 90v0.01` : ""));
  const chart = byId("chart");
  chart.setAttribute("viewBox", `0 0 ${last} 100`);
  chart.replaceChildren(
    svgElement("path", { class: "memory", d: `M0 88${outline.join("")}V88Z` }),
    svgElement("path", { class: "results", d: marks.join("") }),
  );
  byId("peak").replaceChildren(
    `peak ${formatBytes(peak)}; `,
    element("span", { style: "color:var(--green)" }, "●"),
    " a result",
  );
}

function showTip(part, [label, role], frame) {
  const index = Number(part.dataset.name.slice(1));
  const lines = [role];
  if (frame) {
    const [, depth, top] = frame.stacks.find((stack) => stack[0] === index) ?? [index, 0, []];
    const said = frame.annotations.filter(([source]) => source === index);
    const bytes = frame.heldBy.find(([holder]) => holder === index)?.[1] ?? 0;
    lines.push(
      ...new Set(said.map(([, , node, value]) => `Says of ${node}: ${value}`)),
      depth ? `Stack of ${count(depth)}: ${top.map((entry) => entry.join(" ")).join(", ")}` : "",
      `Holds ${formatBytes(bytes)}.`,
    );
  }
  const tip = byId("tip");
  tip.replaceChildren(
    element("b", {}, label),
    ...lines.filter(Boolean).map((line) => element("p", {}, line)),
  );
  tip.hidden = false;
  const box = part.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 16 < innerHeight;
  tip.style.left = `${Math.max(Math.min(box.left, innerWidth - 26 * 14), 8)}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 8 : box.top - tip.offsetHeight - 8}px`;
}
