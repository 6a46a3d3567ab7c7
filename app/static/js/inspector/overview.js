// The inspector while nothing is selected.

import { notice } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { edgeList } from "./edge-list.js";

export function overview({ graph, select }) {
  if (!graph.edges.length) {
    return [
      html("header", html("h2", "No edges found")),
      notice(
        "info",
        "No variable tells enough about another to earn an edge. More rows, or a lower sparsity, may show weak links.",
      ),
    ];
  }
  const open = graph.edges.filter((edge) => !edge.oriented);
  const lone = graph.order.filter((name) => !graph.touching(name).length);
  const strength = (edge) => edge.strength.toFixed(2);
  return [
    html(
      "header",
      html("h2", "Overview"),
      html(
        "p.hint",
        "Select a variable for its causes and effects, or an edge for the data behind it.",
      ),
    ),
    edgeList("Strongest edges", graph.edges, select, strength),
    edgeList("Directions that the data leaves open", open, select, strength),
    lone.length > 0 &&
      html("p.hint", `${count(lone.length, "variable")} with no edge, set under the graph.`),
    html(
      "p.hint",
      "The graph assumes that there is no feedback, and that no common cause is missing from the table.",
    ),
  ];
}
