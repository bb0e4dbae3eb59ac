// Times a million agents at full speed, with and without the page. The two take turns. Prints CSV.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

import { launch } from "./launch.js";

const ROUNDS = 7;
const CASES = { flockers: "2 1000000 3162 100", wolfsheepgrass: "2 1000000 3162 50" };

const programs = process.env.KRAB_PROGRAMS ?? fileURLToPath(new URL("../../../target/release", import.meta.url));
const browser = await launch();

/** Runs in the page: plays to the end, and watches the clock meanwhile. */
function play() {
  const [start, counter] = [performance.now(), document.getElementById("step-count")];
  let [frames, stall, last] = [0, 0, start];
  setInterval(() => ([stall, last] = [Math.max(stall, performance.now() - last), performance.now()]), 50);
  new MutationObserver(() => frames++).observe(counter, { childList: true });
  const button = document.getElementById("play");
  button.click();
  return new Promise((resolve) => {
    const end = () => button.textContent === "Play" && resolve([(performance.now() - start) / 1000, frames, stall]);
    new MutationObserver(end).observe(button, { childList: true });
  });
}

async function watched(name, options) {
  const model = spawn(`${programs}/${name}`, [...options, "--view", "0"]);
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  try {
    await page.goto(/http\S+/.exec((await once(model.stdout, "data"))[0])[0]);
    await page.locator("#dense").waitFor();
    await page.selectOption("#speed", "");
    await page.waitForTimeout(500);
    return await page.evaluate(play);
  } finally {
    model.kill();
    await page.close();
  }
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[ROUNDS >> 1];

console.log("model,alone_seconds,watched_seconds,frames,longest_stall_ms,ratio");
for (const [name, sizes] of Object.entries(CASES)) {
  const [options, rounds] = [sizes.split(" "), []];
  while (rounds.length < ROUNDS) {
    const alone = JSON.parse(execFileSync(`${programs}/${name}`, [...options, "--json"])).step_seconds;
    const [seconds, ...rest] = await watched(name, options);
    rounds.push([alone, seconds, ...rest, seconds / alone]);
  }
  console.log([name, ...rounds[0].map((_, i) => median(rounds.map((round) => round[i])).toFixed(2))].join());
}
await browser.close();
