// Follows the run: polls its state, notices when it does not answer, and finds the next one.

const MILLISECONDS = { silence: 3000, retry: 1000, giveUp: 30000 };
let pageName = crypto.randomUUID();
const known = { run: "", shape: "" }; // what the page has, and need not be sent again

// The answer, or `{error}`.
async function post(path, body) {
  try {
    return await (await askServer(path, {}, body)).json();
  } catch {
    return { error: "the run does not answer" };
  }
}

// See live_access.py. False if the page has tried that token already.
async function takeTokenOf(run) {
  const bytes = (text) => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey("raw", bytes(DATA.key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const digest = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(run)), 0, 16);
  const search = `?token=${[...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  const isNew = search !== location.search;
  history.replaceState(null, "", search);
  return isNew;
}

// True if the next request can follow at once. The server makes that one wait.
async function pollOnce({ onState, onRefusal }) {
  const signal = AbortSignal.timeout(MILLISECONDS.giveUp);
  const response = await askServer("/state", {}, { ...known, page: pageName }, { signal });
  const state = await response.json();
  if (!response.ok) {
    const run = response.status === 403 && response.headers.get("Spex-Run");
    if (run && (await takeTokenOf(run))) return true;
    onRefusal(run ? "Another run has this address now. Open the address that it printed." : state.error);
    return false;
  }
  Object.assign(known, { run: state.run, shape: state.shape });
  onState(state);
  if (state.ending) await post("/leave", { page: pageName });
  return !state.ending;
}

// One request at a time, since an answer without a drawing counts on the shape that was sent.
async function follow(listeners) {
  for (;;) {
    const silence = setTimeout(listeners.onSilence, MILLISECONDS.silence);
    const goesOn = await pollOnce(listeners).catch((error) => {
      if (!(error instanceof TypeError || error instanceof DOMException)) reportError(error);
      listeners.onSilence();
    });
    clearTimeout(silence);
    if (!goesOn) await new Promise((resolve) => setTimeout(resolve, MILLISECONDS.retry));
  }
}

// A run does not wait for a page that has left, so one that Back restores needs a new name.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) pageName = crypto.randomUUID();
});
addEventListener("pagehide", () => {
  const farewell = new Blob([JSON.stringify({ page: pageName })], { type: "application/json" });
  navigator.sendBeacon(`/leave${location.search}`, farewell);
});
