// The bar at the foot of the page: pausing, the timeline and the stops, and the notice of why the game has stopped.

import { byId, bytes, change, count, h, link, paint, plural, render, valueText } from "./dom.js";
import { act, addPanel, select, sentence, state } from "./game.js";

const scrub = byId("scrub");

/** The frame that was last asked for, while the game has yet to go there. */
let goal = null;
let isDragging = false;
let lastHit = null;

export function togglePause() {
  if (!state.status) return;
  state.status.is_paused = !state.status.is_paused;
  act(state.status.is_paused ? "pause" : "resume");
}

/** Only the latest of many quick calls is sent. */
export async function seek(frame) {
  const isUnderWay = goal != null;
  goal = Math.max(frame, 0);
  if (isUnderWay) return;
  for (let sent; sent !== goal; ) await act({ seek: (sent = goal) });
  if (state.status) state.status.frame = goal;
  goal = null;
}

export function move(frames) {
  if (frames === 1 && goal == null) act("step");
  else if (state.status) seek((goal ?? state.status.frame) + frames);
}

export const stopName = ({ name, path, target }) =>
  `${name}${target ? `(${target})` : ""}${path && !path.startsWith("[") ? "." : ""}${path}`;

function drawTicks({ micros, first, last }, frame) {
  const { context, width, height, colour } = paint(byId("ticks"));
  const sorted = micros.toSorted((a, b) => a - b);
  const top = Math.max(1, Math.min(sorted.at(-1) ?? 0, 3 * (sorted[sorted.length >> 1] ?? 0)));
  const [each, past, future] = [(width - 6) / Math.max(last - first, 1), colour("series-0"), colour("series-7")];
  context.globalAlpha = 0.6;
  micros.forEach((took, at) => {
    const bar = Math.max(1, Math.min(took / top, 1) * (height - 6));
    context.fillStyle = first + at < frame ? past : future;
    context.fillRect(3 + at * each, height - bar, each > 4 ? each - 1 : each, bar);
  });
}

function showHit(hit, frame) {
  byId("hit").hidden = !hit;
  const [previous, now] = [lastHit, (lastHit = hit && JSON.stringify([hit, frame]))];
  if (!hit || previous === now) return;
  const { kind, value, system, before, after } = hit;
  const owner = value.entity && [" of ", link({ id: value.entity, name: hit.entity_name })];
  const [old, current] = change(before, after);
  render(byId("hit"), h("span", null,
    h("strong", null, `Stopped in frame ${count(frame)}. `), h("code", null, system),
    kind === "nan" ? " put a NaN in " : " changed ", h("code", null, stopName(value)), owner, ": ",
    h("span.mono", null, kind === "nan" ? valueText(after ?? "") : [old, " → ", current])));
  if (value.entity) select(value.entity);
}

addPanel({
  wants: () => ({}),
  show() {
    const { frame, is_paused, entities, timeline, stops } = state.status;
    const { first, last, refusal, seconds } = timeline;
    const behind = is_paused && last != null ? last - frame : 0;
    render(byId("population"), plural(entities, "entity", "entities"));
    render(byId("play"), is_paused ? "Resume" : "Pause");
    render(byId("frame"), `Frame ${count(frame)}`);
    render(byId("when"), behind > 0 ? `${plural(behind, "frame")} ago` : is_paused ? "paused" : "running");
    byId("when").classList.toggle("is-past", behind > 0);
    document.title = is_paused ? "Paused · Inspector" : "Inspector";

    byId("back").disabled = first == null || (is_paused && frame <= first);
    [scrub.hidden, byId("refusal").hidden] = [Boolean(refusal), !refusal];
    render(byId("refusal"), refusal && [h("strong", null, "No timeline. "), sentence(refusal), "."]);
    if (goal == null && !(isDragging && !is_paused)) Object.assign(scrub, { min: first ?? 0, max: last ?? 0 });
    if (goal == null && !isDragging) scrub.value = frame;
    drawTicks(timeline, frame);
    const warning = behind > 0 ? "To resume or edit here drops the later frames · " : "";
    const memory = `${warning}${seconds.toFixed(1)} s in ${bytes(timeline.bytes)} of ${bytes(timeline.budget)}`;
    render(byId("memory"), !refusal && memory);

    byId("record").checked = timeline.is_on;
    byId("nan").checked = stops.on_nan;
    render(byId("stops"), stops.watched.map((stop, at) => {
      const name = `${stop.entity ?? ""} ${stopName(stop)}`.trim();
      const props = { "aria-label": `Remove the stop on ${name}`, onclick: () => act({ remove_stop: at }) };
      return h("button", props, `Stop on ${name} ×`);
    }));
    showHit(stops.hit, frame);
  },
});

byId("play").onclick = togglePause;
byId("back").onclick = () => move(-1);
byId("step").onclick = () => move(1);
byId("nan").onchange = (event) => act({ stop_on_nan: event.target.checked });
byId("record").onchange = (event) => act({ record: event.target.checked });
scrub.oninput = () => seek(scrub.valueAsNumber);
scrub.onpointerdown = () => (isDragging = true);
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (isDragging = false));
