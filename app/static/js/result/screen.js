// A finished job: its heading and its tabs.

import { View } from "../address.js";
import { checkPage } from "../ask/check.js";
import { driversPage, outcomeIn } from "../ask/drivers.js";
import { explainPage } from "../ask/explain.js";
import { whatIfPage } from "../ask/what-if.js";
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
  const columns = new Map(result.columns.map((column) => [column.name, column]));
  const context = { job, result, graph, columns, draft, view, signal };
  const pages = [
    { name: "drivers", label: "Drivers", build: () => driversPage(context) },
    { name: "graph", label: "Graph", build: () => new Explorer(context).element },
    { name: "what-if", label: "What if", build: () => whatIfPage(context) },
    { name: "explain", label: "Explain", build: () => explainPage(context) },
    { name: "check", label: "Check", build: () => checkPage(context) },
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
  const first = result.check ? "check" : outcomeIn(context) === null ? "graph" : "drivers";
  const { list, panels } = tabs("Views of the result", pages, view, first);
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
