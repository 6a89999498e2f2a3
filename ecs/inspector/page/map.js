// The map of the entities that are points. It shows those that match the search.

import { byId, count, h, paint, render, roundUp, swatch } from "./dom.js";
import { addPanel, post, refresh, select, state, telling } from "./game.js";
import { searchText, seriesOf } from "./search.js";

/** The words of the answer's header, and of each point. */
const STRIDE = 5;
/** In pixels. */
const REACH = 14;

const canvas = byId("map");
const options = { type: null, usesZ: false, isYUp: false, follows: false };
/** The middle, and the pixels for one unit. */
const camera = { x: 0, y: 0, scale: 1 };
/** While this is set, the camera keeps all points in view. */
let fits = true;
let [floats, words] = [new Float32Array(STRIDE), new Uint32Array(STRIDE)];
/** The most telling component of each archetype. */
let kinds = new Map();
let drag = null;

const flip = () => (options.isYUp ? -1 : 1);
const toWorld = (left, top) => [
  camera.x + (left - canvas.clientWidth / 2) / camera.scale,
  camera.y + (flip() * (top - canvas.clientHeight / 2)) / camera.scale,
];
const idAt = (at) => `${words[at + 2]}v${words[at + 3]}`;

function selectedAt() {
  const [slot, generation] = state.status?.selected?.split("v").map(Number) ?? [];
  for (let at = STRIDE; at < words.length; at += STRIDE) {
    if (words[at + 2] === slot && words[at + 3] === generation) return at;
  }
}

function visibleBox() {
  const [[left, a], [right, b]] = [toWorld(0, 0), toWorld(canvas.clientWidth, canvas.clientHeight)];
  return [left, Math.min(a, b), right, Math.max(a, b)];
}

/** The camera moves only if the points have left the view or have grown small in it, so that it does not shake. */
function fit() {
  const [[left, top, right, bottom], box] = [floats.subarray(1, STRIDE), visibleBox()];
  const scale = 0.8 * Math.min(canvas.clientWidth / (right - left || 10), canvas.clientHeight / (bottom - top || 10));
  const isInside = left >= box[0] && top >= box[1] && right <= box[2] && bottom <= box[3];
  if (scale > 0 && (!isInside || scale > 1.3 * camera.scale)) {
    Object.assign(camera, { x: (left + right) / 2, y: (top + bottom) / 2, scale });
  }
}

function draw() {
  const { context, width, height, colour } = paint(canvas);
  const screenX = (x) => width / 2 + (x - camera.x) * camera.scale;
  const screenY = (y) => height / 2 + flip() * (y - camera.y) * camera.scale;
  const [[left, top, right, bottom], step] = [visibleBox(), roundUp(80 / camera.scale)];
  const lines = (from, to) =>
    Array.from({ length: Math.min((to - from) / step + 1, 100) }, (_, nth) => (Math.ceil(from / step) + nth) * step);
  const label = (number) => String(Number(number.toPrecision(8)));
  context.fillStyle = colour("line");
  lines(left, right).forEach((x) => context.fillRect(Math.round(screenX(x)), 0, 1, height));
  lines(top, bottom).forEach((y) => context.fillRect(0, Math.round(screenY(y)), width, 1));

  const groups = new Map();
  for (let at = STRIDE; at < words.length; at += STRIDE) {
    const kind = kinds.get(words[at + 4]) ?? "others";
    (groups.get(kind) ?? groups.set(kind, []).get(kind)).push(at);
  }
  // The rare kinds are drawn last and largest, so that a crowd does not hide them.
  const sorted = [...groups].sort((a, b) => b[1].length - a[1].length);
  for (const [kind, points] of sorted) {
    const size = Math.max(2, Math.min(9, 14 - 3 * Math.log10(points.length)));
    context.fillStyle = colour(`series-${seriesOf(kind)}`);
    for (const at of points) {
      const [x, y] = [screenX(floats[at]), screenY(floats[at + 1])];
      if (size < 4) context.fillRect(x - size / 2, y - size / 2, size, size);
      else context.beginPath(), context.arc(x, y, size / 2, 0, 2 * Math.PI), context.fill();
    }
  }
  context.fillStyle = colour("quiet");
  lines(left, right).forEach((x) => context.fillText(label(x), screenX(x) + 4, height - 6));
  lines(top, bottom).forEach((y) => screenY(y) < height - 20 && context.fillText(label(y), 5, screenY(y) - 4));

  const selected = selectedAt();
  for (const [name, lineWidth] of selected ? [["panel", 6], ["text", 2]] : []) {
    Object.assign(context, { strokeStyle: colour(name), lineWidth });
    context.beginPath();
    context.arc(screenX(floats[selected]), screenY(floats[selected + 1]), 10, 0, 2 * Math.PI);
    context.stroke();
  }
  if (canvas.matches(":focus-visible")) {
    context.fillStyle = colour("text");
    context.fillRect(width / 2 - 7, height / 2, 15, 1);
    context.fillRect(width / 2, height / 2 - 7, 1, 15);
  }

  const [shown, inView] = [words.length / STRIDE - 1, words[0]];
  const listed = sorted.slice(0, 8).map(([kind]) => kind).sort((a, b) => seriesOf(a) - seriesOf(b));
  render(byId("legend"), options.type && [
    listed.map((kind) => h("span.bar", null, swatch(seriesOf(kind)), kind)),
    h("span.quiet", null, shown < inView ? `a sample of ${count(inView)}; zoom in for all` : `${count(inView)} in view`),
  ]);
}

function showTools(types) {
  const toggle = (name, label, title) =>
    h("button", { "aria-pressed": options[name], title, onclick: () => ((options[name] = !options[name]), refresh()) }, label);
  const choose = (event) => ((options.type = event.target.value), refit());
  render(byId("map-tools"), options.type && [
    types.length > 1 && h("select", { key: "type", "aria-label": "Type of point", value: options.type, onchange: choose },
      types.map(({ name, path }) => h("option", { value: path }, name))),
    toggle("follows", "Follow", "Keep the selected entity in the middle"),
    toggle("isYUp", "Flip", "Let the second axis point up"),
    toggle("usesZ", "x–z", "Show z in place of y, for a game in three dimensions"),
    h("button", { "aria-pressed": fits, title: "Keep all in view", onclick: refit }, "Fit"),
  ]);
}

function refit() {
  [fits, options.follows] = [true, false];
  refresh();
}

function steer(change) {
  fits = false;
  Object.assign(camera, change);
  draw();
  refresh();
}

function zoom(factor, left = canvas.clientWidth / 2, top = canvas.clientHeight / 2) {
  const [[x, y], scale] = [toWorld(left, top), Math.max(1e-9, Math.min(camera.scale * factor, 1e9))];
  const kept = camera.scale / scale;
  steer({ x: x + (camera.x - x) * kept, y: y + (camera.y - y) * kept, scale });
}

function pan(right, down) {
  options.follows = false;
  steer({ x: camera.x + right / camera.scale, y: camera.y + (flip() * down) / camera.scale });
}

function pick([x, y], pixels) {
  let [nearest, least] = [null, pixels / camera.scale];
  for (let at = STRIDE; at < words.length; at += STRIDE) {
    const distance = Math.hypot(floats[at] - x, floats[at + 1] - y);
    if (distance < least) [nearest, least] = [at, distance];
  }
  if (nearest) select(idAt(nearest));
}

addPanel({
  wants: () => state.view === "entities" && { archetypes: "archetypes" },
  async show({ archetypes }) {
    const types = state.types.filter((type) => type.is_point).sort((a, b) => b.count - a.count);
    if (!types.some((type) => type.path === options.type)) options.type = types[0]?.path;
    [canvas.hidden, byId("map-empty").hidden] = [!options.type, Boolean(options.type)];
    if (options.follows) fits = false;
    showTools(types);
    if (!options.type) return render(byId("legend"));
    kinds = new Map(archetypes.rows.map((row) => [row.position, telling(row.types)[0]]));

    const [wasFitting, { type, usesZ }] = [fits, options];
    const request = { type, uses_z: usesZ, search: searchText(), view: fits ? null : visibleBox(), selected: state.status.selected };
    const buffer = await (await post("map", request)).arrayBuffer();
    [floats, words] = [new Float32Array(buffer, 4), new Uint32Array(buffer, 4)];
    const followed = options.follows && selectedAt();
    if (followed) Object.assign(camera, { x: floats[followed], y: floats[followed + 1] });
    else if (fits && wasFitting && words[0] > 0 && canvas.clientWidth > 0) fit();
    draw();
    return new Float32Array(buffer)[0];
  },
});

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, y: event.offsetY, hasMoved: false };
};
canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
  if (!drag || (!drag.hasMoved && Math.hypot(x - drag.x, y - drag.y) < 4)) return;
  pan(drag.x - x, drag.y - y);
  drag = { x, y, hasMoved: true };
};
canvas.onpointerup = (event) => drag?.hasMoved === false && pick(toWorld(event.offsetX, event.offsetY), REACH);
canvas.onlostpointercapture = () => (drag = null);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });
canvas.onkeydown = (event) => {
  const action = {
    ArrowLeft: () => pan(-30, 0),
    ArrowRight: () => pan(30, 0),
    ArrowUp: () => pan(0, -30),
    ArrowDown: () => pan(0, 30),
    "+": () => zoom(1.4),
    "=": () => zoom(1.4),
    "-": () => zoom(1 / 1.4),
    0: refit,
    Enter: () => pick([camera.x, camera.y], Infinity),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
