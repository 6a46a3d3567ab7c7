// The Drivers tab: what moves the outcome, by how much, and what is still in doubt.

import { get } from "../api.js";
import { effectList } from "../inspector/effect-list.js";
import { hiddenList } from "../inspector/hidden.js";
import { outcomeOf } from "../knowledge.js";
import { isPast } from "../result/corrections.js";
import { openQuestions } from "../result/questions.js";
import { endsOf } from "../result/selection.js";
import { notice, variable } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { loading } from "../ui/loading.js";
import { namePicker } from "../ui/picker.js";
import { besideGraph, spotlight } from "./frame.js";

// How many drivers have their strongest paths picked out.
const MOST_TRACED = 10;

/** The outcome that the address names, or else the one that the job was given; null if neither. */
export function outcomeIn({ result, view }) {
  const named = result.nodes.find((name) => name === view.get("outcome"));
  return named ?? outcomeOf(result.params.knowledge, result.nodes);
}

export function driversPage(context) {
  const { job, result, graph, view, signal } = context;
  const title = html("h2");
  const answer = html("div.parts");
  const choose = (outcome) => view.go({ outcome });
  const { element, stage } = besideGraph(context, "Drivers", [
    html(
      "header",
      title,
      namePicker(
        "Choose an outcome",
        () => result.nodes.filter((name) => !isPast(result, name)),
        choose,
      ),
    ),
    answer,
  ]);

  function present(outcome, drivers) {
    if (outcome !== outcomeIn(context)) return null;
    const edges = drivers
      .slice(0, MOST_TRACED)
      .flatMap(({ paths }) => paths.slice(0, 2))
      .flatMap(({ nodes }) =>
        nodes.slice(1).map((name, index) => graph.between(nodes[index], name)),
      )
      .filter(Boolean);
    const names = [outcome, ...edges.flatMap(endsOf)];
    const confounding = names.flatMap((name) => graph.into(name)).filter((edge) => edge.isHidden);
    const hidden = [...new Set(confounding.map(({ source }) => graph.hidden.get(source)))];
    const part = graph.only([...names, ...confounding.flatMap(endsOf)], [...edges, ...confounding]);
    spotlight(stage, graph, part, { selected: outcome });
    return html(
      "div.parts",
      drivers.length
        ? html("section", effectList(context, drivers, "source"))
        : notice("info", "Nothing in this table was found to move it."),
      openQuestions(context, decisiveEdges(graph, drivers)),
      hiddenList(context, hidden),
    );
  }

  view.watchValue(
    () => outcomeIn(context),
    (outcome) => {
      if (outcome === null) {
        fill(title, "What do you want to explain?");
        fill(answer, html("p.hint", "Choose a column to see what moves it, and by how much."));
        return stage.show(graph);
      }
      const load = () => get(`jobs/${job.id}/drivers`, { target: outcome }, { signal });
      fill(title, "What drives ", variable(outcome));
      fill(
        answer,
        loading(load, ({ items }) => present(outcome, items)),
      );
    },
  );
  return element;
}

/** The open edges that the drivers' effects depend on, those of the top drivers first. */
function decisiveEdges(graph, drivers) {
  return drivers
    .filter((driver) => driver.open_edge)
    .map(({ open_edge: [a, b] }) => graph.between(a, b) ?? graph.between(b, a))
    .filter((edge) => edge && !edge.oriented);
}
