import assert from "node:assert/strict";
import { test } from "node:test";

import { atStep, playToEnd, repeat, shows, type, view } from "./browser.js";

test("leaving a box applies it", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 9");
  await page.selectOption("#speed", "");
  await page.fill("#population", "200");
  await page.fill("#width", "30");
  await page.fill("#height", "20");
  await page.fill("#seed", "42");
  await page.click("#play");
  await atStep(page, 9);
  await shows(page, "#command", "--agents 200 --dim 30 --dim-y 20 --steps 9 --seed 42");
  await repeat(page);
});

test("the height can be typed while it is following the width", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 9", 100);
  await page.fill("#width", "30");
  await page.keyboard.press("Tab");
  await shows(page, "#command", "--dim 30 ");
  await page.keyboard.type("20\n");
  await shows(page, "#command", "--dim 30 --dim-y 20 ");

  const other = (await view(t, "wolfsheepgrass", "1 600 40 9", 300)).page;
  await other.fill("#width", "30");
  await type(other, "#height", "40");
  await shows(other, "#command", "--dim 30 --dim-y 40 ");
});

test("over a slow link, no typing, key press or drag is lost", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 25", 100);
  await page.fill("#parameter-sheep_share", "0.25");
  await page.click("#parameter-wolf_gain");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("35", { delay: 300 });
  assert.equal(await page.inputValue("#parameter-wolf_gain"), "35");

  const regrowth = Number(await page.inputValue("#parameter-regrowth"));
  await page.focus("#slider-regrowth");
  for (let press = 0; press < 7; press++) await page.keyboard.press("ArrowRight", { delay: 60 });

  const { x, y, width, height } = await page.locator("#slider-momentum").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await shows(page, "#command", `regrowth=${regrowth + 7}`);
  await page.mouse.move(x - 5, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await shows(page, "#command", "momentum=0.0");
  const { params } = await repeat(page);
  assert.deepEqual([params.sheep_share, params.wolf_gain, params.regrowth, params.momentum], [0.25, 35, regrowth + 7, 0]);
});

test("a refusal stays beside its field until the value is mended", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 5");
  await page.setViewportSize({ width: 400, height: 700 });
  const [box, refusal] = ["#parameter-sheep_share", "#parameter-sheep_share-refusal"];
  const old = await page.inputValue(box);
  await type(page, "#seed", "-1");
  await type(page, box, "<img src=x>");
  await shows(page, refusal, "`sheep_share` cannot be `<img src=x>`; give a number from 0 to 1");
  const [field, reason] = [await page.locator(box).boundingBox(), await page.locator(refusal).boundingBox()];
  assert.ok(reason.y - field.y < 60 && reason.x + reason.width <= 400);
  await playToEnd(page, 5);
  await shows(page, "#seed-refusal", "the seed cannot be `-1`");
  assert.deepEqual([await page.inputValue(box), await page.locator("img").count()], ["<img src=x>", 0]);

  // The same number in other digits is no change either.
  await type(page, box, `${old}0`);
  await page.press("#seed", "Escape");
  await page.click("#step");
  await atStep(page, 6);
  assert.deepEqual([await page.inputValue(box), await page.inputValue("#seed"), await page.locator(".refusal:not(:empty)").count()], [old, "0", 0]);
});

test("a slider's range does not shrink", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 5");
  for (const value of ["900", "3"]) {
    await type(page, "#parameter-regrowth", value);
    await shows(page, "#command", `regrowth=${value}`);
  }
  assert.ok(Number(await page.getAttribute("#slider-regrowth", "max")) >= 900);
});

test("a change in mid-run is in the command, and Reset starts from it", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "2 600 40 10 --set-at 5:momentum=0.5");
  await playToEnd(page, 10);
  assert.equal(await page.inputValue("#parameter-momentum"), "0.5");
  const unchanged = (await repeat(page)).state_hash;
  await page.check("#mid-run");
  await type(page, "#parameter-wolf_gain", "3");
  await shows(page, "#command", "--set-at 5:momentum=0.5 --set-at 10:wolf_gain=3");
  assert.equal(await page.textContent("#hash"), unchanged);
  for (let press = 0; press < 4; press++) await page.click("#step");
  await atStep(page, 14);
  assert.equal((await repeat(page)).params.wolf_gain, 3);

  await page.click("#reset");
  await shows(page, "#command", /--steps 0 (?!.*--set-at).*wolf_gain=3/);
});

test("a change in mid-run may declare more", async (t) => {
  const { page } = await view(t, "outbreak", "1 2000 --steps 20");
  await playToEnd(page, 20);
  const charts = await page.locator("#charts .chart").count();
  await page.check("#mid-run");
  await type(page, "#parameter-testing", "0.5");
  await page.click("#step");
  await atStep(page, 21);
  await page.locator("#charts .chart").nth(charts).waitFor();
  await repeat(page);
});
