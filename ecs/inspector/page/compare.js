// What differs between two frames of the timeline, or between two saves.

import { byId, change, count, empty, h, link, render, table } from "./dom.js";
import { addPanel, fail, post, refresh, state } from "./game.js";
import { stopName } from "./transport.js";
import { traceOffer } from "./writes.js";

const [from, to] = [byId("from"), byId("to")];
/** Its title, and if it is of frames its `range` and the selected entity's `writers`. */
let comparison = null;
let isBusy = false;
const filter = { name: null, isSelectedOnly: false };
/** The differences, and the request that they answer. */
let found = null;

async function compare(event, path, body, started) {
  event.preventDefault();
  [comparison, found, isBusy, filter.name, byId("failure").hidden] = [null, null, true, null, true];
  render(byId("differences"), empty("Comparing…", ""));
  comparison = await post(path, body).then(() => started, (error) => void fail(error));
  isBusy = false;
  refresh();
}

async function loadDifferences() {
  const request = { name: filter.name, entity: filter.isSelectedOnly ? state.status.selected : null };
  const [key, asked] = [JSON.stringify(request), comparison];
  if (found?.key === key) return;
  try {
    const answer = await (await post("differences", request)).json();
    if (asked === comparison) found = { key, ...answer };
  } catch (error) {
    comparison = null;
    fail(error);
  }
}

function showFrameInputs() {
  const { frame, timeline: { first, last, refusal } } = state.status;
  const isChosen = [from, to].some((input) => input.dataset.typed || input === document.activeElement);
  if (!isChosen) [from.value, to.value] = frame < last ? [frame, last] : [Math.max(frame - 1, 0), frame];
  byId("frames-form").querySelector("button").disabled = first == null;
  render(byId("frames-hint"), refusal
    ? "This needs the timeline."
    : `The timeline has frames ${count(first ?? 0)} to ${count(last ?? 0)}. Comparing pauses the game.`);
}

/** A write counts for the fields within its own, and for those that hold it. */
function writersOf({ name, path }, { by_name }) {
  const holds = (outer, inner) => !outer || (inner.startsWith(outer) && /^($|[.[])/.test(inner.slice(outer.length)));
  const related = Object.entries(by_name[name] ?? {}).filter(([other]) => holds(path, other) || holds(other, path));
  return [...new Set(related.flatMap(([, systems]) => systems))].join(", ");
}

function showDifferences(writers) {
  const { selected } = state.status;
  const set = (choice) => () => (Object.assign(filter, choice), refresh());
  const chip = ([name, values]) =>
    h("button", { "aria-pressed": filter.name === name, onclick: set({ name: filter.name === name ? null : name }) },
      name, h("span.quiet", null, ` ${count(values)}`));
  const row = ({ entity, before, after, ...value }) => [
    h("td.cut", null, entity ? link(entity) : h("span.quiet", null, "world")), stopName(value),
    ...change(before, after).map((text) => h("td.mono", null, text)),
    ...(writers ? [entity?.id === selected ? writersOf(value, writers) : ""] : []),
  ];
  const only = { type: "checkbox", checked: filter.isSelectedOnly, disabled: !selected };
  render(byId("differences"),
    h("div.heading", null, h("h2.cut", null, comparison.title),
      h("label.end", null, h("input", { ...only, onchange: set({ isSelectedOnly: !filter.isSelectedOnly }) }), "Only the selected entity")),
    h("div.chips", { role: "group", "aria-label": "Values that differ, by type" }, Object.entries(found.counts).map(chip)),
    writers?.untraced > 0 && h("div.heading", { key: "trace" }, h("strong", null, `Writers of ${selected}`), traceOffer(writers.untraced, comparison.range)),
    found.rows.length
      ? table(["Entity", "Field", "Before", "After", ...(writers ? [`Writers of ${selected}`] : [])], found.rows.map(row))
      : empty("Nothing differs", ""),
    found.is_cut && h("div.empty", null, "These are the first. Pick a type or an entity for the others."));
}

addPanel({
  wants() {
    const isKnown = comparison?.writers?.untraced === 0 && comparison.writers.entity === state.status.selected;
    return state.view === "compare" && (comparison?.range && !isKnown ? { writers: { writers: comparison.range } } : {});
  },
  async show({ writers }) {
    showFrameInputs();
    if (comparison?.range && writers !== undefined) comparison.writers = writers && { ...writers, entity: state.status.selected };
    if (comparison) await loadDifferences();
    if (comparison && found) showDifferences(comparison.writers?.entity === state.status.selected && comparison.writers);
    else if (!isBusy) render(byId("differences"), empty("Nothing is compared yet", "Pick two frames, or two saves of this game."));
  },
});

for (const input of [from, to]) input.oninput = () => (input.dataset.typed = input.value);

byId("frames-form").onsubmit = (event) => {
  const frames = [from.valueAsNumber, to.valueAsNumber];
  const range = { from: Math.min(...frames), to: Math.max(...frames) };
  [from, to].forEach((input) => delete input.dataset.typed);
  compare(event, "compare-frames", frames, { title: `From frame ${count(frames[0])} to ${count(frames[1])}`, range });
};

byId("saves-form").onsubmit = (event) => {
  const files = ["first-save", "second-save"].map((id) => byId(id).files[0]);
  if (files[0].size + files[1].size <= 256 << 20) {
    return void compare(event, `compare-saves?${files[0].size}`, new Blob(files), { title: `From ${files[0].name} to ${files[1].name}` });
  }
  event.preventDefault();
  fail(new Error("the two files are over the limit of 256 MiB; compare them in code, with Registry::compare"));
};

byId("download").onclick = async () => {
  try {
    const href = URL.createObjectURL(await (await post("save", null)).blob());
    Object.assign(document.createElement("a"), { href, download: `frame-${state.status.frame}.sav` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    fail(error);
  }
};
