// The Edges tab: every edge in a table that can be searched and sorted.

import { signOf } from "../graph/graph.js";
import { edgeName, effectText } from "../inspector/edge-list.js";
import { bar, notice, searchBox, showInSteps, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { interval, percent } from "../ui/format.js";
import { linkTo } from "./selection.js";

const STEP = 100;

export function edgeTable({ graph, result, view }) {
  const all = graph.measuredEdges;
  if (!all.length) return html("div.page", notice("info", "The graph has no edges."));
  const columns = columnsFor(all[0].confidence !== undefined, view);
  const holder = html("div.stack");
  const search = searchBox("Filter by variable", {
    oninput: ({ target }) => view.adjust({ filter: target.value }),
  });

  function sorting() {
    const named = (name) => columns.find(({ label }) => label === name);
    const column = named(view.get("sort")) ?? named("Strength");
    return { column, direction: (column.figure ? -1 : 1) * (view.get("reversed") ? -1 : 1) };
  }

  function heading(column) {
    const sorted = sorting();
    const current = sorted.column === column;
    const onclick = () =>
      view.adjust({ sort: column.label, reversed: current && !view.get("reversed") ? 1 : null });
    return html(
      "th",
      {
        class: column.figure && "figure",
        "aria-sort": current ? (sorted.direction > 0 ? "ascending" : "descending") : null,
      },
      html("button.link", { onclick, "data-key": column.label }, column.label),
    );
  }

  function render() {
    const typed = view.get("filter") ?? "";
    search.querySelector("input").value = typed;
    const {
      column: { key },
      direction,
    } = sorting();
    const edges = all
      .filter(({ source, target }) =>
        `${source}\n${target}`.toLowerCase().includes(typed.trim().toLowerCase()),
      )
      .sort((a, b) => direction * ((key(a) > key(b)) - (key(a) < key(b))));
    const row = (edge) =>
      html(
        "tr",
        columns.map(({ figure, cell }) => html("td", { class: figure && "figure" }, cell(edge))),
      );
    const body = html("tbody");
    refill(
      holder,
      html("div.scroller", html("table", html("thead", html("tr", columns.map(heading))), body)),
      edges.length ? showInSteps(body, edges, row, STEP) : html("p.hint", "No edge matches."),
    );
  }

  view.watchValue(() => ["filter", "sort", "reversed"].map((name) => view.get(name)), render);
  return html(
    "div.page",
    html("div.card.stack", search, holder),
    result.absent_edges?.length > 0 && absentEdges(result.absent_edges),
  );
}

function columnsFor(bootstrapped, view) {
  const always = [
    {
      label: "Edge",
      key: (edge) => edge.source.toLowerCase(),
      cell: (edge) => linkTo(view, edge, edgeName(edge)),
    },
    {
      label: "Direction",
      key: (edge) => edge.oriented,
      cell: (edge) =>
        edge.imposed ? "Required" : edge.oriented ? "Settled" : html("span.badge", "Open"),
    },
    {
      label: "Weight",
      figure: true,
      key: (edge) => edge.weight ?? edge.slope ?? 0,
      cell: effectText,
    },
    {
      label: "Strength",
      figure: true,
      key: (edge) => edge.strength,
      cell: (edge) => [bar(edge.strength, signOf(edge)), " ", edge.strength.toFixed(2)],
    },
  ];
  const withBootstrap = [
    {
      label: "95% interval",
      figure: true,
      key: (edge) => edge.weight_interval?.[0] ?? 0,
      cell: (edge) => edge.weight_interval && interval(edge.weight_interval),
    },
    {
      label: "Confidence",
      figure: true,
      key: (edge) => edge.confidence,
      cell: (edge) => percent(edge.confidence),
    },
    {
      label: "In direction",
      figure: true,
      key: (edge) => edge.direction_confidence,
      cell: (edge) => percent(edge.direction_confidence),
    },
  ];
  return bootstrapped ? [...always, ...withBootstrap] : always;
}

function absentEdges(edges) {
  const body = html("tbody");
  const row = ({ source, target, confidence }) =>
    html(
      "tr",
      html("td", variable(source), " → ", variable(target)),
      html("td.figure", percent(confidence)),
    );
  return html(
    "div.card.stack",
    html("h2", "Near misses"),
    html("p.hint", "Pairs that the graph does not join, and the share of resamples that do."),
    html("table", body),
    showInSteps(body, edges, row, STEP),
  );
}
