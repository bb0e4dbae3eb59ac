import { onKeys, part } from "./dom.js";
import { goLive } from "./live.js";
import { playBack } from "./replay.js";
import { Stage } from "./stage.js";

const theStage = new Stage();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

prefersDark.onchange = () => theStage.redraw();
part("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  theStage.redraw();
};
onKeys({ " ": () => part("play").click(), n: () => part("step").click(), t: () => part("theme").click() });

const recording = part("recording").textContent;
if (recording) playBack(theStage, recording.split("\n"));
else goLive(theStage);
