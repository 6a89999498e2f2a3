// The resources, and the archetypes and component types with their memory.

import { byId, bytes, count, empty, h, meter, plural, render, table } from "./dom.js";
import { addPanel, state, telling } from "./game.js";
import { searchFor, wordFor } from "./search.js";
import { valueCard } from "./values.js";

const section = (title, note, content) =>
  h("div", null, h("div.heading", null, h("h2", null, title), h("span.quiet", null, note)), content);

const finder = (search, label) => h("button.link", { title: "List these entities", onclick: () => searchFor(search) }, label);

addPanel({
  wants: () => state.view === "world" && { resources: "resources", archetypes: "archetypes" },
  show({ resources: held, archetypes: { rows, total, bytes: all } }) {
    // The library's own bookkeeping has nothing to show.
    const resources = held.filter(({ type, fields, text }) => fields || text != null || !type.startsWith("ecs::"));
    const archetype = (row) => [
      finder(`#${row.position}`, `#${row.position}`), telling(row.types).join(", ") || "no components",
      count(row.count), bytes(row.bytes), meter(row.bytes / all),
    ];
    const type = ({ name, size, count: holders, is_sparse }) => [
      finder(`+${wordFor(name)}`, name), is_sparse ? "sparse" : "table", count(holders), bytes(size), bytes(size * holders),
    ];
    const listed = rows.length < total ? `the largest ${rows.length} of ` : "";
    render(byId("world"),
      section("Archetypes", `${listed}${plural(total, "table")} in ${bytes(all)}, without what values own on the heap`,
        table(["Id", "Components", ">Entities", ">Memory", "Share"], rows.map(archetype))),
      section("Resources", count(resources.length),
        resources.length ? h("div.resources", null, resources.map(valueCard)) : empty("No resources", "")),
      section("Components", count(state.types.length),
        table(["Type", "Storage", ">Entities", ">Each", ">Memory"], state.types.map(type))));
  },
});
