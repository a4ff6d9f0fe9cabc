// Under `spex view --serve`, the server traces whatever is typed here.
//
// A *setup* is a query, a document and a window. The address has the setup that is shown, and the
// tab's storage has what no address does: a large pasted document, and what was typed but not run.

const FIELDS = {
  xpath: "query-input",
  document: "document-input",
  from: "from-input",
  tokens: "tokens-input",
};
const LONGEST_LINKED_DOCUMENT = 16000; // characters in the address
const PROGRESS_DELAY = 400;

const newName = () => crypto.getRandomValues(new Uint32Array(2)).join("");

class Playground {
  constructor(start, view) {
    byId("editor").hidden = byId("edit").hidden = false;
    const text = byId(FIELDS.document);
    text.value = start.document ?? "";
    this.original = text.value; // as a text area spells the ends of lines
    if (start.document === null) {
      text.placeholder =
        "The document is too large to edit here. Paste another to use that instead.";
    }
    this.task = null;
    this.pasted = recall("sessionStorage", "pasted");
    this.isSafe = { pasted: true, draft: true };
    this.draft = recall("sessionStorage", "draft") ?? {};
    this.adopt({ ...start, document: null }, view);
  }

  // The null document is that of the command line.
  adopt({ xpath, document, tokens }, view) {
    this.shown = { xpath, document, from: Math.max(view.run.frames[0].number, 1), tokens };
    this.documentInLink = document === null ? {} : { document };
    if (`${new URLSearchParams(this.documentInLink)}`.length > LONGEST_LINKED_DOCUMENT) {
      if (this.pasted?.document !== document) {
        this.pasted = { name: newName(), document };
        this.isSafe.pasted = remember("sessionStorage", "pasted", this.pasted);
      }
      this.documentInLink = { pasted: this.pasted.name };
    }
    this.fill();
  }

  spelt(field) {
    return String(this.shown[field] ?? this.original);
  }

  fill() {
    for (const [field, id] of Object.entries(FIELDS)) {
      const value = this.draft[field] ?? this.spelt(field);
      if (byId(id).value !== value) byId(id).value = value;
    }
  }

  keepDraft() {
    const typed = Object.entries(FIELDS).map(([field, id]) => [field, byId(id).value]);
    this.draft = Object.fromEntries(typed.filter(([field, value]) => value !== this.spelt(field)));
    this.isSafe.draft = remember("sessionStorage", "draft", this.draft);
  }

  inLink() {
    const { xpath, from, tokens } = this.shown;
    return { query: xpath, ...this.documentInLink, from, tokens };
  }

  // This and `load` return what went wrong, if anything did.
  async open(link) {
    const isLost = link.has("pasted") && link.get("pasted") !== this.pasted?.name;
    const setup = {
      xpath: link.get("query"),
      document: link.has("pasted") && !isLost ? this.pasted.document : link.get("document"),
      from: Number(link.get("from") ?? 1),
      tokens: Number(link.get("tokens") ?? this.shown.tokens),
    };
    const isShown = Object.keys(FIELDS).every((field) => setup[field] === this.shown[field]);
    const problem = isLost
      ? "Its document was too large for a link: paste it again."
      : !isShown && (await this.load(setup));
    if (problem) {
      const given = Object.entries(setup).filter(([, value]) => value !== null);
      this.draft = {
        ...Object.fromEntries(given.map(([field, value]) => [field, `${value}`])),
        ...this.draft,
      };
      this.fill();
      this.keepDraft();
    }
    return problem;
  }

  async load(setup) {
    const task = (this.task = newName());
    setTimeout(() => this.showProgress(task, Date.now()), PROGRESS_DELAY);
    const { view, error } = await askServer("/view", {}, { ...setup, task })
      .then((response) => response.json())
      .catch(() => ({
        error:
          "The server does not answer. Is spex view --serve still running, and the document below 4 MB?",
      }));
    if (task !== this.task) return new Promise(() => {}); // The newer one has the say.
    this.task = null;
    byId("working").hidden = true;
    if (error) return error;
    if (setup.xpath === this.shown.xpath && setup.document === this.shown.document) {
      view.run.totalResults ??= player.view.run.totalResults;
    }
    this.adopt(setup, view);
    showView(view);
    return null;
  }

  async showProgress(task, since) {
    if (task !== this.task) return;
    const { activity, bytes, share } = await askServer("/progress", { task })
      .then((response) => response.json())
      .catch(() => ({}));
    if (task !== this.task) return;
    const seconds = Math.round((Date.now() - since + PROGRESS_DELAY) / 1000);
    const read = bytes ? `: ${formatBytes(bytes)} read` : "";
    byId("activity").textContent = `${activity ?? "Waiting"}${read}, ${count(seconds)} s`;
    if (typeof share === "number") byId("progress").value = share;
    else byId("progress").removeAttribute("value");
    byId("working").hidden = false;
    setTimeout(() => this.showProgress(task, since), PROGRESS_DELAY);
  }

  cancel() {
    if (this.task)
      askServer("/cancel", {}, { task: this.task }, { keepalive: true }).catch(() => {});
  }

  async run() {
    const [xpath, text, from, tokens] = Object.values(FIELDS).map((id) => byId(id).value);
    const document = text === this.original ? null : text;
    const error = await this.load({
      xpath,
      document,
      from: typedNumber(from),
      tokens: typedNumber(tokens),
    });
    const problem = error ?? player.view.run.error;
    byId("editor-error").hidden = !problem;
    byId("editor-error").textContent = problem ?? "";
    if (!error) {
      // They now stand for what is shown, in which a number may be spelt otherwise.
      for (const field of ["from", "tokens"]) delete this.draft[field];
      this.fill();
    }
    this.keepDraft();
    if (!error) player.jump(0);
  }
}

function setUpEditor() {
  playground = new Playground(DATA.editor, DATA.view);
  const form = byId("editor");
  form.addEventListener("input", () => playground.keepDraft());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    playground.run();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  byId("edit").addEventListener("click", () => {
    scrollTo(0, 0);
    byId(FIELDS.xpath).focus();
  });
  byId("cancel").addEventListener("click", () => playground.cancel());
  addEventListener("pagehide", () => playground.cancel());
  addEventListener("beforeunload", (event) => {
    if (!playground.isSafe.pasted || !playground.isSafe.draft) event.preventDefault();
  });
}
