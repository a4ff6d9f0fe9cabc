// Under `spex view --serve`, the server traces whatever is typed here.

function setUpEditor(start) {
  const [form, query, text] = ["editor", "query-input", "document-input"].map(byId);
  form.hidden = byId("edit").hidden = false;
  query.value = start.xpath;
  text.value = start.document ?? "";
  if (start.document === null) {
    text.placeholder = "The document is too large to edit here. Paste another to use that instead.";
  }
  byId("from-input").value = start.from;
  byId("tokens-input").value = start.tokens;
  const original = text.value;

  async function ask() {
    const request = {
      xpath: query.value,
      document: text.value === original ? null : text.value,
      from: byId("from-input").valueAsNumber,
      tokens: byId("tokens-input").valueAsNumber,
    };
    try {
      return await (await askServer("/view", {}, request)).json();
    } catch {
      return {
        error:
          "The server does not answer. Is spex view --serve still running, and the document below 4 MB?",
      };
    }
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (byId("apply").disabled) return;
    byId("apply").disabled = true;
    const { view, error } = await ask();
    byId("apply").disabled = false;
    const problem = error ?? view.run.error;
    byId("editor-error").hidden = !problem;
    byId("editor-error").textContent = problem ?? "";
    if (view) showView(view);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  byId("edit").addEventListener("click", () => {
    scrollTo(0, 0);
    query.focus();
  });
}

if (DATA.editor) setUpEditor(DATA.editor);
