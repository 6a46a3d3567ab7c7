// The edges that the user has forbidden or required since the run, and the bar that runs again.

import { runJob } from "../jobs.js";
import { ruleChip, rulesOf, withRules, without } from "../rules.js";
import { button, notice } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";

/** Fires "change" when the rules do. */
export class Corrections extends EventTarget {
  element = html("section.corrections", { "aria-label": "Changes for the next run", hidden: true });
  #job;
  #params;
  #original;
  #rules;

  constructor(job, params) {
    super();
    this.#job = job;
    this.#params = params;
    this.#rules = this.#original = rulesOf(params.knowledge);
  }

  /** The rules about a pair of variables, in either direction. */
  about(a, b) {
    return this.#rules.filter(
      ({ cause, effect }) => (cause === a && effect === b) || (cause === b && effect === a),
    );
  }

  replace(removed, added) {
    this.#rules = [...without(this.#rules, removed), ...added];
    this.#render();
    this.dispatchEvent(new Event("change"));
  }

  #render() {
    const chips = [
      ...without(this.#rules, this.#original).map((rule) =>
        ruleChip(rule, () => this.replace([rule], [])),
      ),
      ...without(this.#original, this.#rules).map((rule) =>
        ruleChip(rule, () => this.replace([], [rule]), `No longer ${rule.kind}`),
      ),
    ];
    const problem = html("div.problem");
    const run = async ({ currentTarget }) => {
      currentTarget.disabled = true;
      const knowledge = withRules(this.#params.knowledge, this.#rules);
      try {
        await runJob(this.#job.dataset_id, { ...this.#params, knowledge });
      } catch (error) {
        fill(problem, notice("error", error.message));
        currentTarget.disabled = false;
      }
    };
    this.element.hidden = !chips.length;
    refill(
      this.element,
      html("ul.chips", chips),
      button("Run again", run, { kind: "primary" }),
      button("Discard", () => this.replace(this.#rules, this.#original), { kind: "quiet" }),
      problem,
    );
  }
}
