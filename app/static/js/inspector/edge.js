// The inspector for an edge: its data and fit, its figures, and the ways to overrule it.

import { get } from "../api.js";
import { signOf } from "../graph/graph.js";
import { overruled, without } from "../knowledge.js";
import { isPast, ruleName, rulesIn, setRules } from "../result/corrections.js";
import { button, facts, notice, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { interval, number, percent, signed } from "../ui/format.js";
import { loading } from "../ui/loading.js";
import { edgeName } from "./edge-list.js";
import { edgePlot } from "./plot.js";

export function edgeDetails(context, edge) {
  const { job, result, columns, signal } = context;
  const { source, target } = edge;
  return [
    html(
      "header",
      html("h2", edgeName(edge)),
      html("p.hint", !edge.oriented && "If it runs this way: ", meaning(edge, columns)),
    ),
    !edge.oriented &&
      notice(
        "warning",
        "The data fits the reverse direction equally well. If you know which is right, say so below.",
      ),
    loading(
      () => get(`jobs/${job.id}/plot`, { source, target }, { signal }),
      (plot) =>
        html(
          "figure",
          edgePlot(plot, signOf(edge), columns.get(target)),
          html("figcaption.hint", plot.caption),
        ),
    ),
    facts([
      edge.weight !== null && ["Weight", signed(edge.weight)],
      edge.slope !== undefined && ["Average slope", signed(edge.slope)],
      edge.weight_interval && ["95% interval", interval(edge.weight_interval)],
      ["Strength", edge.strength.toFixed(2)],
      edge.confidence !== undefined && ["Confidence", percent(edge.confidence)],
      edge.confidence !== undefined && [
        "Confidence in the direction",
        percent(edge.direction_confidence),
      ],
      edge.imposed && ["Origin", "Required by you"],
    ]),
    !result.check && overrule(context, edge),
  ];
}

function meaning({ source, target, weight, slope, sign, formula, interacts_with }, columns) {
  const [from, to] = [source, target].map((name) => columns.get(name));
  const verb = sign < 0 ? " lowers " : " raises ";
  const isChance = to.levels?.length === 2;
  const effect = isChance
    ? ["the chance that ", variable(target), ` is ${to.levels[1]}`]
    : variable(target);
  if (formula) return [variable(target), " is computed from ", variable(source), "."];
  if (interacts_with) {
    return [
      "What ",
      variable(source),
      " does to ",
      effect,
      ` depends on ${interacts_with.join(" and ")}.`,
    ];
  }
  if (weight === null) {
    if (sign) return ["More ", variable(source), verb, effect, ", along a curve."];
    const shape = slope === undefined ? "in a way that differs by level" : "with no one direction";
    return [variable(source), " acts on ", variable(target), `, ${shape}.`];
  }
  // Two levels that are numbers keep their own unit.
  const isSwitch =
    from.levels?.length === 2 && (!from.values || from.values[1] - from.values[0] === 1);
  const step = from.levels && !from.values ? "One level" : "One unit";
  return [
    isSwitch
      ? [variable(source), ` being ${from.levels[1]} rather than ${from.levels[0]}`]
      : [`${step} more of `, variable(source)],
    verb,
    effect,
    ` by ${number(Math.abs(weight))}, with its other causes held fixed.`,
  ];
}

function overrule({ result, draft, signal }, edge) {
  const [a, b] = [edge.source, edge.target].map((name) => ruleName(result, name));
  const rule = (kind, cause, effect) => ({ kind, cause, effect });
  const choices = [
    ["Require", "Keep it, in this direction", [rule("required", a, b)]],
    ["Forbid", "Rule out this direction", [rule("forbidden", a, b)]],
  ];
  if (!isPast(result, edge.source)) {
    choices.push(
      ["Reverse", "Require the opposite", [rule("required", b, a)]],
      ["Unlink", "Rule out both directions", [rule("forbidden", a, b), rule("forbidden", b, a)]],
    );
  }

  const buttons = choices.map(([label, hint, rules]) => {
    const holds = () => !without(rules, rulesIn(draft)).length;
    const toggle = () => setRules(draft, (holds() ? without : overruled)(rulesIn(draft), rules));
    const element = button([html("span", label), " ", html("span.hint", hint)], toggle);
    draft.watch(holds, () => (element.ariaPressed = holds()), signal);
    return element;
  });
  return html("section", html("h3", "Know better?"), html("div.overrule", buttons));
}
