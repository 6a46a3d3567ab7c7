// Edges in words, and as a list of buttons.

import { arrowOf, signOf } from "../graph/graph.js";
import { bar, showInSteps, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { signed } from "../ui/format.js";

const STEP = 8;

export function edgeName(edge) {
  return [
    variable(edge.source),
    " ",
    html("span.arrow", arrowOf(edge)),
    " ",
    variable(edge.target),
  ];
}

/** The weight, or for a curve its average slope. */
export function effectText({ weight, slope }) {
  if (weight !== null) return signed(weight);
  return slope === undefined ? "by level" : `≈ ${signed(slope)}`;
}

export function edgeList(title, edges, select, figure = effectText) {
  if (!edges.length) return null;
  const list = html("ul.rows");
  const row = (edge) =>
    html(
      "li",
      html(
        "button.row",
        { onclick: () => select(edge) },
        html("span.name", edgeName(edge)),
        bar(edge.strength, signOf(edge)),
        html("span.figure", figure(edge)),
      ),
    );
  return html("section", html("h3", title), list, showInSteps(list, edges, row, STEP));
}
