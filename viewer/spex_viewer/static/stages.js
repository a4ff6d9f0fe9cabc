// The stages before the run, and the lights that tie them together. Whatever stands for the same
// step or operator has a key in common.

const LONG_QUERY = 52;

let pinnedKeys = [];
let fates = {};

function queryPieces(pieces, changeTag) {
  const nodes = [];
  let change = null;
  for (const [text, place, isChanged, absorbed] of pieces) {
    const keys = [place, ...absorbed].map((each) => `p${each}`).join(" ");
    const node = place === null ? text : element("span", { "data-keys": keys }, text);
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
  // The keyboard meets them in this order.
  const left = (node) => Number(node.querySelector("text").getAttribute("x"));
  const nodes = [...drawing.querySelectorAll(".node")];
  drawing.querySelector(".graph").append(...nodes.sort((one, other) => left(one) - left(other)));
  return drawing;
}

function showStages(view) {
  pinnedKeys = [];
  fates = view.fates;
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
  const advice = view.reverseAxes.length ? "" : "To see rules at work, try .. or ancestor::.";
  const outcome = view.rules.length
    ? "The last line is the forward form."
    : `${view.noRules} ${advice}`;
  byId("rewrite-note").textContent =
    `${outcome} ${view.reverseAxes.length ? "Reverse axes are handled by:" : ""}`;
  byId("methods").replaceChildren(
    ...view.reverseAxes.map(([name, meaning]) =>
      element("li", {}, element("b", {}, name), `: ${meaning}.`),
    ),
  );
  const memory = view.memory
    .split("`")
    .map((part, index) => (index % 2 ? element("code", {}, part) : part));
  byId("memory").replaceChildren(...memory);
  for (const [stage, source] of Object.entries(view.drawings)) {
    const drawing = linkedDrawing(source, view.links);
    const { width } = drawing.viewBox.baseVal;
    drawing.style.width = `${width / 14}rem`;
    drawing.style.minWidth = `calc(var(--smallest-scale) * ${width / 14}rem)`;
    byId(`${stage}-drawing`).replaceChildren(drawing);
    makeReachable(byId(`${stage}-drawing`));
  }
  ["title", "spelt-out", "rules"].map(byId).forEach(makeReachable);
}

function keysOf(target) {
  return target.closest("[data-keys]")?.dataset.keys.split(" ") ?? [];
}

// The rule that merged or removed a step lights with it.
function light(keys) {
  for (const part of document.querySelectorAll("[data-keys]")) {
    const own = keysOf(part);
    part.classList.toggle(
      "lit",
      own.some((key) => keys.includes(key)),
    );
    if (isPart(part)) part.setAttribute("aria-pressed", own.join() === pinnedKeys.join());
  }
  const rules = keys.map((key) => fates[key]?.[1]);
  [...byId("rules").children].forEach((rule, index) =>
    rule.classList.toggle("cause", rules.includes(index + 1)),
  );
}

function lightFor(target) {
  const keys = keysOf(target);
  light(keys.length ? keys : pinnedKeys);
}

const belowHeader = (stage) =>
  byId(stage).getBoundingClientRect().top - byId("title").parentNode.offsetHeight;

function goToStage(stage) {
  scrollBy(0, belowHeader(stage) - (stage === "run" ? 0 : 8));
}

// In a narrow window the run is taller than the screen, and any part of it may be the one in view.
function bringRunIntoView() {
  if (belowHeader("run") > 0) goToStage("run");
}

document.addEventListener("pointerover", ({ target }) => lightFor(target));
document.addEventListener("focusin", ({ target }) => lightFor(target));

document.addEventListener("click", ({ target }) => {
  const keys = keysOf(target);
  if (keys.length) {
    pinnedKeys = keys.join() === pinnedKeys.join() ? [] : keys;
    light(keys);
  }
  const stage = target.closest("[data-stage]")?.dataset.stage;
  if (stage) goToStage(stage);
});

byId("theme").addEventListener("click", toggleTheme);
