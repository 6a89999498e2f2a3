// Starts the page: its views, its theme and its keys.

import { byId, isId } from "./dom.js";
import { connect, openView, refresh, select } from "./game.js";
import { move, togglePause } from "./transport.js";
import "./search.js";
import "./map.js";
import "./entity.js";
import { trace } from "./writes.js";
import "./world.js";
import "./profile.js";
import "./compare.js";

const THEMES = ["auto", "light", "dark"];

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
  byId("theme").onclick = () => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]);
  refresh();
}

const keys = {
  " ": togglePause,
  ",": () => move(-1),
  ".": () => move(1),
  "<": () => move(-10),
  ">": () => move(10),
  "/": () => (openView("entities"), byId("search").select()),
  "?": () => byId("help").showModal(),
  e: () => byId("entity").querySelector("input")?.focus(),
  n: () => byId("nan").click(),
  t: () => trace(),
};

document.querySelectorAll("nav button").forEach((button, at) => {
  button.onclick = keys[at + 1] = () => openView(button.dataset.view);
  button.title = at + 1;
});

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || byId("help").open) return;
  const takesText = target.matches("select, input:not([type=range], [type=checkbox], [type=file])");
  if (takesText && key === "Escape") {
    event.preventDefault();
    target.blur();
  }
  const action = keys[key.toLowerCase()];
  if (!action || takesText || (key === " " && target.matches("button, [type=checkbox], [type=file]"))) return;
  event.preventDefault();
  action();
});

// After a click, Space should pause the game and not press that button again.
addEventListener("click", (event) => event.detail > 0 && event.target.closest("button, [type=checkbox]")?.blur());

const selectFromAddress = () => isId(location.hash.slice(1)) && select(location.hash.slice(1));
addEventListener("hashchange", selectFromAddress);
byId("help-button").onclick = keys["?"];
setTheme(THEMES.includes(localStorage.theme) ? localStorage.theme : "auto");
openView("entities");
selectFromAddress();
connect();
