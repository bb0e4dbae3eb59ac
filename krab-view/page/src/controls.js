// A list of fields, such as those of the parameters.

import { part } from "./dom.js";
import { Field } from "./field.js";
/** @import {Control} from "./field.js" */

export class Controls {
  /** @type {Map<string, Field>} */
  fields = new Map();

  /**
   * @param {string} id of the element that holds the fields
   * @param {string} idPrefix of each field
   * @param {(name: string, value: string) => Promise<string | null>} send gives the reason for a refusal
   */
  constructor(id, idPrefix, send) {
    this.element = part(id);
    this.idPrefix = idPrefix;
    this.send = send;
  }

  /** @param {Control[]} controls */
  update(controls) {
    if (controls.map((control) => control.name).join() !== [...this.fields.keys()].join()) {
      const fieldOf = (/** @type {Control} */ control) => new Field(this.idPrefix + control.name, control, (value) => this.send(control.name, value));
      this.fields = new Map(controls.map((control) => [control.name, fieldOf(control)]));
      this.element.replaceChildren(...[...this.fields.values()].map((field) => field.element));
    }
    for (const { name, value } of controls) this.fields.get(name)?.update(value);
  }

  /** Makes the next update build new fields, as the program behind the page may have changed. */
  forget() {
    this.fields.clear();
  }

  restore() {
    this.fields.forEach((field) => field.restore());
  }
}
