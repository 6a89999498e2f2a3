// The search box, the component filters and the list of matching entities.

import { SERIES, byId, count, empty, h, render, swatch } from "./dom.js";
import { addPanel, openView, refresh, select, state, telling } from "./game.js";

const [box, list] = [byId("search"), byId("list")];
let offset = 0;
let ids = [];
/** Whether Enter was pressed, so that the first match of the next answer is to be selected. */
let selectsFirst = false;

export const searchText = () => box.value;

export function searchFor(text) {
  box.value = text;
  turnTo(0);
  openView("entities");
}

export const wordFor = (typeName) => typeName.replaceAll(" ", "");

const kinds = new Map();

/** The colour of the entities whose most telling component has this name. */
export function seriesOf(kind) {
  if (!kinds.has(kind)) kinds.set(kind, Math.min(kinds.size, SERIES - 1));
  return kinds.get(kind);
}

function turnTo(first) {
  [offset, list.scrollTop] = [first, 0];
  refresh();
}

/** Each press goes on from any, to with, to without. */
function chip({ name, path }) {
  const words = box.value.split(/\s+/).filter(Boolean);
  const [has, lacks] = ["+", "-"].map((sign) => sign + wordFor(name));
  const next = words.includes(has) ? [lacks] : words.includes(lacks) ? [] : [has];
  return h("button", {
    key: path,
    class: words.includes(lacks) && "without",
    "aria-pressed": words.includes(lacks) ? "mixed" : words.includes(has),
    onclick: () => searchFor([...words.filter((word) => word !== has && word !== lacks), ...next].join(" ")),
  }, name);
}

function selectRow(at) {
  const row = Math.max(0, Math.min(at, ids.length - 1));
  if (!ids.length) return;
  list.children[row].scrollIntoView({ block: "nearest" });
  select((state.status.selected = ids[row]));
}

addPanel({
  wants: () => state.view === "entities" && { found: { find: { search: box.value, offset } } },
  show({ found: { rows, archetypes, total, is_exact, page, search } }) {
    if (offset > 0 && !rows.length) return turnTo(0);
    for (const position in archetypes) archetypes[position] = telling(archetypes[position]);
    ids = rows.map(([{ id }]) => id);
    const option = ([{ id, name }, position], at) => {
      const types = archetypes[position];
      const props = { id: `row-${at}`, role: "option", "aria-selected": id === state.status.selected };
      return h("div", { ...props, onpointerdown: () => select(id) },
        swatch(seriesOf(types[0])), h("span.mono", null, id), name != null && h("strong.cut", null, name),
        h("span.cut.quiet", null, types.join(", ")));
    };
    render(list, rows.length ? rows.map(option) : empty("No entity matches", "Search by name, by id, or by component."));
    const selected = ids.indexOf(state.status.selected);
    list.setAttribute("aria-activedescendant", selected < 0 ? "" : `row-${selected}`);
    render(byId("type-chips"), state.types.map(chip));

    const range = total > page ? `${count(offset + 1)}–${count(offset + rows.length)} of ` : "";
    render(byId("pager"),
      h("span.cut.quiet", null, `${range}${count(total)}${is_exact ? "" : "+"}${range ? "" : " found"}`),
      h("button.end", { "aria-label": "Previous page", disabled: offset === 0, onclick: () => turnTo(offset - page) }, "‹"),
      h("button", { "aria-label": "Next page", disabled: offset + page >= total, onclick: () => turnTo(offset + page) }, "›"));
    if (selectsFirst && search === box.value) {
      selectsFirst = false;
      selectRow(0);
    }
  },
});

box.oninput = () => turnTo(0);
box.onkeydown = (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  selectsFirst = true;
  list.focus();
  refresh();
};
list.onkeydown = (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
  if (!by) return;
  event.preventDefault();
  selectRow(ids.indexOf(state.status.selected) + by);
};
