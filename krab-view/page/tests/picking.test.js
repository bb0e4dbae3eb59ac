import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { atStep, scratch, shows, view } from "./browser.js";

/** Birds that fly straight, from rows of id, x, y, vx and vy. */
async function birds(t, rows, delay) {
  const table = `${scratch(t)}/birds.csv`;
  writeFileSync(table, `id,x,y,vx,vy\n${rows}`);
  return (await view(t, "flockers", `--init ${table} --set randomness=0`, delay)).page;
}

test("a click inspects an agent, and the view follows it until it is dragged", async (t) => {
  const page = await birds(t, "41,50,50,0.7,0\n42,10,90,0,0.7\n");
  await page.click("#stage");
  await shows(page, "#fields", "id41x50.0y50.0vx0.7vy0.0");
  await page.keyboard.press("f");
  for (let press = 0; press < 6; press++) await page.keyboard.press("+");
  for (let press = 0; press < 20; press++) await page.keyboard.press("n");
  await atStep(page, 20);
  await page.click("#stage");
  await shows(page, "#fields", /^id41x6[34]\./);
  await page.mouse.down();
  await page.mouse.move(500, 300, { steps: 3 });
  await page.mouse.up();
  await shows(page, "#follow-note", "you moved the view");
  assert.equal(await page.isChecked("#follow"), false);
  await page.keyboard.press("Escape");
  await shows(page, "#agent-name", "Click one");
});

test("the agent on top is picked first, and then those below it", async (t) => {
  const page = await birds(t, "1,50,50,1,0\n2,50.5,50,1,0\n3,51,50,1,0\n");
  for (const id of [3, 2, 1, 3]) {
    await page.click("#stage");
    await shows(page, "#fields", new RegExp(`^id${id}x`));
  }
});

test("a click picks in the frame on screen, though the model is further on", async (t) => {
  const page = await birds(t, "7,50,50,0.7,0\n", 600);
  await page.hover("#stage");
  await page.selectOption("#speed", "120");
  await page.keyboard.press("Space");
  await page.waitForTimeout(300);
  await page.mouse.down();
  await page.mouse.up();
  await shows(page, "#fields", /^id7x/);
});

test("following ends when the agent dies", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 1 1 500 --set sheep_share=0 --set wolf_reproduce=0");
  await page.click("#stage");
  await page.check("#follow");
  await page.selectOption("#speed", "");
  await page.click("#play");
  await shows(page, "#follow-note", "the agent has died");
  assert.equal(await page.isChecked("#follow"), false);
});
