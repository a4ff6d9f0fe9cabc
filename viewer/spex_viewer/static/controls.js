// The buttons and keys of the run, and the start of the page.

function step(direction) {
  const { position, frame, last } = player;
  const leavesWindow =
    direction < 0 ? !position && frame.number : position === last && player.view.run.hasMore;
  if (playground && leavesWindow) goToToken(frame.number + direction);
  else player.jump(position + direction);
}

function stepToResult(direction) {
  const position = player.find(direction, hasResult);
  const number = direction < 0 ? player.frame.earlierResults : resultsAfter(player.frame) + 1;
  if (playground && position === player.position && number) goToResult(number);
  else player.jump(position);
}

const BUTTONS = {
  first: () => player.jump(0),
  back: () => step(-1),
  play: () => player.toggle(),
  forward: () => step(1),
  "next-result": () => stepToResult(1),
  "to-peak": goToPeak,
  "zoom-out": () => player.network.zoom(player.network.scale / 1.2),
  "zoom-fit": () => player.network.zoom(player.network.wholeScale),
  "zoom-in": () => player.network.zoom(player.network.scale * 1.2),
};
const RUN_KEYS = {
  ArrowRight: BUTTONS.forward,
  ArrowLeft: BUTTONS.back,
  ShiftArrowRight: () => player.jump(player.find(1, isBusy)),
  ShiftArrowLeft: () => player.jump(player.find(-1, isBusy)),
  Home: BUTTONS.first,
  End: () => player.jump(player.last),
  " ": BUTTONS.play,
  n: BUTTONS["next-result"],
  p: () => stepToResult(-1),
  m: goToPeak,
};

for (const [id, action] of Object.entries(BUTTONS))
  byId(id).addEventListener("click", () => action());
byId("slider").addEventListener("input", ({ target }) => player.jump(Number(target.value)));

byId("go").addEventListener("submit", async (event) => {
  event.preventDefault();
  const number = typedNumber(byId("go-number").value);
  if (Number.isNaN(number)) return say("Type a whole number, such as 17 or 27,000,000.");
  await (byId("go-kind").value === "result" ? goToResult : goToToken)(number);
  // From there the keys step on.
  if (!byId("message").textContent) byId("position").focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    byId("tip").hidden = true;
    playground?.cancel();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || keepsKey(event.target, event.key)) return;
  const key =
    event.key.length === 1
      ? event.key.toLowerCase()
      : `${event.shiftKey ? "Shift" : ""}${event.key}`;
  if (key in RUN_KEYS) {
    event.preventDefault();
    if (!playground?.task) RUN_KEYS[key]();
    bringRunIntoView();
  } else if (key === "t") toggleTheme();
  else if (key === "?") byId("keys").togglePopover();
  else if (STAGES[key - 1]) goToStage(STAGES[key - 1]);
});

// With a modifier, the browser opens the link in another tab.
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-goes-to]");
  if (!link || (HAS_ADDRESS && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  event.preventDefault();
  goToToken(Number(link.dataset.goesTo));
});

addEventListener("hashchange", ({ newURL }) => {
  clearTimeout(addressTimer);
  addressTimer = null;
  followLink(new URL(newURL).hash); // The timer may have written the address since.
});

function start() {
  history.scrollRestoration = "manual";
  if (DATA.editor) setUpEditor();
  showView(DATA.view);
  const opensAtRun = !HAS_ADDRESS || (!location.hash && DATA.view.run.goal !== null);
  followLink(opensAtRun ? "#run" : location.hash);
}

// A notebook loads a cell's page before it has a size, and may hide it again. Nothing can be
// measured or scrolled to then.
function layOut() {
  if (!document.body.offsetWidth) return;
  if (!player) return start();
  player.network.fit();
  player.show(player.position);
}

addEventListener("resize", layOut);
new ResizeObserver(() => player || setTimeout(layOut)).observe(document.body);
layOut();
