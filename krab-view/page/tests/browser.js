// Starts models and a browser for the tests, and ends them.

import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { launch } from "./launch.js";

const programs = process.env.KRAB_PROGRAMS ?? fileURLToPath(new URL("../../../target/debug", import.meta.url));
const browser = await launch();
after(() => browser.close());

export const program = (name) => `${programs}/${name}`;

/** Opens an address. The test fails on a script error, or a request for anything else. */
export async function open(test, address) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  // Firefox reports the WebSocket as a request.
  const isOwn = (url) => [address, `${address}live`].includes(url) || /^(blob|data):/.test(url);
  page.on("request", (request) => isOwn(request.url()) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/** A port that passes everything on to `port`, so many milliseconds later in each direction. */
async function delayed(test, port, milliseconds) {
  const proxy = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    for (const [from, to] of [[client, server], [server, client]]) {
      from.on("data", (bytes) => setTimeout(() => to.write(bytes), milliseconds));
      from.on("close", () => setTimeout(() => to.destroy(), milliseconds));
      from.on("error", () => to.destroy());
    }
  });
  test.after(() => proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy.address().port;
}

export async function view(test, name, options, delay = 0) {
  const model = spawn(program(name), [...options.split(" "), "--view", "0"], { env: { RUST_BACKTRACE: "0" }, stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => model.kill());
  const [printed] = await once(model.stdout, "data");
  const port = Number(/127.0.0.1:(\d+)/.exec(printed)[1]);
  const page = await open(test, `http://127.0.0.1:${delay ? await delayed(test, port, delay) : port}/`);
  await page.locator(".chart .values li").first().waitFor();
  return { model, page };
}

export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const atStep = (page, step) => shows(page, "#step-count", new RegExp(`^${step}$`));

export function scratch(test) {
  const folder = mkdtempSync(`${tmpdir()}/krab-`);
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const type = (page, selector, text) => page.fill(selector, text).then(() => page.press(selector, "Enter"));

/** Runs the command on the page, and compares its state hash with the page's. */
export async function repeat(page, options = "") {
  await shows(page, "#hash", /\w{16}/);
  const [command, hash] = await page.locator("#command, #hash").allTextContents();
  const report = JSON.parse(execSync(`${command} --json ${options}`));
  assert.equal(report.state_hash, hash);
  return report;
}

export async function playToEnd(page, step) {
  await page.selectOption("#speed", "");
  await page.click("#play");
  await atStep(page, step.toLocaleString("en"));
}

/** Presses a button, and gives the name and the bytes of the file that it offers. Browsers differ in how they would store it. */
export async function saved(page, selector) {
  await page.evaluate(() => {
    const { createObjectURL } = URL;
    let blob;
    URL.createObjectURL = (content) => createObjectURL((blob = content));
    window.offered = new Promise((resolve) => {
      HTMLAnchorElement.prototype.click = async function () {
        resolve([this.download, new Uint8Array(await blob.arrayBuffer()).toBase64()]);
      };
    });
  });
  await page.click(selector);
  const [name, text] = await page.evaluate(() => window.offered);
  return { name, bytes: Buffer.from(text, "base64") };
}

/** The columns of a CSV file by name. Numbers are parsed, and an empty cell is null. */
export function columnsOf(csv) {
  const [names, ...rows] = String(csv).trim().split("\n").map((line) => line.split(","));
  const parsed = (cell) => (cell === "" ? null : Number.isNaN(Number(cell)) ? cell : Number(cell));
  return Object.fromEntries(names.map((name, i) => [name, rows.map((row) => parsed(row[i]))]));
}
