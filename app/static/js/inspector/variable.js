// The inspector for a variable: its edges, and the total effects into and out of it.

import { get } from "../api.js";
import { describeKind } from "../kinds.js";
import { variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { loading } from "../ui/loading.js";
import { edgeList } from "./edge-list.js";
import { effectList } from "./effect-list.js";
import { hiddenList } from "./hidden.js";

export function variableDetails(context, name) {
  const { job, graph, columns, select, signal } = context;
  const totals = (title, route, query, end) => {
    const load = () => get(`jobs/${job.id}/${route}`, query, { signal });
    const list = ({ items }) =>
      items.length ? effectList(context, items, end) : html("p.hint", "None in this table.");
    return html("section", html("h3", title), loading(load, list));
  };
  const edges = Object.groupBy(graph.touching(name), (edge) =>
    edge.isHidden ? "hidden" : "measured",
  );
  return [
    html("header", html("h2", variable(name)), html("p.hint", describeKind(columns.get(name)))),
    totals("Causes", "drivers", { target: name }, "source"),
    hiddenList(
      context,
      (edges.hidden ?? []).map(({ source }) => graph.hidden.get(source)),
    ),
    totals("Effects", "consequences", { source: name }, "target"),
    edgeList("Its edges", edges.measured ?? [], select),
  ];
}
