// The lists of the run, and the chart of held memory.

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
  if (number < player.frames[0].number && !DATA.editor)
    return element("a", { title: "Before this window" }, `#${number}`);
  return element(
    "a",
    { href: linkTo(number), "data-goes-to": number, title: "Go to this token" },
    `#${number}`,
  );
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

// `wanted` is the number of a result to mark and to show, if this token releases it.
function showResults(run, frames, position, wanted) {
  const results = frames
    .slice(0, position + 1)
    .flatMap((frame, index) =>
      frame.results.map((text, n) => [frame.firstListed + n, text, index]),
    );
  const chosen = results.findIndex(([value, , index]) => value === wanted && index === position);
  const end = chosen < 0 ? results.length : chosen + SHOWN_RESULTS / 2;
  const list = byId("results");
  list.replaceChildren(
    ...results.slice(Math.max(end - SHOWN_RESULTS, 0), end).map(([value, text, index]) => {
      const marks = index !== position ? null : value === wanted ? "new wanted" : "new";
      return element("li", { value, class: marks }, text);
    }),
  );
  list.scrollTop = list.scrollHeight;
  if (chosen >= 0) reveal(list, list.querySelector(".wanted"), 0);
  const total = run.totalResults === null ? "" : ` of ${count(run.totalResults)}`;
  byId("results-count").textContent = `${count(resultsAfter(frames[position]))}${total}`;
}

const resultsAfter = (frame) => frame.earlierResults + frame.counts[2];

function showHolders(view, frame) {
  const ranked = frame.heldBy.toSorted(([, one], [, other]) => other - one);
  byId("holders").replaceChildren(
    ...ranked.map(([index, bytes]) => {
      const share = `--share: ${(100 * bytes) / frame.held}%`;
      return element(
        "li",
        { "data-keys": view.links[`t${index}`].join(" "), "data-name": `t${index}`, style: share },
        element("span", {}, `${view.transducers[index][0]} `),
        element("b", {}, formatBytes(bytes)),
      );
    }),
  );
  makeReachable(byId("holders"));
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
