// A forbidden or required edge, with a button that undoes it.

import { chip, variable } from "./controls.js";
import { html } from "./dom.js";

const VERBS = { required: "Require", forbidden: "Forbid" };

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
