// The page of a recorded run.

import { showCharts } from "./charts.js";
import { find, part } from "./dom.js";
import { decodeFrame } from "./frame.js";
import { showStepAndLegend, showTitle } from "./panels.js";
/** @import {History, Rect} from "./frame.js" */
/** @import {Stage} from "./stage.js" */

/** @param {string} line zlib in base 64 */
function unpack(line) {
  const text = atob(line);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/**
 * @param {Stage} stage
 * @param {string[]} lines a header for the whole run, and then one line for each frame
 */
export async function playBack(stage, [first, ...frames]) {
  document.body.classList.add("is-replay");
  /** @type {{title: string, bounds: Rect, history: History}} */
  const { title, bounds, history } = await unpack(first).json();
  const [scrubber, speed] = [find("scrubber", HTMLInputElement), find("speed", HTMLSelectElement)];
  /** A token for the current call of `play`. An earlier call ends when it finds its token replaced. @type {object | null} */
  let playing = null;

  /** @param {number} index */
  async function goTo(index) {
    scrubber.valueAsNumber = index;
    const wanted = scrubber.valueAsNumber;
    const frame = decodeFrame(await unpack(frames[wanted]).arrayBuffer());
    if (wanted !== scrubber.valueAsNumber) return;
    stage.show(frame);
    showStepAndLegend(frame);
    showCharts(history, frame);
  }

  function pause() {
    playing = null;
    part("play").textContent = "Play";
  }

  async function play() {
    const token = (playing = {});
    part("play").textContent = "Pause";
    if (scrubber.value === scrubber.max) await goTo(0);
    while (playing === token && scrubber.value !== scrubber.max) {
      const wait = new Promise((resolve) => setTimeout(resolve, 1000 / Number(speed.value)));
      await Promise.all([goTo(scrubber.valueAsNumber + 1), wait]);
    }
    if (playing === token) pause();
  }

  showTitle(title);
  stage.setBounds(bounds);
  scrubber.max = String(frames.length - 1);
  speed.value = "15";
  scrubber.oninput = () => goTo(scrubber.valueAsNumber);
  part("play").onclick = () => (playing ? pause() : play());
  part("step").onclick = () => {
    pause();
    goTo(scrubber.valueAsNumber + 1);
  };
  await goTo(0);
}
