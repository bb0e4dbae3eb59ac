// The panels around the picture: the legend, the selected agent and the speed.

import { contextOf, make, part, readable } from "./dom.js";
import { fillGlyph } from "./paint.js";
/** @import {Agent, Frame, LegendEntry} from "./frame.js" */

/** @param {string} title */
export function showTitle(title) {
  part("title").textContent = title;
  document.title = `${title} · krab`;
}

/** @param {Frame} frame */
export function showStepAndLegend(frame) {
  part("step-count").textContent = frame.step.toLocaleString("en");
  part("legend").replaceChildren(...frame.legend.map(legendEntry));
}

/** @param {LegendEntry} entry */
function legendEntry({ name, colours, glyph, range }) {
  if (range) {
    const ramp = make("span", "ramp");
    ramp.style.background = `linear-gradient(to right, ${colours.join()}), var(--world)`;
    return make("li", "", name, make("span", "hint", readable(range[0])), ramp, make("span", "hint", readable(range[1])));
  }
  const swatch = make("canvas", "");
  const context = contextOf(swatch, 14, 14);
  context.fillStyle = colours[0];
  if (glyph) fillGlyph(context, glyph, 7, 7, 11);
  else context.fillRect(0, 6, 14, 2);
  return make("li", "", swatch, name);
}

/**
 * @param {string} id
 * @param {[string, string][]} pairs
 */
function showPairs(id, pairs) {
  part(id).replaceChildren(...pairs.flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value || "–")]));
}

/** @param {Agent | null | undefined} agent */
export function showAgent(agent) {
  const name = agent?.kind ? `One of the ${agent.kind}` : `Agent ${agent?.id} has died.`;
  part("agent-name").textContent = agent ? name : "Click one to see its fields.";
  part("agent-name").className = agent ? "" : "hint";
  part("agent-actions").hidden = !agent;
  showPairs("fields", agent?.fields ?? []);
}

/** @param {Frame["pace"]} pace */
export function showPace(pace) {
  part("rate").textContent = pace ? `· ${readable(Number(pace.rate.toPrecision(3)))} steps / s` : "";
  if (pace) showPairs("phases", pace.phases.map(([name, seconds]) => [name, `${(1000 * seconds).toFixed(3)} ms`]));
}
