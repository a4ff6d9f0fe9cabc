// Moves through the frames of a run.

const POOLED = ["annotations", "stacks", "conditions", "candidates", "heldBy"];
const STAGES = ["query", "rewriting", "logical", "network", "run"];
const IDLE_SPEEDUP = 5;

let player = null;

const isBusy = (frame) => frame.active.length > 1 || frame.results.length > 0;
const hasResult = (frame) => frame.results.length > 0;

class Player {
  constructor(view) {
    const { run } = view;
    this.view = view;
    this.frames = run.frames.map((frame) => {
      const lists = POOLED.map((key) => [key, frame[key].map((index) => run.pool[index])]);
      return { ...frame, ...Object.fromEntries(lists) };
    });
    this.last = this.frames.length - 1;
    this.timer = null;
    byId("notice").textContent = run.notice;
    byId("error").textContent = run.error ? `The run ends early: ${run.error}` : "";
    byId("slider").max = this.last;
    byId("candidates").dataset.empty = view.selectsNodes
      ? "A node that reaches out is held here until it is decided."
      : "This query gives one value, so it holds no nodes.";
    drawChart(this.frames);
    this.network = new NetworkView(view, this.frames);
    this.document = new DocumentView(run, this.frames, (position) => this.jump(position));
  }

  show(position) {
    this.position = position = Math.min(Math.max(position, 0), this.last);
    const frame = this.frames[position];
    const candidates = candidatesUntil(this.frames, position);
    this.network.show(frame);
    this.document.show(position, candidates);
    showConditions(frame);
    showCandidates(frame, position, candidates);
    showResults(this.view.run, this.frames, position);
    byId("sentence").replaceChildren(...withChips(frame.sentence));
    byId("position").textContent =
      `Token ${count(frame.number)} of ${count(this.frames[this.last].number)}`;
    byId("position").href = `#token=${frame.number}`;
    byId("held").textContent = formatBytes(frame.held);
    byId("slider").value = position;
    byId("first").disabled = byId("back").disabled = position === 0;
    byId("forward").disabled = position === this.last;
    byId("next-result").disabled = this.find(1, hasResult) === position;
    byId("tip").hidden = true;
  }

  find(direction, isWanted) {
    for (let index = this.position + direction; index in this.frames; index += direction) {
      if (isWanted(this.frames[index])) return index;
    }
    return this.position;
  }

  jump(position) {
    this.show(position);
    this.pause();
  }

  goToToken(number) {
    this.jump(number - this.frames[0].number);
    goToStage("run");
  }

  play() {
    if (this.position === this.last) this.show(0);
    byId("play").textContent = "Pause";
    const delay = byId("speed").value / (isBusy(this.frames[this.position]) ? 1 : IDLE_SPEEDUP);
    this.timer = setTimeout(() => {
      this.show(this.position + 1);
      if (this.position === this.last) this.pause();
      else this.play();
    }, delay);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
    // A page inside a notebook has no address of its own.
    if (location.protocol !== "about:") history.replaceState(null, "", byId("position").hash);
  }

  toggle() {
    if (this.timer === null) this.play();
    else this.pause();
  }
}

function showView(view) {
  player?.pause();
  showStages(view);
  player = new Player(view);
  player.show(0);
}

function followLink(hash) {
  const [, number] = hash.match(/^#(?:token|step)=(\d+)$/) ?? [];
  if (number) player.goToToken(Number(number));
  else if (STAGES.includes(hash.slice(1))) goToStage(hash.slice(1));
}

const BUTTONS = {
  first: () => player.jump(0),
  back: () => player.jump(player.position - 1),
  play: () => player.toggle(),
  forward: () => player.jump(player.position + 1),
  "next-result": () => player.jump(player.find(1, hasResult)),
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
  p: () => player.jump(player.find(-1, hasResult)),
};

for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
byId("slider").addEventListener("input", ({ target }) => player.jump(Number(target.value)));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("form, select"))
    return;
  const key =
    event.key.length === 1
      ? event.key.toLowerCase()
      : `${event.shiftKey ? "Shift" : ""}${event.key}`;
  if (key in RUN_KEYS) {
    event.preventDefault();
    RUN_KEYS[key]();
    goToStage("run");
  } else if (key === "t") toggleTheme();
  else if (key === "?") byId("keys").togglePopover();
  else if (STAGES[key - 1]) goToStage(STAGES[key - 1]);
});

// Firefox would click the focused button as well.
document.addEventListener("keyup", (event) => {
  if (event.key === " " && !event.target.closest("form, select")) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  followLink(link.getAttribute("href"));
});

document.addEventListener("pointerover", ({ target }) => {
  const part = target.closest(".node[data-name^='t']");
  byId("tip").hidden = true;
  if (!part) return;
  const frame = part.closest("#run") ? player.frames[player.position] : null;
  showTip(part, player.view.transducers[part.dataset.name.slice(1)], frame);
});

addEventListener("hashchange", () => followLink(location.hash));
addEventListener("resize", () => player.network.fit());

history.scrollRestoration = "manual";
showView(DATA.view);
followLink(location.protocol === "about:" ? "#run" : location.hash);
