// The inspector while nothing is selected.

import { openQuestions } from "../result/questions.js";
import { noteList, notice, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { edgeList } from "./edge-list.js";
import { hiddenList } from "./hidden.js";

const MOST_NOTES = 2;
const MOST_HUBS = 5;

export function overview(context) {
  const { result, graph, select } = context;
  if (!graph.edges.length) {
    return [
      html("header", html("h2", "No edges found")),
      notice(
        "info",
        "No variable tells enough about another to earn an edge. More rows, or a lower sparsity, may show weak links.",
      ),
      firstNotes(result.notes),
    ];
  }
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
    firstNotes(result.notes),
    graph.isLarge && hubs(graph, select),
    edgeList("Strongest edges", graph.measuredEdges, select, strength),
    openQuestions(context),
    hiddenList(context, [...graph.hidden.values()]),
    lone.length > 0 && html("p.hint", `${count(lone.length, "variable")} with no edge.`),
    html(
      "p.hint",
      "The graph assumes that there is no feedback, and a hidden cause of just two columns may pass for an edge.",
    ),
  ];
}

function firstNotes(notes) {
  const more = notes.length - MOST_NOTES;
  return (
    notes.length > 0 &&
    html(
      "section",
      noteList(notes.slice(0, MOST_NOTES)),
      more > 0 && html("p.hint", `${more} more under Notes.`),
    )
  );
}

/** Places to start from in a graph that is too large to read whole. */
function hubs(graph, select) {
  const degrees = graph.order.map((name) => [name, graph.touching(name).length]);
  const row = ([name, degree]) =>
    html(
      "li",
      html(
        "button.row",
        { onclick: () => select(name) },
        html("span.name", variable(name)),
        html("span.figure", count(degree, "edge")),
      ),
    );
  const busiest = degrees.sort((a, b) => b[1] - a[1]).slice(0, MOST_HUBS);
  return html("section", html("h3", "Most connected"), html("ul.rows", busiest.map(row)));
}
