// The panels around the picture: the legend, the selected agent and the speed.

import { make, part, readable } from "./dom.js";
import { showLegend } from "./legend.js";
/** @import {Charts} from "./charts.js" */
/** @import {Agent, Frame} from "./frame.js" */
/** @import {Stage} from "./stage.js" */

/** @param {string} title */
export function showTitle(title) {
  part("title").textContent = title;
  document.title = `${title} · krab`;
}

/**
 * @param {Frame} frame
 * @param {Stage} stage
 * @param {Charts} charts
 */
export function showFrame(frame, stage, charts) {
  part("step-count").textContent = frame.step.toLocaleString("en");
  part("date").textContent = charts.history.dateOf(frame.step);
  stage.show(frame);
  showLegend(frame.legend);
  charts.show(frame);
}

/**
 * @param {string} id
 * @param {[string, string][]} pairs
 */
export function showPairs(id, pairs) {
  part(id).replaceChildren(...pairs.flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value || "–")]));
}

/** @param {Agent | null | undefined} agent */
export function showAgent(agent) {
  const name = agent?.kind ? `One of the ${agent.kind}` : `Agent ${agent?.id} has died.`;
  part("agent-name").textContent = agent ? name : "Click one to see its fields, and again for the next one there.";
  part("agent-name").className = agent ? "" : "hint";
  part("agent-actions").hidden = !agent;
  showPairs("fields", agent?.fields ?? []);
}

/** @param {Frame["pace"]} pace */
export function showPace(pace) {
  part("rate").textContent = pace ? `· ${readable(Number(pace.rate.toPrecision(3)))} steps / s` : "";
  if (pace) showPairs("phases", pace.phases.map(([name, seconds]) => [name, `${(1000 * seconds).toFixed(3)} ms`]));
}
