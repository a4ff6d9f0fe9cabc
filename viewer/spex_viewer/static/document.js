// The document, written out from its tokens, with a cursor and the fate of each candidate.

const DEEPEST_INDENT = 10;

function tokenText({ kind, text }) {
  if (kind === "document") return "start of the document";
  if (kind === "end-of-document") return "end of the document";
  if (kind !== "text" || text.trim()) return text;
  return text.includes("\n") ? "↵" : "·";
}

class DocumentView {
  constructor(run, frames, goTo) {
    this.pane = byId("document");
    this.pane.replaceChildren();
    this.frames = frames;
    byId("document-name").textContent = run.name;
    this.open = []; // for each open element, the line of its start tag
    for (const name of run.ancestors) {
      this.newLine().append(element("span", { class: "context" }, `<${name}> …`));
      this.open.push(null);
    }
    this.tokens = frames.map((frame, position) => {
      const isSpace = frame.kind === "text" && !frame.text.trim();
      const attributes = {
        class: `token ${isSpace ? "space" : frame.kind}`,
        "data-token": frame.number,
      };
      const token = element("span", attributes, tokenText(frame));
      token.addEventListener("click", () => goTo(position));
      this.lineFor(frame, isSpace).append(token);
      return token;
    });
  }

  newLine() {
    this.line = element("div", { class: "line" });
    this.line.style.setProperty("--depth", Math.min(this.open.length, DEEPEST_INDENT));
    this.pane.append(this.line);
    return this.line;
  }

  // An element without child elements stays on one line.
  lineFor({ kind }, isSpace) {
    if (kind === "end") return this.open.pop() === this.line ? this.line : this.newLine();
    if (kind === "text" && this.line && (isSpace || this.open.at(-1) === this.line))
      return this.line;
    this.newLine();
    if (kind === "start") this.open.push(this.line);
    return this.line;
  }

  show(position, candidates) {
    const states = new Map();
    for (const { token, state } of candidates) {
      if (state !== "dropped" || !states.has(token)) states.set(token, state);
    }
    this.tokens.forEach((token, index) => {
      token.classList.toggle("unread", index > position);
      token.classList.toggle("cursor", index === position);
      const state = states.get(this.frames[index].number);
      if (state === undefined) delete token.dataset.state;
      else if (token.dataset.state !== state) token.dataset.state = state;
    });
    reveal(this.pane, this.tokens[position], Math.min(this.pane.clientHeight * 0.38, 90));
    this.pane.scrollLeft = 0;
  }
}
