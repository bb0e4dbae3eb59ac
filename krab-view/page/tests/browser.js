// Starts models and Chromium for the tests, and ends them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { launch } from "./chromium.js";

const programs = process.env.KRAB_PROGRAMS ?? fileURLToPath(new URL("../../../target/debug", import.meta.url));
const browser = await launch();
after(() => browser.close());

export const program = (name) => `${programs}/${name}`;

/** Opens an address. The test fails on a script error, or a request for anything else. */
export async function open(test, address) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url() === address || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  await page.locator("#legend li").first().waitFor();
  return page;
}

export async function view(test, name, options) {
  const model = spawn(program(name), [...options.split(" "), "--view", "0"], { env: { RUST_BACKTRACE: "0" }, stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => model.kill());
  const [printed] = await once(model.stdout, "data");
  return { model, page: await open(test, /http\S+/.exec(printed)[0]) };
}

export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const atStep = (page, step) => shows(page, "#step-count", new RegExp(`^${step}$`));

export function scratch(test) {
  const folder = mkdtempSync(`${tmpdir()}/krab-`);
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}
