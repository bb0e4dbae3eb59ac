// The light or dark theme, which the browser remembers.

import { onKeys, part } from "./dom.js";

const THEME_KEY = "krab-theme";

/** @param {() => void} onChange */
export function setUpTheme(onChange) {
  const [{ dataset }, prefersDark] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const remembered = storage()?.getItem(THEME_KEY);
  if (remembered) dataset.theme = remembered;
  prefersDark.onchange = onChange;
  part("theme").onclick = () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
    dataset.theme = isDark ? "light" : "dark";
    storage()?.setItem(THEME_KEY, dataset.theme);
    onChange();
  };
  onKeys({ t: () => part("theme").click() });
}

/** A browser may deny it, as to a replay inside another site's page. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
