// Where the time of a tick goes: a chart of the last half minute or so, and each system's loop and threads.

import { SERIES, byId, count, duration, h, message, meter, paint, render, roundUp, swatch, table } from "./dom.js";
import { act, addPanel, state } from "./game.js";

const MOST_SAMPLES = 300;
const FEWEST_SLOTS = 60;
const OTHERS = SERIES - 1;
const MARGIN = { left: 62, right: 12, top: 14, bottom: 22 };

const canvas = byId("chart");
/** Each has the frame, and the mean microseconds of each row for a tick since the sample before. */
let samples = [];
let last = null;
/** The rows that have a colour of their own. They keep it while they stay among the dearest. */
const coloured = Array(OTHERS).fill(null);
let pointer = null;

const sum = (numbers) => [...numbers].reduce((total, number) => total + number, 0);
const seriesOf = (name) => (coloured.includes(name) ? coloured.indexOf(name) : OTHERS);

/** The game gives sums since the start. Systems of one name share a row. */
function takeSample({ ticks, rows }) {
  const [totals, worst] = [new Map(), new Map()];
  for (const [name, total, max] of rows) {
    totals.set(name, (totals.get(name) ?? 0) + total);
    worst.set(name, Math.max(worst.get(name) ?? 0, max));
  }
  if (last && ticks < last.ticks) samples = [];
  const since = last && last.ticks <= ticks ? last : { ticks: 0, totals: new Map() };
  // The ticks of a pause are mostly replays.
  if (ticks > since.ticks && !(state.status.is_paused && samples.length)) {
    const mean = ([name, total]) => [name, Math.max(0, total - (since.totals.get(name) ?? 0)) / (ticks - since.ticks)];
    samples = [...samples.slice(1 - MOST_SAMPLES), { frame: state.status.frame, times: new Map([...totals].map(mean)) }];
  }
  last = { ticks, totals, worst };
}

function assignColours(dearest) {
  coloured.forEach((name, at) => dearest.includes(name) || (coloured[at] = null));
  dearest.forEach((name) => coloured.includes(name) || (coloured[coloured.indexOf(null)] = name));
}

function draw() {
  const { context, width, height, colour } = paint(canvas);
  const totals = samples.map(({ times }) => sum(times.values()));
  const sorted = totals.toSorted((a, b) => a - b);
  const highest = Math.max(1, Math.min(sorted.at(-1) ?? 0, 4 * (sorted[sorted.length >> 1] ?? 0)));
  const step = roundUp(highest / 5);
  const steps = Math.ceil(highest / step);
  const [floor, slots] = [height - MARGIN.bottom, Math.max(samples.length, FEWEST_SLOTS)];
  const [scale, each] = [(floor - MARGIN.top) / (steps * step), (width - MARGIN.left - MARGIN.right) / slots];
  const leftOf = (at) => Math.round(MARGIN.left + (at + slots - samples.length) * each);
  const [line, quiet] = [colour("line"), colour("quiet")];
  context.textAlign = "right";
  for (let nth = 0; nth <= steps; nth++) {
    const y = Math.round(floor - nth * step * scale);
    context.fillStyle = line;
    context.fillRect(MARGIN.left, y, width - MARGIN.left - MARGIN.right, 1);
    context.fillStyle = quiet;
    context.fillText(nth ? duration(nth * step) : "0", MARGIN.left - 8, y + 4);
  }
  context.beginPath();
  context.rect(0, MARGIN.top, width, height);
  context.clip();
  const colours = Array.from({ length: SERIES }, (_, series) => colour(`series-${series}`));
  const pointed = pointer == null ? -1 : samples.findIndex((_, at) => pointer >= leftOf(at) && pointer < leftOf(at + 1));
  samples.forEach(({ frame, times }, at) => {
    const parts = coloured.map((name) => times.get(name) ?? 0);
    let top = floor;
    context.globalAlpha = pointed < 0 || pointed === at ? 1 : 0.55;
    [...parts, totals[at] - sum(parts)].forEach((time, series) => {
      context.fillStyle = colours[series];
      top -= time * scale;
      context.fillRect(leftOf(at), top, leftOf(at + 1) - leftOf(at) - (each > 6 ? 1 : 0), time * scale);
    });
    Object.assign(context, { globalAlpha: 1, fillStyle: quiet });
    if (pointed === at) {
      context.textAlign = pointer > width / 2 ? "right" : "left";
      context.fillText(`frame ${count(frame)}: ${duration(totals[at])}`, pointer, height - 7);
    } else if (pointed < 0 && (samples.length - 1 - at) % Math.ceil(140 / each) === 0 && leftOf(at) > MARGIN.left + 40) {
      context.fillText(`frame ${count(frame)}`, leftOf(at + 1), height - 7);
    }
  });
}

function threads({ serial_because, threaded_runs, runs }) {
  if (serial_because) return [h("span.quiet", null, "serial: "), message(serial_because)];
  return threaded_runs ? `in ${Math.max(1, Math.round((100 * threaded_runs) / runs))}% of runs` : "allowed, not used";
}

addPanel({
  wants: () => ({ profile: "profile", ...(state.view === "profile" && { explained: "systems" }) }),
  show({ profile, explained }) {
    takeSample(profile);
    if (!explained) return;
    const meanOf = (name) => sum(samples.map(({ times }) => times.get(name) ?? 0)) / Math.max(samples.length, 1);
    const means = [...last.totals.keys()].map((name) => [name, meanOf(name)]).sort((a, b) => b[1] - a[1]);
    const tick = sum(means.map(([, mean]) => mean));
    assignColours(means.slice(0, OTHERS).map(([name]) => name));
    draw();
    render(byId("profile-head"),
      h("h2", null, `${duration(tick)} a tick`),
      h("span.quiet", null, `the mean of the chart, on ${explained.threads === 1 ? "one thread" : `${explained.threads} threads`}`),
      state.status.selected && h("span.quiet", null, "· with an entity selected, systems run one by one and “schedule” includes the tracing"),
      h("button.end", { onclick: () => act("reset_profile") }, "Reset"));
    const row = ([name, mean]) => {
      const system = explained.systems.find((system) => system.name === name);
      const title = system && `${system.stage}\nreads: ${system.reads.join(", ")}\nwrites: ${system.writes.join(", ")}`;
      const fused = system?.fused_with.length > 0 && h("span.quiet", { title: system.fused_with.join(", ") }, " · fused");
      return [
        h("span.bar", { title }, swatch(seriesOf(name)), name), meter(mean / (tick || 1), seriesOf(name)),
        duration(mean), duration(last.worst.get(name)), system ? count(system.visited) : "",
        system ? [system.loop ?? h("span.quiet", null, "scalar"), fused] : "", system ? threads(system) : "",
      ];
    };
    render(byId("systems"), table(["System", "Share", ">Mean", ">Worst", ">Visited", "Loop", "Threads"], means.map(row)));
  },
});

canvas.onpointermove = (event) => ((pointer = event.offsetX), draw());
canvas.onpointerleave = () => ((pointer = null), draw());
