// A finished job: its heading and its tabs.

import { View } from "../address.js";
import { Draft } from "../draft.js";
import { Graph } from "../graph/graph.js";
import { jobName } from "../jobs.js";
import { html } from "../ui/dom.js";
import { count, when } from "../ui/format.js";
import { tabs } from "../ui/tabs.js";
import { copyLinkButton, deleteButton, downloadButton, editLink } from "./actions.js";
import { correctionsBar } from "./corrections.js";
import { edgeTable } from "./edge-table.js";
import { Explorer } from "./explorer.js";
import { notesPage, orderPage, runPage } from "./pages.js";

export function resultScreen(job, result, signal) {
  const graph = Graph.of(result);
  const draft = new Draft(job.id, job.dataset_id, job.params, signal);
  const view = new View(signal);
  const context = { job, result, graph, draft, view, signal };
  const pages = [
    { name: "graph", label: "Graph", build: () => new Explorer(context).element },
    { name: "edges", label: "Edges", build: () => edgeTable(context) },
    { name: "order", label: "Order", build: () => orderPage(context) },
    {
      name: "notes",
      label: "Notes",
      badge: result.notes.length,
      build: () => notesPage(result.notes),
    },
    { name: "run", label: "Run", build: () => runPage(job, result) },
  ];
  const { list, panels } = tabs("Views of the result", pages, view, "graph");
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
      html(
        "div.actions",
        deleteButton(job),
        copyLinkButton(),
        editLink(job),
        downloadButton(job, result),
      ),
      list,
    ),
    panels,
    correctionsBar(context),
  );
}
