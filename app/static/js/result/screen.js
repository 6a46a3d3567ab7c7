// A finished job: its heading and its tabs.

import { Graph } from "../graph/graph.js";
import { jobName } from "../jobs.js";
import { html } from "../ui/dom.js";
import { count, when } from "../ui/format.js";
import { tabs } from "../ui/tabs.js";
import { copyLinkButton, deleteButton, downloadButton, editLink } from "./actions.js";
import { Corrections } from "./corrections.js";
import { edgeTable } from "./edge-table.js";
import { Explorer } from "./explorer.js";
import { notesPage, orderPage, runPage } from "./pages.js";

export function resultScreen(job, result, signal) {
  const graph = new Graph(result.order, result.edges);
  const corrections = new Corrections(job, result.params);
  const explorer = new Explorer({ job, result, graph, corrections, signal });
  const inspect = (item) => {
    open(0);
    explorer.select(item, { reveal: true, focus: true });
  };
  const { list, panels, open } = tabs("Views of the result", [
    { label: "Graph", build: () => explorer.element },
    { label: "Edges", build: () => edgeTable(graph, result, inspect) },
    { label: "Order", build: () => orderPage(graph, inspect) },
    { label: "Notes", badge: result.notes.length, build: () => notesPage(result.notes) },
    { label: "Run", build: () => runPage(job, result) },
  ]);
  const counts = [
    count(result.nodes.length, "variable"),
    count(result.edges.length, "edge"),
    count(result.rows_used, "row"),
    when(job.created_at),
  ];
  return html(
    "div.result",
    html(
      "header.screen-head",
      html("div.title", html("h1.clipped", jobName(job)), html("p.hint", counts.join(" · "))),
      html("div.actions", deleteButton(job), copyLinkButton(), editLink(job), downloadButton(job)),
      list,
    ),
    panels,
    corrections.element,
  );
}
