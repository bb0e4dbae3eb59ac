import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { columnsOf, playToEnd, repeat, saved, scratch, shows, view } from "./browser.js";

const chart = (page, title) => page.locator("#charts .chart", { has: page.locator("figcaption strong", { hasText: title }) }).first();
const enlarge = (page, title) => chart(page, title).locator("button").click();

/** The metrics that the page's command writes. */
async function written(t, page, table = "metrics") {
  const folder = `${scratch(t)}/out`;
  await repeat(page, `--out ${folder}`);
  return columnsOf(readFileSync(`${folder}/${table}.csv`));
}

/** The points of each line in the SVG of the large chart. */
async function savedLines(page) {
  const svg = String((await saved(page, "#save-svg")).bytes);
  const paths = await page.evaluate((text) => [...new DOMParser().parseFromString(text, "image/svg+xml").querySelectorAll(".series")].map((path) => path.getAttribute("d")), svg);
  return paths.map((path) => path.split(/[ML]/).slice(1).map((point) => point.split(" ").map(Number)));
}

test("at full speed, a chart has every step of metrics.csv", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 900 70 1500");
  await playToEnd(page, 1500);
  const metrics = await written(t, page);
  assert.deepEqual(columnsOf((await saved(page, "#save-csv")).bytes), metrics);

  await enlarge(page, "animals");
  await shows(page, "#large li", new RegExp(`^wolves.*greatest ${Math.max(...metrics.wolves)}$`));
  const [sheep, wolves] = await savedLines(page);
  const [most, least] = [Math.max, Math.min].map((end) => metrics.sheep.indexOf(end(...metrics.sheep)));
  const pixelsEach = (sheep[most][1] - sheep[least][1]) / (metrics.sheep[most] - metrics.sheep[least]);
  metrics.wolves.forEach((count, step) => assert.ok(Math.abs(sheep[least][1] + pixelsEach * (count - metrics.sheep[least]) - wolves[step][1]) < 0.03, `step ${step}`));
});

test("a jump is drawn at its step, and can be read there", async (t) => {
  const { page } = await view(t, "forestfire", "1 0 100 --set density=0.7");
  await page.selectOption("#speed", "");
  await page.click("#play");
  await shows(page, "#notice", "stopped itself");
  const { crossed } = await written(t, page);
  const jump = crossed.indexOf(1);
  await enlarge(page, "crossed");
  const { x, y, width } = await page.locator("#large .u-over").boundingBox();
  const pointAt = (step) => page.mouse.move(x + (width * step) / (crossed.length - 1), y + 50);
  for (const step of [jump - 1, jump]) {
    await pointAt(step);
    await shows(page, "#large .chart", new RegExp(`step ${step}crossed${crossed[step]}least`));
  }

  await pointAt(jump - 9.5);
  await page.mouse.down();
  await pointAt(jump - 1.5);
  await page.mouse.up();
  await shows(page, "#large li", "greatest 0");
  assert.equal((await savedLines(page))[0].length, 10);
  await page.click("#unzoom-large");
  await shows(page, "#large li", "greatest 1");
});

test("a large run leaves gaps where it skips a slow metric, and says so", async (t) => {
  const { page } = await view(t, "boltzmann", "2 300000 1 25");
  await playToEnd(page, 25);
  const [shown, metrics] = [columnsOf((await saved(page, "#save-csv")).bytes), await written(t, page)];
  assert.deepEqual([shown.step, shown.gini.at(-1)], [metrics.step, metrics.gini.at(-1)]);
  shown.gini.forEach((gini, step) => assert.ok(gini === null || gini === metrics.gini[step]));
  await shows(page, "#history-note", "skips slow metrics");
  await enlarge(page, "gini");
  const [points] = await savedLines(page);
  assert.equal(points.length, shown.gini.filter((gini) => gini !== null).length);
});

test("the user picks a chart's series", async (t) => {
  const { page } = await view(t, "wolfsheepgrass", "1 600 40 5");
  await enlarge(page, "animals");
  await page.uncheck("#series [value=sheep]");
  await page.check("#series [value=grass]");
  await page.keyboard.press("Escape");
  assert.deepEqual(await chart(page, "wolves, grass").locator(".name").allTextContents(), ["wolves", "grass"]);
});

test("a split counter and a histogram are drawn", async (t) => {
  const { page } = await view(t, "outbreak", "1 5000 --steps 40 --start-date 2026-03-01");
  await playToEnd(page, 40);
  await shows(page, "#date", "2026-04-10");
  assert.deepEqual(columnsOf((await saved(page, "#save-csv")).bytes), await written(t, page));
  const { age, setting, count } = await written(t, page, "incidence");
  const most = Math.max(...count.filter((_, row) => age[row] === "Adult" && setting[row] === "Work"));
  await enlarge(page, "incidence");
  await shows(page, "#large li", new RegExp(`^incidence: Adult, Work.*greatest ${most}$`));

  const opinions = (await view(t, "opinions", "1 500")).page;
  const bins = await written(t, opinions, "opinions");
  await chart(opinions, "opinions at step 0").locator(".u-over").hover({ position: { x: 2, y: 20 } });
  await shows(opinions, ".position", `0 to ${bins.high[1]}: ${bins.count[1]}`);
});

test("charts follow the theme and the size, and the theme is remembered", async (t) => {
  const { page } = await view(t, "schelling", "1 50 10");
  const canvas = page.locator("#charts canvas").first();
  const pixels = () => canvas.evaluate((one) => one.toDataURL());
  const differsFrom = (old) => page.waitForFunction((url) => document.querySelector("#charts canvas").toDataURL() !== url, old);
  const light = await pixels();
  await page.click("#theme");
  await differsFrom(light);
  await page.setViewportSize({ width: 400, height: 700 });
  // A scroll bar may take some of the width.
  await page.waitForFunction(() => document.querySelector("#charts canvas").width === document.documentElement.clientWidth - 28);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= document.documentElement.clientWidth));
  await page.reload();
  assert.equal(await page.getAttribute("html", "data-theme"), "dark");
});
