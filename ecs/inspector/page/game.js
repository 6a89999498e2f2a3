// Talks to the game. Each refresh asks for all that the visible panels want at once, so they show one moment.

import { byId, h, message, render } from "./dom.js";

/** What the panels share: the open view, and the last answers to `status` and `types`. */
export const state = { view: "entities", status: null, types: [] };

const panels = [];

/** `wants()` gives a panel's requests by name, or nothing if it is hidden. `show` gets the answers by those names. */
export const addPanel = (panel) => panels.push(panel);

/** A blob is sent as it is, and anything else as JSON. The error has the game's reason. */
export async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The game has ended, or cannot be reached. A new start prints a new address.")));
  if (response.ok) return response;
  throw new Error(await response.text());
}

export async function ask(request) {
  try {
    return (await (await post("ask", [request])).json()).answers[0];
  } finally {
    refresh();
  }
}

export function fail(error) {
  const dismiss = h("button.end", { onclick: () => (byId("failure").hidden = true) }, "Dismiss");
  render(byId("failure"), h("span", null, sentence(error.message)), dismiss);
  byId("failure").hidden = false;
}

export const sentence = (text) => message(text.charAt(0).toUpperCase() + text.slice(1));

/** The same as `ask`, for a request whose failure needs no more than a notice. */
export const act = (request) => ask(request).catch(fail);

let wake = () => {};
let isStale = false;

export function refresh() {
  isStale = true;
  wake();
}

/** Returns the milliseconds that the answers took. */
async function poll() {
  const wanted = panels.map((panel) => [panel, panel.wants()]).filter(([, wants]) => wants);
  const requests = wanted.flatMap(([, wants]) => Object.values(wants));
  const { answers, millis } = await (await post("ask", ["status", "types", ...requests])).json();
  [state.status, state.types] = answers.splice(0, 2);
  const named = (wants) => Object.fromEntries(Object.keys(wants).map((name) => [name, answers.shift()]));
  const more = await Promise.all(wanted.map(([panel, wants]) => panel.show(named(wants))));
  return more.reduce((sum, took) => sum + (took ?? 0), millis);
}

function showConnection(error) {
  byId("connection").hidden = !error;
  document.body.classList.toggle("is-cut-off", Boolean(error));
  render(byId("connection"), error && h("span", null, sentence(error.message)));
}

async function keepPolling() {
  for (;;) {
    let pause = 1000;
    isStale = false;
    try {
      // In a large world the page asks less often, and so takes only a small share of the game's time.
      if (!document.hidden) pause = Math.max(15 * (await poll()), state.status.is_paused ? 400 : 100);
      showConnection(null);
    } catch (error) {
      showConnection(error);
    }
    if (isStale) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pause);
    });
  }
}

/** The game goes on by itself once these stop. */
async function keepAlive() {
  for (;;) await post("alive", null).catch(() => new Promise((resolve) => setTimeout(resolve, 2000)));
}

export function connect() {
  document.addEventListener("visibilitychange", refresh);
  addEventListener("resize", refresh);
  keepPolling();
  keepAlive();
}

/** Selects an entity by its id, or none. The address holds it, so the browser's Back returns along links. */
export function select(id) {
  history.replaceState(null, "", id ? `#${id}` : location.pathname);
  return act({ select: id });
}

/** The names of an archetype's types, with those that say most about it first: markers, and then the rarest. */
export function telling(names) {
  const rank = (name) => {
    const type = state.types.find((type) => type.name === name);
    return !type || name === "Name" || name.startsWith("DespawnOnExit<") ? Number.MAX_VALUE : type.count - (type.size ? 0 : 2 ** 33);
  };
  return names.toSorted().map((name) => [rank(name), name]).sort((a, b) => a[0] - b[0]).map(([, name]) => name);
}

export function openView(name) {
  state.view = name;
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-current", button.dataset.view === name);
    byId(button.dataset.view).hidden = button.dataset.view !== name;
  }
  refresh();
}
