// Plays the page in headless Chromium, and replays its keys natively. `.ci/run` runs it.
// Usage: node test.cjs CHROMIUM NATIVE_GAME FOLDER. The keys and a screenshot are left in the folder.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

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

async function hold(page, key, frames) {
  await page.keyboard.down(key);
  const from = Number((await page.textContent("#status")).match(/frame (\d+)/)[1]);
  await page.waitForFunction((end) => document.body.innerText.match(/frame (\d+)/)[1] >= end, from + frames);
  await page.keyboard.up(key);
}

async function main() {
  const url = await address();
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 820 } });
  page.on("pageerror", assert.ifError);
  await page.goto(url);
  await page.getByText("frame").waitFor();
  for (const [key, frames] of [["ArrowRight", 30], ["KeyW", 30], ["KeyR", 10], ["ArrowLeft", 30]]) {
    await hold(page, key, frames);
  }
  await page.keyboard.press("KeyP");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("a")]);
  await download.saveAs(`${folder}/page.keys`);
  await page.screenshot({ path: `${folder}/page.png` });
  const fingerprint = await page.textContent("code");
  const colours = await page.$eval("canvas", (canvas) =>
    new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, 1280, 720).data.buffer)).size);
  await browser.close();

  assert.ok(colours >= 5, "the canvas shows the game");
  assert.deepEqual([...new Set(readFileSync(`${folder}/page.keys`))].filter(Boolean), [2, 4, 32, 1]);
  const printed = execFileSync(native, ["--headless", "--replay", `${folder}/page.keys`], { encoding: "utf8" });
  assert.equal(printed.match(/fingerprint (\w+)/)[1], fingerprint);
  console.log(`the page and the native game both end on ${fingerprint}`);
  process.exit();
}

main();
