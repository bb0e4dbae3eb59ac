import assert from "node:assert/strict";
import { test } from "node:test";

import { atStep, columnsOf, playToEnd, repeat, saved, shows, view } from "./browser.js";

test("stepping and playing advance, and watching changes nothing", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "2 600 40 25");
  const start = await page.locator("#stage").screenshot();
  await page.click("#step");
  await page.keyboard.press("n");
  await atStep(page, 2);
  assert.notDeepEqual(await page.locator("#stage").screenshot(), start);
  await playToEnd(page, 25);
  await shows(page, ".values li", new RegExp(`^sheep${(await repeat(page)).metrics.sheep}$`));
  await shows(page, "#phases", "graze");
});

test("Space plays and pauses, whatever has the focus", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 1000");
  for (const selector of ["#reset", "#play", "#speed", "#seed", "#mid-run", "#slider-momentum"]) {
    await page.focus(selector);
    const before = await page.textContent("#step-count");
    await page.keyboard.press("Space");
    await page.waitForFunction((step) => Number(document.getElementById("step-count").textContent) > step + 1, Number(before));
    await page.keyboard.press("Space");
    await shows(page, "#hash", /\w{16}/);
    assert.equal(await page.textContent("#play"), "Play", selector);
  }
  assert.deepEqual([await page.inputValue("#seed"), await page.isChecked("#mid-run")], ["0", false]);
});

test("a crowd shows as a density with a scale, until one zooms in", async (t) => {
  const { page } = await view(t, "flockers", "2 100000 1000");
  await page.locator("#dense").waitFor();
  await shows(page, "#legend li", /agents in a square of side [\d.]+\s+0\d+/);
  await page.click("#zoom-in", { clickCount: 3 });
  await page.locator("#dense").waitFor({ state: "hidden" });
});

test("a failure and a lost connection are shown", async (t) => {
  const { page, model } = await view(t, "unruly", "--set fault=panics");
  await page.selectOption("#speed", "");
  await page.click("#play");
  await shows(page, "#notice", /failed: phase `misbehave` at step 3.*a walker tripped/);
  assert.deepEqual(columnsOf((await saved(page, "#save-csv")).bytes).step, [0, 1, 2]);
  await page.selectOption("#parameter-fault", "none");
  await page.locator("#notice").waitFor({ state: "hidden" });
  model.kill();
  await shows(page, "#notice", "connection to the model is lost");
  for (const selector of ["#play", "#step", "#reset", "#speed", "#seed", "#mid-run", "#parameter-fault"]) assert.ok(await page.isDisabled(selector), selector);
});
