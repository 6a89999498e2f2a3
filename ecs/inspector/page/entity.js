// The selected entity's values and pairs.

import { byId, empty, h, link, render } from "./dom.js";
import { addPanel, select } from "./game.js";
import { valueCard } from "./values.js";

addPanel({
  wants: () => ({ entity: "entity" }),
  show({ entity }) {
    if (!entity) {
      return render(byId("entity"), empty("No entity is selected", "Pick one to see its values, and which systems write them."));
    }
    const { link: { id, name }, values, incoming } = entity;
    const sources = ([relation, pairs]) => h("div.incoming", null,
      h("h3", null, relation, h("span.quiet", null, " from")), pairs.map(({ source }) => [link(source), " "]));
    render(byId("entity"),
      h("div.heading", null,
        h("h2.cut", null, name ?? "Entity"), h("span.mono.quiet", null, id),
        h("button.plain.end", { "aria-label": "Select nothing", onclick: () => select(null) }, "×")),
      !entity.is_alive && empty("Not alive in this frame", "Go back on the timeline, or see its writes for what despawned it."),
      values.map(valueCard),
      [...Map.groupBy(incoming, (pair) => pair.name)].map(sources),
      (entity.has_more_values || entity.has_more_incoming) && h("p.incoming.quiet", null, "It has more pairs than are shown."));
  },
});
