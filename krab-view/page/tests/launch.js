import { execFileSync } from "node:child_process";

import { chromium, firefox } from "playwright-core";

/** Starts Chromium, or the Firefox whose path is in the variable `FIREFOX`. */
export function launch() {
  if (process.env.FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX });
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath() });
}
