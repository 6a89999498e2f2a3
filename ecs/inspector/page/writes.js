// Which system wrote what to the selected entity, up to the frame that is shown.

import { byId, change, count, empty, h, link, plural, render } from "./dom.js";
import { addPanel, ask, fail, refresh, state } from "./game.js";
import { seek } from "./transport.js";

let isTracing = false;

/** Has the game replay the recorded ticks after `from`, up to `to` or the present frame. It takes many short requests. */
export async function trace(range = {}) {
  if (isTracing || !state.status?.selected) return;
  isTracing = true;
  try {
    await ask("pause");
    while (isTracing && (await ask({ trace: range })) > 0);
  } catch (error) {
    fail(error);
  }
  isTracing = false;
}

export function traceOffer(untraced, range) {
  if (!untraced) return null;
  const title = "Runs those ticks again and returns here. What systems do outside the world happens again.";
  return h("div.bar", null,
    h("span.cut.quiet", null, `Unknown for ${plural(untraced, "earlier frame")}`),
    isTracing
      ? h("button.end", { onclick: () => (isTracing = false) }, "Stop replaying")
      : h("button.end", { title, onclick: () => trace(range) }, "Replay to find out"));
}

function field([path, before, after]) {
  const [old, now] = change(before, after);
  const texts = path || (before != null && after != null) ? [old, h("span.quiet", null, " → "), now] : after == null ? old : now;
  return h("div", null, path && h("span.quiet", null, `${path} `), texts);
}

function row({ frame, system, name, target, is_added, is_removed, fields }) {
  const { first, last } = state.status.timeline;
  const disabled = first == null || frame < first || frame > last + 1;
  return h("div.write", null,
    h("button.link", { disabled, "aria-label": `Go to frame ${frame}`, onclick: () => seek(frame) }, count(frame)),
    h("div.cut", null, h("strong", null, system),
      h("span.quiet", null, is_added ? " added " : is_removed ? " removed " : " changed "),
      name, target && [" → ", link({ id: target })]),
    h("div.mono", null, fields.map(field)));
}

addPanel({
  wants: () => ({ writes: { writes: { search: byId("writes-search").value } } }),
  show({ writes }) {
    byId("history").hidden = !writes;
    if (!writes) return;
    render(byId("trace-offer"), traceOffer(writes.untraced));
    render(byId("writes"), writes.rows.map(row),
      writes.is_cut && h("div.empty", null, "Filter, or go back on the timeline, for earlier writes."),
      !writes.rows.length && empty("No write is known", "Each change is noted from the moment of selection."));
  },
});

byId("writes-search").oninput = refresh;
