// The page of a running model. It asks for a frame only after drawing the previous one, so frames never pile up.

import { showCharts } from "./charts.js";
import { find, notify, onKeys, part } from "./dom.js";
import { decodeFrame } from "./frame.js";
import { showAgent, showPace, showStepAndLegend, showTitle } from "./panels.js";
import { showParameters } from "./parameters.js";
/** @import {Frame, Rect} from "./frame.js" */
/** @import {Control} from "./parameters.js" */
/** @import {Stage} from "./stage.js" */

/**
 * @typedef {{type: "setting", title: string, seed: string, steps: number, bounds: Rect, controls: Control[]}} Setting
 * @typedef {{type: "status", playing: boolean, stopped: boolean, rate: number | null, failure: string | null}} Status
 * @typedef {Setting | Status | {type: "refusal", message: string}} Message
 */

const RETRY_MILLISECONDS = 1500;

/** @param {Stage} stage */
export function goLive(stage) {
  const [play, step] = [find("play", HTMLButtonElement), find("step", HTMLButtonElement)];
  const [speed, seed, follow] = [find("speed", HTMLSelectElement), find("seed", HTMLInputElement), find("follow", HTMLInputElement)];
  /** @type {WebSocket} */
  let socket;
  let isPlaying = false;
  /** @type {HTMLElement | null} */
  let lastEdited = null;

  /** @param {object} command */
  function send(command) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
  }

  /** @type {(name: string, value: string) => void} */
  function set(name, value) {
    lastEdited = part(`parameter-${name}`);
    send({ type: "set", name, value });
  }

  function reset() {
    lastEdited = seed;
    send({ type: "reset", seed: seed.value });
  }

  /** @param {Message} message */
  function handleMessage(message) {
    if (message.type === "setting") {
      showTitle(message.title);
      showParameters(message.controls, set);
      [seed.value, seed.ariaInvalid] = [message.seed, "false"];
      stage.setBounds(message.bounds);
      stage.redraw();
    } else if (message.type === "status") {
      isPlaying = message.playing;
      play.textContent = isPlaying ? "Pause" : "Play";
      play.disabled = step.disabled = message.stopped || message.failure !== null;
      speed.value = String(message.rate ?? "");
      if (message.failure) notify(`The model has failed: ${message.failure}. Reset starts it again.`);
      else notify(message.stopped ? "The model has stopped itself. Reset starts it again." : "", true);
    } else {
      notify(`Refused: ${message.message}`);
      if (lastEdited) lastEdited.ariaInvalid = "true";
    }
  }

  /** @param {Frame} frame */
  function showFrame(frame) {
    stage.show(frame);
    if (follow.checked && stage.selectedPlace) stage.moveTo(stage.selectedPlace);
    showStepAndLegend(frame);
    showAgent(frame.agent);
    showPace(frame.pace);
    if (frame.history) showCharts(frame.history, frame);
    part("command").textContent = frame.command ?? "";
    part("hash").textContent = frame.hash ?? "";
  }

  function connect() {
    socket = new WebSocket(`ws://${location.host}/live`);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => (typeof data === "string" ? handleMessage(JSON.parse(data)) : showFrame(decodeFrame(data)));
    socket.onclose = () => {
      notify("The connection to the model is lost, or too many pages are open. Trying again…");
      play.disabled = step.disabled = true;
      setTimeout(connect, RETRY_MILLISECONDS);
    };
  }

  connect();
  stage.onDrawn = () => send({ type: "look", viewport: stage.viewport });
  stage.onPick = (place, reach) => send({ type: "pick", place, reach });
  play.onclick = () => send({ type: isPlaying ? "pause" : "play" });
  step.onclick = () => send({ type: "step" });
  speed.onchange = () => send({ type: "speed", rate: speed.value ? Number(speed.value) : null });
  follow.onchange = () => follow.checked && stage.selectedPlace && stage.moveTo(stage.selectedPlace);
  part("restart").onsubmit = (event) => {
    event.preventDefault();
    reset();
  };
  part("unpick").onclick = () => send({ type: "unpick" });
  part("copy").onclick = () => navigator.clipboard.writeText(part("command").textContent ?? "");
  onKeys({ r: reset, f: () => follow.click(), Escape: () => part("unpick").click() });
}
