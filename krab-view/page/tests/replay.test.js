import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { atStep, columnsOf, open, program, saved, scratch, shows } from "./browser.js";

function record(t) {
  const folder = scratch(t);
  const options = `1 600 40 11 --every 2 --set wolf_gain=17 --set-at 4:momentum=0.5 --json --replay ${folder}/run.html`;
  return { folder, file: `${folder}/run.html`, report: JSON.parse(execFileSync(program("wolfsheepgrass"), options.split(" "))) };
}

test("a replay plays from a file alone, and names its run", async (t) => {
  const { folder, file, report } = record(t);
  const page = await open(t, `file://${file}`);
  await shows(page, "#recorded-parameters", /wolf_gain17.*momentum after step 40.5/);
  const start = await page.locator("#stage").screenshot();
  await page.click("#step");
  await atStep(page, 2);
  await page.click("#play");
  await atStep(page, 11);
  assert.notDeepEqual(await page.locator("#stage").screenshot(), start);
  await shows(page, ".values li", new RegExp(`^sheep${report.metrics.sheep}$`));
  assert.ok(await page.isHidden("#notice"));

  const again = JSON.parse(execSync(`${await page.textContent("#command")} --json --out ${folder}/out`));
  assert.equal(again.state_hash, report.state_hash);
  assert.deepEqual(columnsOf((await saved(page, "#save-csv")).bytes), columnsOf(readFileSync(`${folder}/out/metrics.csv`)));
});

test("the saved view is light in any theme, and has its legend below", async (t) => {
  const page = await open(t, `file://${record(t).file}`);
  await shows(page, "#legend", "wolves");
  const { name, bytes } = await saved(page, "#save-png");
  await page.click("#theme");
  assert.deepEqual((await saved(page, "#save-png")).bytes, bytes);
  const [width, height] = [bytes.readUint32BE(16), bytes.readUint32BE(20)];
  assert.ok(name === "wolfsheepgrass-seed-0-step-0.png" && width > 1000 && height > width + 40, `${name} ${width} ${height}`);
});

test("a file that is cut short says so", async (t) => {
  const { file } = record(t);
  const whole = readFileSync(file, "utf8");
  const recording = whole.indexOf('text/plain">');
  for (const [length, words] of [[whole.length - 500, "it has 6 of its 7 frames"], [recording + 100, "none of its frames"], [recording - 9000, "the file is cut short"]]) {
    writeFileSync(file, whole.slice(0, length));
    await shows(await open(t, `file://${file}`), "#notice", words);
  }
});

test("the replay of an interrupted run says so", async (t) => {
  const file = `${scratch(t)}/run.html`;
  // It warns of the change once it is about to start.
  const model = spawn(program("schelling"), `1 50 10 1e9 --set-at 2e9:radius=2 --replay ${file}`.split(" "));
  await once(model.stderr, "data");
  setTimeout(() => model.kill("SIGINT"), 300);
  await once(model, "exit");
  await shows(await open(t, `file://${file}`), "#notice", /cut short at step \d+ of 1000000000/);
});
