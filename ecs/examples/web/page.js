// Runs the game of `main.rs` at 60 frames a second, and shows its picture.

import { isTouched, releaseAll, takeKeys } from "./controls.js";

const FRAME_MS = 1000 / 60;
// The picture has this many pixels on its shorter side, and the browser scales it to the screen.
const SHORT_SIDE = 720;
const LONGEST_SIDE = 1920;

const [canvas, status, paused, hash, link] =
  ["canvas", "#status", "#paused", "code", "a"].map((selector) => document.querySelector(selector));

function stop(reason) {
  status.className = "";
  status.textContent = `Stopped: ${reason}`;
}
addEventListener("error", (event) => stop(event.message));
addEventListener("unhandledrejection", (event) => stop(event.reason));

export const game = (await WebAssembly.instantiateStreaming(fetch("survivors_web.wasm"))).instance.exports;

// Any call may move the memory, so each view of it is made after its call.
function replyAt(address) {
  return new Uint8Array(game.memory.buffer, address + 4, new DataView(game.memory.buffer).getUint32(address, true));
}

function fitScreen() {
  const sides = [innerWidth, innerHeight].map((side) => Math.max(side, 1));
  const scale = SHORT_SIDE / Math.min(...sides);
  [canvas.width, canvas.height] = sides.map((side) => Math.min(Math.round(side * scale), LONGEST_SIDE));
}

function offerKeys() {
  hash.textContent = BigInt.asUintN(64, game.fingerprint()).toString(16).padStart(16, "0");
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([replyAt(game.recording())]));
}

function show() {
  const picture = game.draw(canvas.width, canvas.height, isTouched);
  const pixels = new Uint8ClampedArray(game.memory.buffer, picture, canvas.width * canvas.height * 4);
  canvas.getContext("2d").putImageData(new ImageData(pixels, canvas.width), 0, 0);
  status.textContent = new TextDecoder().decode(replyAt(game.status()));
  const isStill = /^(Paused|Lost|Won)/.test(status.textContent);
  if (isStill && paused.hidden) offerKeys();
  paused.hidden = !isStill;
}

let due = 0;
function animate(now) {
  // A slow machine plays slowly, and does not try to catch up.
  for (due = Math.max(due, now - FRAME_MS); due <= now; due += FRAME_MS) {
    const start = performance.now();
    if (game.step(takeKeys())) game.note_step_time((performance.now() - start) * 1000);
  }
  show();
  requestAnimationFrame(animate);
}

function lookAway() {
  releaseAll();
  game.pause();
}
addEventListener("blur", lookAway);
document.addEventListener("visibilitychange", lookAway);
addEventListener("resize", fitScreen);
fitScreen();
status.className = "is-running";
requestAnimationFrame(animate);
