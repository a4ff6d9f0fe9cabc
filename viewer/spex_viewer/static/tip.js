// The tip on a transducer or a step that is pointed at, or has the focus.

function transducerTip(part) {
  const index = Number(part.dataset.name.slice(1));
  const lines = [...player.view.transducers[index]];
  if (!part.closest("#run")) return lines;
  const { frame } = player;
  const [, depth, top] = frame.stacks.find((stack) => stack[0] === index) ?? [index, 0, []];
  const said = frame.annotations.filter(([source]) => source === index);
  const bytes = frame.heldBy.find(([holder]) => holder === index)?.[1] ?? 0;
  return [
    ...lines,
    ...new Set(said.map(([, , node, value]) => `Says of ${node}: ${value}`)),
    depth ? `Stack of ${count(depth)}: ${top.map((entry) => entry.join(" ")).join(", ")}` : "",
    `Holds ${formatBytes(bytes)}.`,
  ];
}

function stepTip(part) {
  const fate = part.closest("#title, #query, #rules") && fates[keysOf(part)[0]];
  return fate ? [part.textContent.trim(), fate[0]] : [];
}

function showTip({ target }) {
  const tip = byId("tip");
  const part = target.closest("[data-keys]");
  const isTransducer = part?.dataset.name?.startsWith("t");
  const [title, ...lines] = isTransducer ? transducerTip(part) : part ? stepTip(part) : [];
  tip.hidden = !title;
  document.querySelector("[aria-describedby='tip']")?.removeAttribute("aria-describedby");
  if (!title) return;
  part.setAttribute("aria-describedby", "tip");
  tip.replaceChildren(
    element("b", {}, title),
    ...lines.filter(Boolean).map((line) => element("p", {}, line)),
  );
  const box = part.getBoundingClientRect();
  tip.style.left = "0";
  const fitsBelow = box.bottom + tip.offsetHeight + 16 < innerHeight;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(Math.min(box.left, room), 8)}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 8 : box.top - tip.offsetHeight - 8}px`;
}

document.addEventListener("pointerover", showTip);
// The browser scrolls to a focused part after it has told of the focus.
document.addEventListener("focusin", (event) => setTimeout(() => showTip(event)));
