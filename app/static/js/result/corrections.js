// The bar with what the user has changed since the run, which runs again.

import { rulesOf, without, withRules } from "../knowledge.js";
import { busyButton, button, notice } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";
import { ruleChip } from "../ui/rule-chip.js";
import { plainly } from "../wording.js";

export function rulesIn(draft) {
  return rulesOf(draft.params.knowledge);
}

export function setRules(draft, rules) {
  draft.set({ knowledge: withRules(draft.params.knowledge, rules) });
}

/** The name that a rule gives a node. With lags a bare name would cover the column's past too. */
export function ruleName(result, name) {
  return result.params.lags && !isPast(result, name) ? `${name}[t]` : name;
}

export function isPast({ params, nodes }, name) {
  return Boolean(params.lags) && nodes.includes(name.match(/^(.*)\[t-\d+\]$/s)?.[1]);
}

export function correctionsBar({ job, draft }) {
  const original = rulesOf(job.params.knowledge);
  const chips = html("ul.chips");
  const problem = html("div.problem");
  const showProblem = (message) => fill(problem, message && notice("error", message));
  const run = () => draft.run().catch((error) => showProblem(error.message));
  const bar = html(
    "section.corrections",
    { "aria-label": "Changes for the next run" },
    chips,
    busyButton("Run again", run, { kind: "primary" }),
    button("Discard", () => draft.reset(), { kind: "quiet" }),
    problem,
  );

  function render() {
    const rules = rulesIn(draft);
    const tiers = ({ knowledge }) =>
      JSON.stringify((knowledge?.tiers ?? []).filter((names) => names.length));
    const hasOthers = draft.changes.some(
      (name) => name !== "knowledge" || tiers(draft.params) !== tiers(job.params),
    );
    refill(
      chips,
      without(rules, original).map((rule) =>
        ruleChip(rule, () => setRules(draft, without(rules, [rule]))),
      ),
      without(original, rules).map((rule) =>
        ruleChip(rule, () => setRules(draft, [...rules, rule]), `No longer ${rule.kind}`),
      ),
      hasOthers &&
        html("li.chip", html("a", { href: `#/jobs/${job.id}/edit` }, "Changed settings")),
    );
    bar.hidden = !chips.hasChildNodes();
  }

  draft.watch(() => draft.params, render);
  draft.watch(
    () => !draft.isStale && draft.problem,
    () => showProblem(!draft.isStale && draft.problem && plainly(draft.problem)),
  );
  if (draft.changes.length) draft.review();
  return bar;
}
