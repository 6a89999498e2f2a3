// Plays the page in headless Chromium, with keys and by touch, and replays the keys natively. `.ci/run` runs it.
// Usage: node test.cjs CHROMIUM NATIVE_GAME FOLDER. The keys and screenshots are left in the folder.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

const [LEFT, RIGHT, UP, CONFIRM, REWIND, TENFOLD] = [1, 2, 4, 16, 32, 64];
const HEADER_BYTES = 7;

const [executablePath, native, folder] = process.argv.slice(2);
const server = spawn(`${__dirname}/serve`, ["0"], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => server.kill());

async function address() {
  for await (const line of createInterface(server.stdout)) {
    const url = line.match(/http:[^)]+/);
    if (url) return url[0];
  }
  throw new Error("the server did not start");
}

const until = (page, pattern) =>
  page.waitForFunction((pattern) => pattern.test(document.querySelector("#status").textContent), pattern);
const figure = async (page, name) => Number((await page.textContent("#status")).match(`(\\d+) ${name}`)[1]);
const shoot = (page, name) => page.screenshot({ path: `${folder}/page-${name}.png` });

async function open(browser, url, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  page.on("pageerror", assert.ifError);
  await page.goto(url);
  await until(page, /^Start/);
  assert.deepEqual(await page.locator("canvas").boundingBox(), { x: 0, y: 0, ...options.viewport });
  return page;
}

// Offers frames without drawing them or waiting for the clock. Returns the bytes of the game's memory.
function hurry(page, frames, held = 0) {
  return page.evaluate(async ([frames, held]) => {
    const { game } = await import("./page.js");
    // The page first takes the keys that were just pressed.
    await new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), 20));
    for (let frame = 0; frame < frames; frame++) game.step(held);
    await new Promise(requestAnimationFrame);
    return game.memory.buffer.byteLength;
  }, [frames, held]);
}

async function assertStill(page, why) {
  const before = await page.textContent("#status");
  await hurry(page, 30);
  assert.equal(await page.textContent("#status"), before, why);
}

async function hold(page, key, pattern) {
  await page.keyboard.down(key);
  await until(page, pattern);
  await page.keyboard.up(key);
}

// Returns each byte that was played, in the order of its first frame.
async function downloadKeys(page, path) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("a")]);
  await download.saveAs(path);
  return [...new Set(readFileSync(path).subarray(HEADER_BYTES))].filter(Boolean);
}

async function playWithKeys(page) {
  await assertStill(page, "the start screen waits");
  await shoot(page, "start");
  await hold(page, "ArrowRight", /^Playing.* \d\d+ frames/);
  await hold(page, "KeyR", /^Rewinding: 0 kills.* 0 frames/);

  await page.keyboard.press("KeyW");
  // Running lasts longer than the rewind reaches, and standing still then loses.
  await hurry(page, 780, RIGHT);
  await hurry(page, 3600);
  await until(page, /^Lost/);
  await shoot(page, "lost");
  await hurry(page, 1200);
  assert.ok((await figure(page, "frames")) > 590, "the lost screen keeps the whole rewind");
  const kills = await figure(page, "kills");
  await page.keyboard.down("KeyR");
  await until(page, /^Rewinding/);
  await shoot(page, "rewind");
  await until(page, /^Rewinding.* 0 frames/);
  assert.ok((await figure(page, "kills")) < kills, "the rewind has undone kills");
  await page.keyboard.up("KeyR");

  await hurry(page, 3600);
  await until(page, /^Lost/);
  await page.keyboard.press("Enter");
  await until(page, /^Playing/);
  await hold(page, "KeyR", /^Rewinding: 0 kills.* 0 frames/);
  await hold(page, "ArrowLeft", /^Playing.* \d\d+ frames/);

  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await until(page, /^Paused/);
  await assertStill(page, "the game waits without the focus");
  const colours = await page.$eval("canvas", (canvas) =>
    new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, 1280, 720).data.buffer)).size);
  assert.ok(colours >= 20, "the canvas shows the game");
  assert.deepEqual(await downloadKeys(page, `${folder}/page.keys`), [RIGHT, REWIND, UP, CONFIRM, LEFT]);
  return page.textContent("code");
}

async function playByTouch(page) {
  const browser = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => browser.send("Input.dispatchTouchEvent", { type, touchPoints });
  await shoot(page, "phone-start");
  await touch("touchStart", { x: 150, y: 600 });
  await touch("touchMove", { x: 190, y: 560 });
  await until(page, /^Playing.* \d\d+ frames/);
  await shoot(page, "phone");
  await touch("touchEnd");
  const { x, y } = await page.getByLabel("Rewind").boundingBox();
  await touch("touchStart", { x: x + 25, y: y + 25 });
  await until(page, /^Rewinding.* 0 frames/);
  await touch("touchEnd");
  await hurry(page, 3600);
  await until(page, /^Lost/);
  await page.tap("canvas");
  await until(page, /^Playing/);
  await hurry(page, 600);

  await page.getByLabel("Tenfold").tap();
  await until(page, /^Start/);
  assert.ok((await figure(page, "entities")) > 15_000);
  await page.tap("canvas");
  await until(page, /^Playing/);
  const bytes = await hurry(page, 660, LEFT);
  assert.ok(bytes < 150e6, `the tenfold horde and its rewind take ${bytes} bytes`);
  await page.getByLabel("Pause").tap();
  await until(page, /^(Paused|Lost)/);
  await shoot(page, "phone-tenfold");
  assert.deepEqual(await downloadKeys(page, `${folder}/phone.keys`), [RIGHT | UP, REWIND, CONFIRM, TENFOLD, LEFT]);
}

async function main() {
  const url = await address();
  const browser = await chromium.launch({ executablePath });
  const desktop = await open(browser, url, { viewport: { width: 1280, height: 720 } });
  const fingerprint = await playWithKeys(desktop);
  await desktop.close();
  await playByTouch(await open(browser, url, { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true }));
  await browser.close();

  const printed = execFileSync(native, ["--headless", "--replay", `${folder}/page.keys`], { encoding: "utf8" });
  assert.equal(printed.match(/fingerprint (\w+)/)[1], fingerprint);
  console.log(`the page and the native game both end on ${fingerprint}`);
  process.exit();
}

main();
