// Moves through the frames of a run.

const POOLED = ["annotations", "stacks", "conditions", "candidates", "heldBy"];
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
    this.wantedResult = null;
    this.isWhole = this.frames[0].number === 0 && !run.hasMore;
    const advice = DATA.editor
      ? "Stepping on, or Go, moves it."
      : "--from, --at-result and --at-peak choose another.";
    byId("notice").textContent = this.isWhole ? run.notice : `${run.notice} ${advice}`;
    byId("error").textContent = run.error ? `The run ends early: ${run.error}` : "";
    byId("slider").max = this.last;
    byId("candidates").dataset.empty = view.selectsNodes
      ? "A node that reaches out is held here until it is decided."
      : "This query computes values, so it has no candidates.";
    byId("results").dataset.empty = this.frames[0].earlierResults
      ? "All so far came before this window."
      : "None yet.";
    drawChart(this.frames);
    this.network = new NetworkView(view, this.frames);
    this.document = new DocumentView(run, this.frames, (position) => this.jump(position));
  }

  get frame() {
    return this.frames[this.position];
  }

  show(position) {
    this.position = position = Math.min(Math.max(position, 0), this.last);
    const frame = this.frames[position];
    const focused = document.activeElement;
    const candidates = candidatesUntil(this.frames, position);
    this.network.show(frame);
    this.document.show(position, candidates);
    showConditions(frame);
    showCandidates(frame, position, candidates);
    showResults(this.view.run, this.frames, position, this.wantedResult);
    showHolders(this.view, frame);
    byId("sentence").replaceChildren(...withChips(frame.sentence));
    const { hasMore, totalResults } = this.view.run;
    const all = hasMore ? "" : ` of ${count(this.frames[this.last].number)}`;
    byId("position").textContent = `Token ${count(frame.number)}${all}`;
    byId("position").href = linkTo(frame.number);
    byId("position").dataset.goesTo = frame.number;
    byId("held").textContent = formatBytes(frame.held);
    byId("slider").value = position;
    byId("slider").setAttribute("aria-valuetext", `Token ${frame.number}`);
    const goesOn = Boolean(DATA.editor) && hasMore;
    const mayHaveResult = goesOn && resultsAfter(frame) !== totalResults;
    setUsable("first", position > 0);
    setUsable("back", position > 0 || (Boolean(DATA.editor) && frame.number > 0));
    setUsable("forward", position < this.last || goesOn);
    setUsable("next-result", this.find(1, hasResult) !== position || mayHaveResult);
    byId("tip").hidden = true;
    if (!focused.isConnected) byId("position").focus({ preventScroll: true });
  }

  find(direction, isWanted) {
    for (let index = this.position + direction; index in this.frames; index += direction) {
      if (isWanted(this.frames[index])) return index;
    }
    return this.position;
  }

  jump(position) {
    byId("message").textContent = "";
    this.show(position);
    this.pause();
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
    keepAddress();
  }

  toggle() {
    if (this.timer === null) this.play();
    else this.pause();
  }
}

// It opens at the token that the view was made for.
function showView(view) {
  clearTimeout(player?.timer);
  byId("play").textContent = "Play";
  showStages(view);
  player = new Player(view);
  const { goal, goalResult } = view.run;
  player.wantedResult = goalResult;
  player.show(goal === null ? 0 : goal - player.frames[0].number);
}
