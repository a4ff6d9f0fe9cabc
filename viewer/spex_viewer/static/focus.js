// The keyboard's way through the page. The steps of a query, like the boxes of a drawing, are one
// stop for Tab, and the arrow keys move among them.

const MOVES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const ARROWS_AND_ENDS = [...Object.keys(MOVES), "Home", "End"];

const partsOf = (group) => [...group.querySelectorAll("[data-keys]")];
const isPart = (target) => target.matches("[data-group] [data-keys]");

function makeReachable(group) {
  group.dataset.group = "";
  partsOf(group).forEach((part, index) => {
    const name = part.textContent.trim().replace(/\s+/g, " ");
    filled(part, { tabindex: index ? -1 : 0, role: "button", "aria-label": name }, []);
  });
}

// Whether a key means something to the focused element, and so is no shortcut of the page.
function keepsKey(target, key) {
  if (target.matches("input[type='range']")) return ARROWS_AND_ENDS.includes(key);
  if (target.matches("input, textarea, select")) return true;
  if (isPart(target)) return [" ", ...ARROWS_AND_ENDS].includes(key);
  if (target.matches("button")) return key === " ";
  if (target.matches("html, body, a")) return false;
  // A pane has the focus in order to scroll.
  const scrollsAcross = target.scrollWidth > target.clientWidth && target.id !== "document";
  return [" ", "Home", "End"].includes(key) || (scrollsAcross && key in MOVES);
}

// A button that is switched off this way does not lose the focus.
function setUsable(id, isUsable) {
  byId(id).setAttribute("aria-disabled", !isUsable);
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!isPart(target) || event.ctrlKey || event.metaKey || event.altKey) return;
  const parts = partsOf(target.closest("[data-group]"));
  const index = { Home: 0, End: parts.length - 1 }[key] ?? parts.indexOf(target) + MOVES[key];
  if (key === " " || key === "Enter") {
    target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  } else if (!ARROWS_AND_ENDS.includes(key)) return;
  event.preventDefault();
  parts[index]?.focus();
});

document.addEventListener("focusin", ({ target }) => {
  if (!isPart(target)) return;
  for (const part of partsOf(target.closest("[data-group]"))) {
    part.setAttribute("tabindex", part === target ? 0 : -1);
  }
});

// After a click with the mouse, the arrow keys should still step through the run.
document.addEventListener("click", ({ detail }) => {
  const focused = document.activeElement;
  if (detail && (isPart(focused) || focused.matches(".body, .drawing"))) focused.blur();
});
