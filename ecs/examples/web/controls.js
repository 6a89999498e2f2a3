// Turns keys, buttons and a dragging finger into the byte of `keys.rs`.

const [LEFT, RIGHT, UP, DOWN, CONFIRM] = [1, 2, 4, 8, 16];
const KEYS = {
  ArrowLeft: LEFT, KeyA: LEFT, ArrowRight: RIGHT, KeyD: RIGHT, ArrowUp: UP, KeyW: UP, ArrowDown: DOWN, KeyS: DOWN,
  Enter: CONFIRM, Space: CONFIRM, KeyR: 32, KeyT: 64, KeyP: 128,
};
// In CSS pixels. A finger that stays within the first taps, and the stick follows one that goes beyond the second.
const [DEAD_ZONE, STICK_RADIUS] = [10, 40];

// The bits that each key or pointer holds.
const held = new Map();
// The bits that went down since the last frame, so that a shorter press counts too.
let pressed = 0;
export let isTouched = matchMedia("(pointer: coarse)").matches;

function hold(source, bits) {
  pressed |= bits & ~held.get(source);
  held.set(source, bits);
}

export function takeKeys() {
  const bits = [...held.values()].reduce((all, bits) => all | bits, pressed);
  pressed = 0;
  return bits;
}

export function releaseAll() {
  held.clear();
  pressed = 0;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.code in KEYS)) return;
  if (event.code === "Enter" && event.target.matches("a")) return;
  isTouched = false;
  hold(event.code, KEYS[event.code]);
  event.preventDefault();
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("pointerdown", (event) => (isTouched = event.pointerType !== "mouse"));

for (const button of document.querySelectorAll("button")) {
  button.onpointerdown = ({ pointerId }) => {
    button.setPointerCapture(pointerId);
    hold(pointerId, KEYS[button.dataset.key]);
  };
  button.onpointerup = button.onpointercancel = ({ pointerId }) => held.delete(pointerId);
  button.oncontextmenu = (event) => event.preventDefault();
}

const [canvas, ring] = [document.querySelector("canvas"), document.querySelector("#stick")];
let stick = null;

canvas.onpointerdown = ({ pointerId, clientX, clientY }) => {
  stick ??= { pointerId, x: clientX, y: clientY, hasMoved: false };
  canvas.setPointerCapture(pointerId);
};
canvas.onpointermove = ({ pointerId, clientX, clientY }) => {
  if (pointerId !== stick?.pointerId) return;
  const [dx, dy] = [clientX - stick.x, clientY - stick.y];
  const length = Math.hypot(dx, dy);
  if (length < DEAD_ZONE) return hold(pointerId, 0);
  // Each of the eight directions gets an equal sector.
  const axis = (offset, less, more) => (Math.abs(offset) < length * Math.sin(Math.PI / 8) ? 0 : offset < 0 ? less : more);
  hold(pointerId, axis(dx, LEFT, RIGHT) | axis(dy, UP, DOWN));
  const slack = Math.max(0, 1 - STICK_RADIUS / length);
  stick = { pointerId, x: stick.x + dx * slack, y: stick.y + dy * slack, hasMoved: true };
  Object.assign(ring.style, { left: `${stick.x}px`, top: `${stick.y}px` });
  ring.hidden = false;
};
canvas.onpointerup = canvas.onpointercancel = ({ pointerId, type }) => {
  if (pointerId !== stick?.pointerId) return;
  if (type === "pointerup" && !stick.hasMoved) pressed |= CONFIRM;
  held.delete(pointerId);
  stick = null;
  ring.hidden = true;
};
