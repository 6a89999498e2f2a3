// Finds the planted bug of the `couriers` example through the page, in headless Chromium. `.ci/run` runs it.
// Usage: node page.cjs CHROMIUM COURIERS FOLDER. Two saves and a screenshot are left in the folder.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

const [executablePath, couriers, folder] = process.argv.slice(2);
const game = spawn(couriers, { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => game.kill());

async function main() {
  const [url] = await once(createInterface(game.stdout), "line");
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  page.on("pageerror", assert.ifError);
  page.on("request", (request) => assert.ok(request.url().startsWith(url), `the page loads ${request.url()}`));
  const shows = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  const frame = async () => Number((await page.textContent("#frame")).replace(/\D/g, ""));
  // The page's policy forbids the `eval` that `waitForFunction` needs.
  const until = async (test) => {
    for (const deadline = Date.now() + 60_000; !(await test()); await page.waitForTimeout(50)) {
      assert.ok(Date.now() < deadline, `waiting for ${test}`);
    }
  };
  const reaches = (least) => until(async () => (await frame()) >= least);
  const field = (name) => page.getByLabel(name, { exact: true });
  const holds = (name, text) => until(async () => (await field(name).inputValue()) === text);
  const edit = async (name, text) => {
    await field(name).selectText();
    await page.keyboard.type(`${text}\n`);
  };
  const download = async (path) => {
    const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    return (await file.saveAs(path), path);
  };

  // Pause after the bug has struck, and find Ada by keyboard.
  await page.goto(url);
  await reaches(215);
  await page.keyboard.press("Space");
  await shows("#when", "paused");
  await page.keyboard.press("/");
  await page.keyboard.type("ada");
  await page.keyboard.press("Enter");
  await holds("Courier.speed", "0.0");

  // A name stays text, and a pair is a link.
  await page.getByRole("link", { name: "Fish & <b>Chips</b>" }).click();
  await shows("#entity h2", "Fish & <b>Chips</b>");
  assert.equal(await page.locator("b").count(), 0);
  await page.locator(".incoming").getByRole("link", { name: "Ada" }).click();
  await shows("#entity h2", "Ada");

  // Name the writer, though nothing was watched when it wrote.
  await page.fill("#writes-search", "courier");
  await page.getByRole("button", { name: "Replay to find out" }).click();
  await page.locator("#trace-offer div").waitFor({ state: "detached" });
  const culprit = page.locator(".write").first();
  assert.match(await culprit.textContent(), /unload changed Courierspeed 20\.0 → 0\.0$/);

  // Go to that frame and to the one before it, and compare the two.
  const struck = Number(await culprit.locator("button").textContent());
  await culprit.locator("button").click();
  await shows("#frame", `Frame ${struck}`);
  await page.keyboard.press("4");
  const after = await download(`${folder}/after.sav`);
  await page.getByLabel("Timeline").press("ArrowLeft");
  await holds("Courier.speed", "20.0");
  assert.equal(await frame(), struck - 1);
  await page.fill("#from", `${struck - 1}`);
  await page.fill("#to", `${struck}`);
  await page.getByRole("button", { name: "Compare frames" }).click();
  await shows("#differences tr", /Adacourier\.speed20\.00\.0unload$/);
  await page.setInputFiles("#first-save", await download(`${folder}/before.sav`));
  await page.setInputFiles("#second-save", after);
  await page.getByRole("button", { name: "Compare saves" }).click();
  await shows("#differences h2", "before.sav");
  await shows("#differences tr", /Adacourier\.parcels200201/);

  // An edit that does not fit changes nothing. One that fits averts the bug.
  await edit("Courier.parcels", "300");
  await shows(".problem", "courier.parcels: expected a whole number that fits u8, found 300");
  await page.keyboard.press("Escape");
  await holds("Courier.parcels", "200");
  await edit("Courier.parcels", "0");
  await shows("#when", "paused");
  await shows(".write", "(inspector) changed Courierparcels 200 → 0");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Space");
  await reaches(struck + 10);
  await holds("Courier.parcels", "1");
  assert.equal(await field("Courier.speed").inputValue(), "20.0");

  // The stops name the system and the entity.
  await page.getByLabel("Stop when Walked changes").click();
  await shows("#hit", /walk changed Walked of 3v1 Ada/);
  await page.getByLabel("Remove the stop on 3v1 Walked").click();
  await page.getByLabel("Stop on NaN").click();
  await edit("Position[0]", "inf");
  await page.locator(".not-finite").waitFor();
  await page.click("#play");
  await shows("#hit", /walk put a NaN in Position of 3v1 Ada/);

  // The other views.
  await page.keyboard.press("2");
  await holds("Rules.most_parcels", "200");
  await page.keyboard.press("3");
  await shows("#systems tr", /^unload.*200/);
  await page.keyboard.press("1");
  await page.fill("#search", "mill");
  await shows("#legend", /\D1 in view/);
  await page.click("#map");
  await shows("#entity h2", "Mill");
  await page.screenshot({ path: `${folder}/inspector.png` });

  game.kill();
  await shows("#connection", "The game has ended");
  await browser.close();
  console.log(`the inspector found that \`unload\` stopped Ada in frame ${struck}`);
  process.exit();
}

main();
