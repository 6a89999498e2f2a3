// One component, pair or resource: its fields, editing them, and stopping when they change.

import { bytes, count, h, isId, link, message, showValue, valueText } from "./dom.js";
import { act, ask, refresh, state } from "./game.js";
import { stopName } from "./transport.js";

/** By key: the values that are shown as one text, and why the last edit of each was refused. */
const asText = new Set();
const problems = new Map();

const keyOf = (value) => JSON.stringify([value.entity, value.type, value.target?.id]);
const addressOf = ({ entity, type, target }) => ({ entity, type, target: target?.id });
const labelOf = (value, path) => stopName({ name: value.name, target: value.target?.id, path });

function stopButton(value, path) {
  const isIt = (stop) =>
    stop.path === path && stop.type === value.type && stop.entity === value.entity && stop.target == value.target?.id;
  const at = state.status.stops.watched.findIndex(isIt);
  const label = `Stop when ${labelOf(value, path)} changes`;
  const onclick = () => act(at < 0 ? { stop_on_change: { value: addressOf(value), path } } : { remove_stop: at });
  return h("button.dot", { "aria-pressed": at >= 0, "aria-label": label, title: label, onclick });
}

function input(value, [path, text]) {
  const cancel = ({ target }) => {
    delete target.dataset.typed;
    showValue(target);
    if (problems.delete(keyOf(value))) refresh();
  };
  const store = async (target) => {
    try {
      await ask({ edit: { value: addressOf(value), path, text: target.value } });
      problems.delete(keyOf(value));
      delete target.dataset.typed;
    } catch (error) {
      problems.set(keyOf(value), error.message);
    }
  };
  return [
    h("input", {
      key: path,
      value: text,
      class: /^(NaN|-?inf)$/.test(text) && "not-finite",
      "aria-label": labelOf(value, path),
      spellcheck: "false",
      autocomplete: "off",
      onfocus: ({ target }) => target.select(),
      oninput: ({ target }) => (target.dataset.typed = ""),
      onkeydown: ({ key, target }) => key === "Enter" && "typed" in target.dataset && store(target),
      onblur: cancel,
    }),
    isId(text) && h("a", { href: `#${text}`, "aria-label": `Go to ${text}` }, "Go"),
  ];
}

/** The members of a short list, such as a vector, share a row. */
function rowsOf(fields) {
  const groups = Map.groupBy(fields, ([path]) => path.replace(/\[\d+\]$/, ""));
  const isShort = (path, members) => members.length <= 4 && members.every(([own], at) => own === `${path}[${at}]`)
    && !fields.some(([own]) => own.startsWith(`${path}[`) && !members.some(([member]) => member === own));
  return [...groups].flatMap(([path, members]) =>
    isShort(path, members) ? [[path, members]] : members.map((field) => [field[0], [field]]));
}

export function valueCard(value) {
  const { name, type, target, text, written, size, is_cut } = value;
  const key = keyOf(value);
  const isMarker = size === 0 || (!value.fields && text === name);
  const fields = isMarker ? null : value.fields && asText.has(key) && text != null ? [["", text]] : value.fields;
  const note = written ? `${written.system} · ${count(written.frame)}` : !value.entity && bytes(size);
  const toggleText = () => (asText.delete(key) || asText.add(key), refresh());
  const row = ([path, members]) => h("div.field.bar", { key: path },
    path ? stopButton(value, path) : h("span.dot"), h("span.cut", { title: path }, path), members.map((it) => input(value, it)));
  const hint = { title: "Edit as one text", "aria-label": `Edit ${name} as one text`, "aria-pressed": asText.has(key) };
  return h("div.value", { key, role: "group", "aria-label": name },
    h("div.bar", null,
      stopButton(value, ""), h("h3.cut", { title: type }, name), target && h("span.cut", null, "→ ", link(target)),
      h("span.written.cut.quiet", { title: written ? "The last known write" : "Without what it owns on the heap" }, note),
      fields && text != null && h("button.plain.whole.mono", { ...hint, onclick: toggleText }, "{}")),
    fields && rowsOf(fields).map(row),
    is_cut && h("p.quiet", null, `Only the first ${fields.length} fields are shown.`),
    !isMarker && !fields && (text != null
      ? h("p.mono", { title: "Register this type to edit it" }, valueText(text))
      : h("p.quiet", null, "Derive Debug, or register it, to see its value.")),
    problems.has(key) && h("p.problem", { role: "alert" }, message(problems.get(key))));
}
