// The Edges tab: every edge in a table that can be searched and sorted.

import { signOf } from "../graph/graph.js";
import { edgeName, effectText } from "../inspector/edge-list.js";
import { bar, notice, searchBox, showInSteps, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { interval, percent } from "../ui/format.js";

const STEP = 100;

export function edgeTable(graph, result, inspect) {
  if (!graph.edges.length) return html("div.page", notice("info", "The graph has no edges."));
  const columns = columnsFor(graph.edges[0].confidence !== undefined, inspect);
  const holder = html("div.stack");
  let sorted = { column: columns.find(({ label }) => label === "Strength"), direction: -1 };
  let search = "";

  function heading(column) {
    const current = sorted.column === column;
    const onclick = () => {
      sorted = { column, direction: current ? -sorted.direction : column.figure ? -1 : 1 };
      render();
    };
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
    const { key } = sorted.column;
    const edges = graph.edges
      .filter(({ source, target }) => `${source}\n${target}`.toLowerCase().includes(search))
      .sort((a, b) => sorted.direction * ((key(a) > key(b)) - (key(a) < key(b))));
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

  const oninput = ({ target }) => {
    search = target.value.trim().toLowerCase();
    render();
  };
  render();
  return html(
    "div.page",
    html("div.card.stack", searchBox("Filter by variable", { oninput }), holder),
    result.absent_edges?.length > 0 && absentEdges(result.absent_edges),
  );
}

function columnsFor(bootstrapped, inspect) {
  const always = [
    {
      label: "Edge",
      key: (edge) => edge.source.toLowerCase(),
      cell: (edge) => html("button.link", { onclick: () => inspect(edge) }, edgeName(edge)),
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
