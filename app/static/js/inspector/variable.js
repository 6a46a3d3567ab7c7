// The inspector for a variable: its edges, and the total effects into and out of it.

import { get } from "../api.js";
import { linkTo } from "../result/selection.js";
import { bar, showInSteps, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { signed } from "../ui/format.js";
import { loading } from "../ui/loading.js";
import { edgeList } from "./edge-list.js";

const STEP = 8;

export function variableDetails({ job, result, graph, view, select, signal }, name) {
  const levels = new Map(Object.entries(result.levels ?? {})).get(name);
  const totals = (title, hint, route, query, end) => {
    const load = () => get(`jobs/${job.id}/${route}`, query, { signal });
    const list = ({ items }) =>
      items.length
        ? [html("p.hint", hint), effectList(items, end, view)]
        : html("p.hint", "None in this table.");
    return html("section", html("h3", title), loading(load, list));
  };
  return [
    html(
      "header",
      html("h2", variable(name)),
      levels && html("p.hint", `A category: ${levels.join(", ")}`),
    ),
    totals(
      "Causes",
      "The total effect of one unit more of each.",
      "drivers",
      { target: name },
      "source",
    ),
    totals(
      "Effects",
      "The total effect on each of one unit more.",
      "consequences",
      { source: name },
      "target",
    ),
    edgeList(
      "Its edges",
      graph.touching(name).filter((edge) => !edge.isHidden),
      select,
    ),
  ];
}

function effectList(effects, end, view) {
  const list = html("ul.rows");
  const row = (effect) => {
    const sign = effect.effect === null ? "varies" : effect.effect < 0 ? "lowers" : "raises";
    const figure =
      effect.effect === null
        ? "by level"
        : `${effect.approximate ? "≈ " : ""}${signed(effect.effect)}`;
    return html(
      "li",
      html(
        "details",
        html(
          "summary.row",
          html("span.name", variable(effect[end])),
          effect.paths.length
            ? [
                !effect.determined &&
                  html("span.badge", { title: "It depends on an open direction" }, "unsure"),
                bar(effect.importance, sign),
                html("span.figure", figure),
              ]
            : html("span.hint", "if an open edge turns"),
        ),
        html(
          "div.explanation",
          html("p", effect.statement),
          html(
            "ul",
            effect.paths.map((one) => path(one, view)),
          ),
        ),
      ),
    );
  };
  return [list, showInSteps(list, effects, row, STEP)];
}

function path({ nodes, effect }, view) {
  return html(
    "li.spread.hint",
    html(
      "span",
      nodes.map((name, index) => [index > 0 && " → ", linkTo(view, name)]),
    ),
    effect !== null && html("span.figure", signed(effect)),
  );
}
