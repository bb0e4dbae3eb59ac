// These need the example `commuters`: `cargo build -p commuters`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { scratch, shows, view } from "./browser.js";

test("a map has a legend, and a click shows a region or a road", async (t) => {
  const { page } = await view(t, "commuters", "1 0 6");
  await shows(page, "#legend", /zones: jobs.*roads/);
  const { width, height } = await page.locator("#stage").boundingBox();
  const seen = new Set();
  for (let x = width / 2; seen.size < 2; x += 4) {
    await page.click("#stage", { position: { x, y: height / 2 + 30 } });
    await shows(page, "#agent-name", "One of the");
    seen.add(await page.textContent("#agent-name"));
  }
  assert.deepEqual([...seen].sort(), ["One of the roads", "One of the zones"]);
});

test("the text of an attribute stays text", async (t) => {
  const [file, name] = [`${scratch(t)}/zones.geojson`, "<img/src=x>"];
  const geometry = { type: "Polygon", coordinates: [[[10, 50], [10.01, 50], [10.01, 50.01], [10, 50.01], [10, 50]]] };
  writeFileSync(file, JSON.stringify({ type: "Feature", properties: { name }, geometry }));
  const { page } = await view(t, "commuters", `1 0 --map zones=${file}`);
  await page.click("#stage");
  await shows(page, "#fields", name);
  assert.equal(await page.locator("img").count(), 0);
});
