// The page of a recorded run.

import { find, notify, part } from "./dom.js";
import { decodeFrame } from "./frame.js";
import { showFrame, showPairs, showTitle } from "./panels.js";
/** @import {Charts} from "./charts.js" */
/** @import {Rect} from "./frame.js" */
/** @import {Update} from "./history.js" */
/** @import {Stage} from "./stage.js" */

/**
 * @typedef {object} ReplayHeader `src/files/replay.rs` writes it
 * @property {string} title
 * @property {Rect} bounds
 * @property {number} frames how many were written
 * @property {[string, string][]} params
 * @property {string} command
 * @property {number | null} planned_steps null if the model stopped itself
 * @property {Update} history
 */

/**
 * Says what the replay lacks, if anything.
 * @param {ReplayHeader} header
 * @param {number} frames that the file has
 */
function shortfall({ frames: written, planned_steps: planned, history: { steps } }, frames) {
  if (frames < written) return `This file is cut short: it has ${frames} of its ${written} frames. Copy it again.`;
  const last = steps[steps.length - 1];
  return planned !== null && last < planned ? `This run was cut short at step ${last} of ${planned}.` : "";
}

/** @param {string} line zlib in base 64 */
function unpack(line) {
  const text = atob(line);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/**
 * @param {Stage} stage
 * @param {Charts} charts
 * @param {string} recording a line for the whole run, and then one for each frame
 */
export async function playBack(stage, charts, recording) {
  document.body.classList.add("is-replay");
  // A line without its end has been cut off.
  const [first, ...frames] = recording.split("\n").slice(0, -1);
  if (!frames.length) return notify("This file is cut short: it has none of its frames. Copy it again.");
  /** @type {ReplayHeader} */
  const header = await unpack(first).json();
  const [scrubber, speed] = [find("scrubber", HTMLInputElement), find("speed", HTMLSelectElement)];
  /** A token for the current call of `play`. An earlier call ends when it finds its token replaced. @type {object | null} */
  let playing = null;

  /** @param {number} index */
  async function goTo(index) {
    scrubber.valueAsNumber = index;
    const wanted = scrubber.valueAsNumber;
    const frame = decodeFrame(await unpack(frames[wanted]).arrayBuffer());
    if (wanted !== scrubber.valueAsNumber) return;
    showFrame(frame, stage, charts);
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

  notify(shortfall(header, frames.length));
  showTitle(header.title);
  showPairs("recorded-parameters", header.params);
  part("command").textContent = header.command;
  find("playback", HTMLFieldSetElement).disabled = false;
  charts.history.add(header.history);
  stage.setBounds(header.bounds);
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
