// Ways to a token, a result or the peak, and the address that names the step. What lies outside
// the window is asked of the server, or else the page says so and stays where it is.

const STAGES = ["query", "rewriting", "logical", "network", "run"];
const ADDRESS_DELAY = 120; // Browsers refuse an address that changes many times a second.
const HAS_ADDRESS = location.protocol !== "about:"; // A notebook's cell has none.

let playground = null;
let addressTimer = null;

// NaN for anything but a whole number, whose digits may be in groups.
function typedNumber(text) {
  const digits = text.replace(/[,\s_]/g, "");
  return /^\d{1,15}$/.test(digits) ? Number(digits) : NaN;
}

function linkTo(token) {
  return `#${new URLSearchParams({ ...playground?.inLink(), token })}`;
}

function keepAddress() {
  if (!HAS_ADDRESS) return;
  const write = () => history.replaceState(null, "", byId("position").hash);
  if (addressTimer === null) write();
  const isLate = addressTimer !== null;
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    if (isLate) write();
  }, ADDRESS_DELAY);
}

function say(message) {
  byId("message").textContent = message;
  bringRunIntoView();
}

function arrive(position) {
  player.jump(position);
  bringRunIntoView();
}

// Returns whether another window is shown.
async function moveWindow(where) {
  const problem = await playground.load({ ...playground.shown, ...where });
  if (problem) say(problem);
  return !problem;
}

const positionOfToken = (number) => player.frames.findIndex((frame) => frame.number === number);

async function goToToken(number) {
  const isBefore = () => number < player.frames[0].number;
  const isOutside = () => positionOfToken(number) < 0;
  if (playground && isOutside() && (isBefore() || player.view.run.hasMore)) {
    const from = Math.max(number - Math.floor(playground.shown.tokens / 4), 1);
    if (!(await moveWindow({ from }))) return;
  }
  if (!isOutside()) return arrive(positionOfToken(number));
  const last = count(player.frames.at(-1).number);
  say(
    isBefore() || player.view.run.hasMore
      ? `Token ${count(number)} is outside this window. spex view --from ${number || 1} traces it.`
      : `There is no token ${count(number)}: the run ends at token ${last}.`,
  );
}

async function goToResult(number) {
  const { hasMore, totalResults } = player.view.run;
  const known = totalResults ?? (hasMore ? Infinity : resultsAfter(player.frames.at(-1)));
  if (number < 1 || number > known) {
    return say(
      `There is no result ${count(number)}. Results count from 1${known < Infinity ? `, and this run has ${count(known)}` : ""}.`,
    );
  }
  const position = player.frames.findIndex(
    (frame) => frame.earlierResults < number && number <= resultsAfter(frame),
  );
  const frame = player.frames[position];
  const isListed = frame && number - frame.firstListed in frame.results;
  if (playground && !isListed) {
    if (await moveWindow({ result: number })) arrive(player.position);
  } else if (frame) {
    player.wantedResult = number;
    arrive(position);
  } else {
    say(
      `Result ${count(number)} is outside this window. spex view --at-result ${number} traces it.`,
    );
  }
}

async function goToPeak() {
  const { goal, isAtPeak } = player.view.run;
  if (isAtPeak && goal !== null) return arrive(positionOfToken(goal));
  if (playground && !player.isWhole) {
    if (await moveWindow({ peak: true })) arrive(player.position);
    return;
  }
  const most = player.frames.reduce((peak, frame) => (frame.held > peak.held ? frame : peak));
  arrive(positionOfToken(most.number));
  if (!player.isWhole)
    say("This is the window's peak. spex view --at-peak finds that of the whole run.");
}

async function followLink(hash) {
  if (STAGES.includes(hash.slice(1))) return goToStage(hash.slice(1));
  const link = new URLSearchParams(hash.slice(1));
  const problem = link.has("query") && (await openQueryOf(link));
  if (problem) return say(`This is not the step of the link. ${problem}`);
  const token = link.get("token") ?? link.get("step");
  if (/^\d+$/.test(token)) await goToToken(Number(token));
  else if (token !== null) say("The link names no token.");
}

function openQueryOf(link) {
  if (playground) return playground.open(link);
  return link.get("query") !== byId("title").textContent && "It is for another query.";
}
