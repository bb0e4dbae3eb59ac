// Helpers for the DOM. All text reaches the page through them, and so is never read as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

/** @param {string} id */
export function part(id) {
  return find(id, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Sizes a canvas to the screen's resolution, clears it, and returns its drawing context.
 * @param {HTMLCanvasElement} canvas
 */
export function contextOf(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @param {number | null} number */
export function readable(number) {
  if (number === null) return "–";
  const size = Math.abs(number);
  if (size >= 1e12 || (size > 0 && size < 1e-3)) return number.toExponential(2);
  return number.toLocaleString("en", size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

/** @param {number | null} number */
export function exact(number) {
  if (number === null || (number !== 0 && Math.abs(number) < 1e-6)) return readable(number);
  return number.toLocaleString("en", Number.isInteger(number) ? {} : { maximumSignificantDigits: 9 });
}

/** Shows a notice above everything, or hides it for "". A calm notice is not styled as an error. */
export function notify(text = "", isCalm = false) {
  const notice = part("notice");
  notice.textContent = text;
  notice.hidden = !text;
  notice.classList.toggle("calm", isCalm);
}

/**
 * Whether a key belongs to the control that has the focus. Space plays or pauses, except in a box for text.
 * @param {KeyboardEvent} event
 */
function isTaken({ key, target, ctrlKey, metaKey, altKey }) {
  const focus = (/** @type {string} */ selector) => target instanceof Element && target.matches(selector);
  if (ctrlKey || metaKey || altKey) return true;
  if (key === " ") return focus(".takes-spaces");
  return (
    document.querySelector("dialog[open]") !== null ||
    focus("input:not([type]), select") ||
    (key === "Enter" && focus("button, input")) ||
    (key.startsWith("Arrow") && focus("input, code"))
  );
}

/**
 * Calls an action for its key.
 * @param {Record<string, () => void>} actions
 */
export function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || isTaken(event)) return;
    event.preventDefault();
    action();
  });
}

/** Keeps Space from also pressing the control that has the focus, and lets Enter tick a box in its place. */
export function reserveSpaceKey() {
  addEventListener("keyup", (event) => event.key === " " && !isTaken(event) && event.preventDefault());
  addEventListener("keydown", ({ key, target }) => key === "Enter" && target instanceof HTMLInputElement && target.type === "checkbox" && target.click());
}
