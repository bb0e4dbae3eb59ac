import { Charts } from "./charts.js";
import { notify, onKeys, part, reserveSpaceKey } from "./dom.js";
import { LivePage } from "./live.js";
import { playBack } from "./replay.js";
import { setUpSaving } from "./save.js";
import { Stage } from "./stage.js";
import { setUpTheme } from "./theme.js";

const [theStage, theCharts] = [new Stage(), new Charts()];

setUpTheme(() => {
  theStage.redraw();
  theCharts.redraw();
});
setUpSaving(theStage, theCharts);
part("copy").onclick = () => navigator.clipboard.writeText(part("command").textContent ?? "");
reserveSpaceKey();
onKeys({ " ": () => part("play").click(), n: () => part("step").click() });

const recording = document.getElementById("recording")?.textContent;
if (location.protocol === "http:" && recording === "") {
  notify();
  new LivePage(theStage, theCharts);
} else {
  playBack(theStage, theCharts, recording ?? "");
}
