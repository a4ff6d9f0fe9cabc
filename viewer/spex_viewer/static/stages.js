// The stages before the run, and the lights that tie them together. Whatever stands for the same
// step or operator has a key in common.

const LONG_QUERY = 52;
const SMALLEST_STAGE_SCALE = 0.62;

let pinnedKeys = [];

function queryPieces(pieces, changeTag) {
  const nodes = [];
  let change = null;
  for (const [text, place, isChanged] of pieces) {
    const node = place === null ? text : element("span", { "data-keys": `p${place}` }, text);
    if (isChanged && change === null) nodes.push((change = element(changeTag)));
    if (isChanged) change.append(node);
    else nodes.push(node);
  }
  return nodes;
}

// A page has the network twice, so the names of its parts cannot stay ids.
function linkedDrawing(source, links) {
  const drawing = parseDrawing(source);
  for (const part of drawing.querySelectorAll("[id]")) {
    part.dataset.name = part.id;
    if (part.id in links) part.dataset.keys = links[part.id].join(" ");
    part.removeAttribute("id");
  }
  return drawing;
}

function showStages(view) {
  pinnedKeys = [];
  const title = byId("title");
  title.replaceChildren(...queryPieces(view.query));
  title.classList.toggle("long", title.textContent.length > LONG_QUERY);
  document.title = `spex: ${title.textContent}`;
  byId("spelt-out").replaceChildren(...queryPieces(view.speltOut));
  byId("rules").replaceChildren(
    ...view.rules.map(([rule, why, before, after], index) =>
      element(
        "li",
        {},
        element("b", {}, `${index + 1}. ${rule} `),
        element("span", { class: "muted" }, why),
        element("code", { class: "query" }, queryPieces(before, "del")),
        element("code", { class: "query" }, queryPieces(after, "ins")),
      ),
    ),
  );
  const methods = view.reverseAxes ? `Reverse axes are handled by: ${view.reverseAxes}.` : "";
  const advice = view.reverseAxes ? "" : "To see rules at work, try a query with .. or ancestor::.";
  byId("rewrite-note").textContent = view.rules.length
    ? `The last line is the forward form. ${methods}`
    : `${view.noRules} ${methods}${advice}`;
  const memory = view.memory
    .split("`")
    .map((part, index) => (index % 2 ? element("code", {}, part) : part));
  byId("memory").replaceChildren(...memory);
  for (const [stage, source] of Object.entries(view.drawings)) {
    const drawing = linkedDrawing(source, view.links);
    const { width } = drawing.viewBox.baseVal;
    drawing.style.width = `${width / 14}rem`;
    drawing.style.minWidth = `${(SMALLEST_STAGE_SCALE * width) / 14}rem`;
    byId(`${stage}-drawing`).replaceChildren(drawing);
  }
}

function keysOf(target) {
  return target.closest("[data-keys]")?.dataset.keys.split(" ") ?? [];
}

function light(keys) {
  for (const part of document.querySelectorAll("[data-keys]")) {
    part.classList.toggle(
      "lit",
      keysOf(part).some((key) => keys.includes(key)),
    );
  }
}

function goToStage(stage) {
  if (stage === "run") scrollTo(0, document.documentElement.scrollHeight);
  else
    scrollBy(
      0,
      byId(stage).getBoundingClientRect().top - byId("title").parentNode.offsetHeight - 8,
    );
}

document.addEventListener("pointerover", ({ target }) => {
  const keys = keysOf(target);
  light(keys.length ? keys : pinnedKeys);
});

document.addEventListener("click", ({ target }) => {
  const keys = keysOf(target);
  if (keys.length) pinnedKeys = keys.join() === pinnedKeys.join() ? [] : keys;
  const stage = target.closest("[data-stage]")?.dataset.stage;
  if (stage) goToStage(stage);
});

byId("theme").addEventListener("click", toggleTheme);
