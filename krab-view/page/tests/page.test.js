import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { atStep, open, program, scratch, shows, view } from "./browser.js";

const picture = (page) => page.locator("#stage").screenshot();

/** Runs the command on the page, and compares its state hash with the page's. */
async function repeat(page) {
  await shows(page, "#hash", /\w{16}/);
  const report = JSON.parse(execSync(`${await page.textContent("#command")} --json`));
  assert.equal(report.state_hash, await page.textContent("#hash"));
  return report;
}

test("stepping and playing advance, and watching changes nothing", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "2 600 40 25");
  const start = await picture(page);
  await page.click("#step");
  await page.keyboard.press("n");
  await atStep(page, 2);
  assert.notDeepEqual(await picture(page), start);
  await page.selectOption("#speed", "");
  await page.click("#play");
  await atStep(page, 25);
  const report = await repeat(page);
  assert.equal(await page.textContent(".chart figcaption"), `sheep${report.metrics.sheep}`);
  await shows(page, "#phases", "graze");
});

test("a parameter and a seed take effect, and bad ones are refused", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 25");
  const type = (selector, text) => page.fill(selector, text).then(() => page.press(selector, "Enter"));
  await type("#parameter-sheep_share", "0.25");
  await shows(page, ".chart figcaption", "sheep150");
  await type("#seed", "7");
  await shows(page, "#command", "--seed 7 --set sheep_share=0.25");
  await repeat(page);

  await type("#parameter-sheep_share", "<img src=x>");
  await shows(page, "#notice", "`sheep_share` cannot be `<img src=x>`; give a number from 0 to 1");
  await type("#seed", "-1");
  await shows(page, "#notice", "the seed cannot be `-1`");
  assert.equal(await page.locator("img").count(), 0);
  assert.equal((await repeat(page)).params.sheep_share, 0.25);
});

test("a click inspects an agent, and the view follows it", async (t) => {
  const table = `${scratch(t)}/birds.csv`;
  writeFileSync(table, "id,x,y,vx,vy\n41,50,50,0.7,0\n42,10,90,0,0.7\n");
  const { page } = await view(t, "flockers", `--init ${table} --set randomness=0`);
  await page.click("#stage");
  await shows(page, "#fields", "id41x50.0y50.0vx0.7vy0.0");
  await page.keyboard.press("f");
  for (let press = 0; press < 6; press++) await page.keyboard.press("+");
  for (let press = 0; press < 20; press++) await page.keyboard.press("n");
  await atStep(page, 20);
  await page.keyboard.press("Escape");
  await shows(page, "#agent-name", "Click one");
  await page.click("#stage");
  await shows(page, "#fields", /^id41x6[34]\./);
});

test("a crowd shows as a density until one zooms in", async (t) => {
  const { page } = await view(t, "flockers", "2 100000 1000");
  await page.locator("#dense").waitFor();
  await page.click("#zoom-in", { clickCount: 3 });
  await page.locator("#dense").waitFor({ state: "hidden" });
});

test("a failure and a lost connection are shown", async (t) => {
  const { page, model } = await view(t, "unruly", "--set fault=panics");
  await page.click("#play");
  await shows(page, "#notice", /failed: phase `misbehave` at step 3.*a walker tripped/);
  await page.selectOption("#parameter-fault", "none");
  await page.locator("#notice").waitFor({ state: "hidden" });
  model.kill();
  await shows(page, "#notice", "connection to the model is lost");
});

test("a replay plays, from a file alone", async (t) => {
  const file = `${scratch(t)}/run.html`;
  const report = JSON.parse(execFileSync(program("wolfsheepgrass"), `1 600 40 11 --every 2 --json --replay ${file}`.split(" ")));
  const page = await open(t, `file://${file}`);
  const start = await picture(page);
  await page.click("#step");
  await atStep(page, 2);
  await page.click("#play");
  await atStep(page, 11);
  assert.notDeepEqual(await picture(page), start);
  assert.equal(await page.textContent(".chart figcaption"), `sheep${report.metrics.sheep}`);
});
