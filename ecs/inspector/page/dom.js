// Builds the page from data. Text only ever becomes text nodes and attribute values, so no name can become markup.

export const byId = (id) => document.getElementById(id);

/** Describes an element. `tag` may have classes, as in `span.quiet`. Children that are null or false are left out. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  return { name, props: { ...props, class: [...classes, props?.class].filter(Boolean).join(" ") || null }, children };
}

/**
 * Makes an element's children what is described. Nodes stay where they can, so focus, selection and a click that is
 * under way survive. One with a `key` is kept only for that key, also if it has moved.
 */
export function render(parent, ...described) {
  const wanted = described.flat(Infinity).filter((child) => child != null && child !== false);
  const keys = new Set(wanted.map((child) => child.props?.key));
  const keyed = new Map();
  for (const node of [...parent.children].filter((node) => node.props?.key != null)) {
    keys.has(node.props.key) ? keyed.set(node.props.key, node) : node.remove();
  }
  wanted.forEach((child, at) => {
    const present = parent.childNodes[at];
    const key = child.props?.key;
    const fits = key != null || (present?.props?.key == null && present?.localName === child.name);
    let node = key != null ? keyed.get(key) : fits && present;
    node ||= child.name ? document.createElement(child.name) : document.createTextNode("");
    keyed.delete(key);
    if (node !== present) parent.insertBefore(node, present ?? null);
    if (child.name) update(node, child);
    else if (node.data !== String(child)) node.data = child;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(node, { props, children }) {
  const old = node.props ?? {};
  node.props = props;
  render(node, children);
  for (const name in { ...old, ...props }) {
    const value = props[name];
    if (name === "value") showValue(node);
    else if (name === "checked") node.checked = value;
    else if (value === old[name] || name === "key") continue;
    // A handler that happened to return false would cancel its event.
    else if (name.startsWith("on")) node[name] = value && ((event) => void value(event));
    else if (name.startsWith("--")) node.style.setProperty(name, value ?? null);
    else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

/** Shows an input's described value, unless the user has typed another. */
export function showValue(input) {
  if ("typed" in input.dataset || input.value === input.props.value) return;
  input.value = input.props.value;
  if (input === document.activeElement) input.select?.();
}

export const count = (number) => number.toLocaleString("en-US");

export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export function bytes(number) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(number, 1)) / 10));
  const scaled = number / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 100 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const duration = (micros) =>
  micros >= 1000 ? `${(micros / 1000).toFixed(2)} ms` : `${micros.toFixed(micros < 10 ? 1 : 0)} µs`;

/** A message of the game, with what it has in backticks as code. */
export const message = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", null, part) : part));

export const empty = (title, advice) => h("div.empty", null, h("strong", null, title), h("span", null, advice));

export const SERIES = 8;

export const swatch = (series) => h("span.swatch", { "--colour": `var(--series-${series})` });

export const meter = (share, series) =>
  h("div.meter", { "--share": `${(100 * share).toFixed(1)}%`, "--colour": series != null ? `var(--series-${series})` : null });

/** A heading that starts with `>` is of a column of numbers. */
export function table(headings, rows) {
  const align = (at) => ({ class: headings[at].startsWith(">") ? "number" : null });
  const head = headings.map((heading, at) => h("th", { ...align(at), scope: "col" }, heading.replace(">", "")));
  const cell = (content, at) => (content?.name === "td" ? content : h("td", align(at), content));
  const body = rows.map((cells) => h("tr", null, cells.map(cell)));
  return h("div.card.table", null, h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, body)));
}

export const link = ({ id, name }) =>
  h("a", { href: `#${id}` }, h("span.mono", null, id), name != null && ` ${name}`);

export const isId = (text) => /^\d+v\d+$/.test(text);

const tokens = (text) => text.match(/"(?:[^"\\]|\\.)*"|[\w.+-]+|[^]/g) ?? [];
const linked = (token) => (isId(token) ? link({ id: token }) : token);

/** A value's text, with its entities as links. */
export const valueText = (text) => (/\dv\d/.test(text) ? tokens(text).map(linked) : text);

/** The old and the new text of a value, with what differs marked. Null stands for an absent value. */
export function change(before, after) {
  const [old, now] = [before, after].map((text) => text != null && tokens(text));
  const side = (own, other, tag) => {
    if (!own) return h("span.quiet", null, "none");
    if (own.length !== other.length) return h(tag, null, valueText(own.join("")));
    const parts = [""];
    own.forEach((token, at) => {
      if (token !== other[at]) parts.push(h(tag, null, linked(token)), "");
      else if (isId(token)) parts.push(linked(token), "");
      else parts[parts.length - 1] += token;
    });
    return parts;
  };
  return [side(old, now, "del"), side(now, old, "ins")];
}

/** Sizes a canvas to its box and clears it. `colour` gives the present value of a variable of the style sheet. */
export function paint(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.font = "11px Inter, system-ui, sans-serif";
  const colour = (name) => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  return { context, width, height, colour };
}

/** The least of 1, 2 and 5 times a power of ten that is no less than a number. */
export function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= number);
}
