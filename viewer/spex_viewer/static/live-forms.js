// The form of a box. It edits the box's values in place, and says so through `onEdit`.

const RESERVED = /^(select|from|where|create|not|true|false|null|case|distinct)$/i;

const cqlName = (name) =>
  /^[\p{L}_][\p{L}\d_]*$/u.test(name) && !RESERVED.test(name) ? name : `"${name.replaceAll('"', '""')}"`;

function insertText(input, text) {
  input.focus();
  input.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

const EMPTY_VALUES = {
  stream: () => "",
  expression: () => "",
  number: () => "",
  expressions: () => [""],
  named: () => [["", ""]],
  columns: () => [],
  order: () => ["", "", []],
};

// Each control is bound to `holder[key]`. Its label also finds it again when the form is rebuilt.
function textControl(label, holder, key, placeholder, kind = "") {
  const attributes = { type: "text", class: `mono ${kind}`, "aria-label": label, placeholder, spellcheck: "false" };
  const input = element("input", attributes);
  input.value = holder[key];
  input.oninput = () => (holder[key] = input.value);
  return input;
}

// A value that is no longer offered stays in the list, so that its error can be understood.
function choiceControl(label, holder, key, names, none) {
  const all = new Set(["", ...names, holder[key]]);
  const options = [...all].map((name) => element("option", { value: name }, name || none));
  const select = element("select", { "aria-label": label }, options);
  select.value = holder[key];
  select.oninput = () => (holder[key] = select.value);
  return select;
}

function columnsControl(label, chosen, names) {
  const checkbox = (name) => {
    const input = element("input", { type: "checkbox", "aria-label": `${label} ${name}` });
    input.checked = chosen.includes(name);
    input.oninput = () => (input.checked ? chosen.push(name) : chosen.splice(chosen.indexOf(name), 1));
    return element("label", { class: "mono" }, input, name);
  };
  return element("div", { class: "offers" }, [...new Set([...names, ...chosen])].map(checkbox));
}

function smallButton(label, words, action) {
  const button = element("button", { type: "button", "aria-label": label, title: label }, words);
  button.onclick = action;
  return button;
}

// Buttons that put a column into the expression that was last in focus.
function withOffers(rows, columns) {
  const group = element("div", {}, rows);
  let target = group.querySelector(".expression");
  group.addEventListener("focusin", (event) => {
    if (event.target.matches(".expression")) target = event.target;
  });
  const offer = ([name, type]) => smallButton(`Insert ${name}, ${type}`, name, () => insertText(target, cqlName(name)));
  return filled(group, {}, [element("div", { class: "offers mono" }, columns.map(offer))]);
}

function listControl({ label, type }, list, columns, { onReshape }, controlsOf) {
  const row = (_, index) => {
    const remove = smallButton(`Remove ${label} ${index + 1}`, "×", () => {
      list.splice(index, 1);
      onReshape({ removed: index, focus: `Add to ${label}` });
    });
    const add = smallButton(`Add to ${label}`, "+", () => {
      list.push(...EMPTY_VALUES[type]());
      onReshape({ added: list.length - 1, focus: `${label} ${list.length}${type === "named" ? " name" : ""}` });
    });
    const buttons = [list.length > 1 ? remove : null, index === list.length - 1 ? add : null];
    return element("div", { class: "row" }, controlsOf(`${label} ${index + 1}`, index), buttons);
  };
  return withOffers(list.map(row), columns);
}

function fieldControl(field, values, columns, context) {
  const { keyword, label, hint } = field;
  const [value, names] = [values[keyword], columns.map(([name]) => name)];
  switch (field.type) {
    case "stream":
      return choiceControl(label, values, keyword, context.streams, "none");
    case "number":
      return textControl(label, values, keyword, hint);
    case "columns":
      return columnsControl(label, value, names);
    case "expression":
      return withOffers([textControl(label, values, keyword, hint, "expression")], columns);
    case "expressions":
      return listControl(field, value, columns, context, (name, n) => textControl(name, value, n, hint, "expression"));
    case "named":
      return listControl(field, value, columns, context, (name, n) => [
        textControl(`${name} name`, value[n], 0, "name", "name"),
        textControl(name, value[n], 1, hint, "expression"),
      ]);
    case "order": {
      const column = choiceControl(label, value, 0, names, field.missing ? "none" : hint);
      const slack = textControl(`${label} slack`, value, 1, "slack", "name");
      const groups = ["within each", columnsControl(`${label} within each`, value[2], names)];
      const more = element("div", { class: "row muted" }, groups);
      const showMore = () => (slack.hidden = more.hidden = !column.value);
      column.onchange = showMore;
      showMore();
      return element("div", {}, element("div", { class: "row" }, column, slack), more);
    }
  }
}

// `context.arrows` lists what an input can be wired to, each with its words.
function inputControl(box, index, count, context) {
  const label = count > 1 ? `Input ${index + 1}` : "Input";
  const options = context.arrows.map(([arrow, words]) => element("option", { value: JSON.stringify(arrow) }, words));
  const select = element("select", { "aria-label": label }, element("option", { value: "null" }, "not wired"), options);
  select.value = JSON.stringify(box.inputs[index] ?? null);
  select.oninput = () => context.onWire(box, index, JSON.parse(select.value));
  return [label, select];
}

function formOf(box, inputCount, offers, context) {
  const inputs = Array.from({ length: inputCount }, (_, index) => inputControl(box, index, inputCount, context));
  const fields = DATA.forms[box.kind].fields.map((field) => [
    field.label,
    filled(fieldControl(field, box.values, offers[field.offers] ?? [], context), { "data-field": field.keyword }, []),
  ]);
  return [...inputs, ...fields].flatMap(([label, control]) => [element("span", { class: "muted" }, label), control]);
}
