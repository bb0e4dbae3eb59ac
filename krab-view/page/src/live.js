// The page of a running model. It asks for a frame only after drawing the previous one, so frames never pile up.

import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { find, make, notify, onKeys, part } from "./dom.js";
import { decodeFrame } from "./frame.js";
import { RunHistory } from "./history.js";
import { showAgent, showFrame, showPace, showTitle } from "./panels.js";
/** @import {Charts} from "./charts.js" */
/** @import {Control} from "./field.js" */
/** @import {Rect} from "./frame.js" */
/** @import {Update} from "./history.js" */
/** @import {Stage} from "./stage.js" */

/**
 * @typedef {{type: "setting", title: string, run: number, bounds: Rect, start: Control[], controls: Control[], warnings: string[]}} Setting
 * @typedef {{type: "status", playing: boolean, stopped: boolean, rate: number | null, failure: string | null}} Status
 * @typedef {Setting | Status | {type: "history", update: Update} | {type: "done" | "refusal"}} Message
 */

export class LivePage {
  play = find("play", HTMLButtonElement);
  speed = find("speed", HTMLSelectElement);
  follow = find("follow", HTMLInputElement);
  start = new Controls("start", "", (name, value) => this.connection.request({ type: "configure", name, value }));
  parameters = new Controls("parameters", "parameter-", (name, value) => this.connection.request({ type: "set", name, value, mid_run: part("mid-run").matches(":checked") }));
  /** @type {Connection<Message>} */
  connection = new Connection({ onMessage: (message) => this.receive(message), onFrame: (bytes) => this.receiveFrame(bytes), onLost: () => this.disconnect() });
  /** The last status, until it is shown. @type {Status | null} */
  status = null;
  run = -1;

  /**
   * @param {Stage} stage
   * @param {Charts} charts
   */
  constructor(stage, charts) {
    this.stage = stage;
    this.charts = charts;
    stage.onDrawn = () => this.connection.send({ type: "look", viewport: stage.viewport, known: charts.history.known });
    stage.onPick = (pick) => this.command({ type: "pick", ...pick });
    stage.onPanned = () => this.stopFollowing("you moved the view");
    this.play.onclick = () => this.setPlaying(this.play.textContent === "Play");
    part("step").onclick = () => this.command({ type: "step" });
    part("reset").onclick = () => this.command({ type: "reset" });
    part("unpick").onclick = () => this.command({ type: "unpick" });
    this.speed.onchange = () => this.command({ type: "speed", rate: this.speed.value ? Number(this.speed.value) : null });
    this.follow.onchange = () => {
      part("follow-note").textContent = "";
      this.keepFollowing();
    };
    onKeys({ r: () => part("reset").click(), f: () => this.follow.click(), Escape: () => this.escape() });
  }

  /** @param {object} command that has no field to show its refusal beside */
  async command(command) {
    const refusal = await this.connection.request(command);
    if (refusal) notify(`Refused: ${refusal}`);
  }

  /** @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    this.play.textContent = isPlaying ? "Pause" : "Play";
    this.command({ type: isPlaying ? "play" : "pause" });
  }

  escape() {
    if (!document.querySelector(".refusal:not(:empty)")) return part("unpick").click();
    this.start.restore();
    this.parameters.restore();
  }

  /** @param {Message} message */
  receive(message) {
    if (message.type === "setting") this.showSetting(message);
    if (message.type === "status") this.status = message;
    if (message.type === "history") {
      this.charts.history.add(message.update);
      this.charts.redraw();
    }
    // An earlier status would undo what the user has done since.
    if (this.status && !this.connection.waiting.size) this.showStatus(this.status);
  }

  /** @param {Setting} setting */
  showSetting({ title, run, bounds, start, controls, warnings }) {
    if (this.run < 0) this.charts.history = new RunHistory();
    if (run !== this.run) this.charts.zoomTo(null);
    this.run = run;
    showTitle(title);
    this.start.update(start);
    this.parameters.update(controls);
    part("parameters-section").hidden = !controls.length;
    part("warnings").replaceChildren(...warnings.map((warning) => make("p", "", `Warning: ${warning}`)));
    setEnabled(true);
    this.stage.setBounds(bounds);
    this.stage.redraw();
  }

  /** @param {Status} status */
  showStatus({ playing, stopped, rate, failure }) {
    this.status = null;
    this.play.textContent = playing ? "Pause" : "Play";
    this.play.disabled = find("step", HTMLButtonElement).disabled = stopped || failure !== null;
    this.speed.value = String(rate ?? "");
    if (failure) notify(`The model has failed: ${failure}. Reset starts it again.`);
    else notify(stopped ? "The model has stopped itself. Reset starts it again." : "", true);
  }

  /** @param {ArrayBuffer} bytes */
  receiveFrame(bytes) {
    const frame = decodeFrame(bytes);
    if (frame.update) this.charts.history.add(frame.update);
    showFrame(frame, this.stage, this.charts);
    showAgent(frame.agent);
    showPace(frame.pace);
    part("command").textContent = frame.command ?? "";
    part("hash").textContent = frame.hash ?? "";
    this.follow.disabled = !this.stage.selectedPlace;
    if (this.follow.disabled) this.stopFollowing(frame.agent && !frame.agent.kind ? "the agent has died" : "");
    if (!frame.agent) part("follow-note").textContent = "";
    this.keepFollowing();
  }

  keepFollowing() {
    if (this.follow.checked && this.stage.selectedPlace) this.stage.moveTo(this.stage.selectedPlace);
  }

  /** @param {string} reason */
  stopFollowing(reason) {
    if (this.follow.checked && reason) part("follow-note").textContent = `No longer following: ${reason}.`;
    this.follow.checked = false;
  }

  disconnect() {
    notify("The connection to the model is lost, or too many pages are open. Trying again…");
    setEnabled(false);
    this.start.forget();
    this.parameters.forget();
    [this.run, this.status] = [-1, null];
  }
}

/** @param {boolean} isEnabled */
function setEnabled(isEnabled) {
  for (const group of document.querySelectorAll("fieldset")) group.disabled = !isEnabled;
}
