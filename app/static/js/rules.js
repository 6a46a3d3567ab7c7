// Forbidden and required edges: lists of [cause, effect], as in the `knowledge` parameter.

import { chip, variable } from "./ui/controls.js";
import { html } from "./ui/dom.js";

const VERBS = { required: "Require", forbidden: "Forbid" };

/** The knowledge's rules as one list of {kind, cause, effect}. */
export function rulesOf(knowledge) {
  return Object.keys(VERBS).flatMap((kind) =>
    (knowledge?.[kind] ?? []).map(([cause, effect]) => ({ kind, cause, effect })),
  );
}

export function withRules(knowledge, rules) {
  const pairs = (kind) =>
    rules.filter((rule) => rule.kind === kind).map(({ cause, effect }) => [cause, effect]);
  return { ...knowledge, forbidden: pairs("forbidden"), required: pairs("required") };
}

export function sameRule(a, b) {
  return a.kind === b.kind && a.cause === b.cause && a.effect === b.effect;
}

/** The rules in `rules` that `others` lacks. */
export function without(rules, others) {
  return rules.filter((rule) => !others.some((other) => sameRule(rule, other)));
}

export function ruleChip(rule, onremove, verb = VERBS[rule.kind]) {
  const content = [
    html("span.hint", verb),
    " ",
    variable(rule.cause),
    " → ",
    variable(rule.effect),
  ];
  return chip(content, `Undo: ${verb} ${rule.cause} → ${rule.effect}`, onremove);
}
