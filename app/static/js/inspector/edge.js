// The inspector for an edge: its data and fit, its figures, and the ways to overrule it.

import { signOf } from "../graph/graph.js";
import { overruled, without } from "../knowledge.js";
import { isPast, ruleName, rulesIn, setRules } from "../result/corrections.js";
import { button, facts, notice, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { interval, number, percent, signed, whole } from "../ui/format.js";
import { loading } from "../ui/loading.js";
import { edgeName } from "./edge-list.js";
import { loadEvidence } from "./evidence.js";
import { scatterPlot } from "./plot.js";

export function edgeDetails(context, edge) {
  const levels = new Map(Object.entries(context.result.levels ?? {}));
  return [
    html(
      "header",
      html("h2", edgeName(edge)),
      html("p.hint", !edge.oriented && "If it runs this way: ", meaning(edge, levels)),
    ),
    !edge.oriented &&
      notice(
        "warning",
        "The data fits the reverse direction equally well. If you know which is right, say so below.",
      ),
    loading(
      () => loadEvidence(context, edge, levels),
      (evidence) => figure(edge, evidence),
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
    overrule(context, edge),
  ];
}

function meaning({ source, target, weight, slope }, levels) {
  const [from, to] = [levels.get(source), levels.get(target)];
  if (weight === null) {
    const shape = slope === undefined ? " in a way that differs by level." : " along a curve.";
    return [variable(source), " acts on ", variable(target), shape];
  }
  return [
    from
      ? [variable(source), ` being ${from[1]} rather than ${from[0]}`]
      : ["One unit more of ", variable(source)],
    weight < 0 ? " lowers " : " raises ",
    to ? ["the chance that ", variable(target), ` is ${to[1]}`] : variable(target),
    ` by ${number(Math.abs(weight))}.`,
  ];
}

function figure(edge, evidence) {
  if (!evidence.points.length)
    return notice("info", "The sampled rows hold no complete pair to plot.");
  const { element, outside } = scatterPlot(evidence, signOf(edge));
  const caption = [
    `${whole(evidence.points.length)} rows`,
    evidence.fit && " and the fit",
    evidence.means.length > 0 && ", with each level's mean",
    evidence.adjusted && ", other causes held fixed",
    outside > 0 ? `. Off the scale: ${outside}.` : ".",
  ];
  return html("figure", element, html("figcaption.hint", caption));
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
