// The plain tabs of a result: Order, Notes and Run.

import { facts, noteList, showInSteps } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { capitalized, number, whole } from "../ui/format.js";
import { linkTo } from "./selection.js";

const STEP = 200;

export function orderPage({ result, graph, view }) {
  const body = html("tbody");
  const row = ([index, name]) =>
    html(
      "tr",
      html("td.hint", index + 1),
      html("td", linkTo(view, name)),
      html(
        "td.hint.name",
        graph
          .into(name)
          .map((edge, position) => [
            position > 0 && ", ",
            html("bdi", edge.source),
            !edge.oriented && " (direction open)",
          ]),
      ),
    );
  const head = html(
    "tr",
    ["Place", "Variable", "Direct causes"].map((label) => html("th", label)),
  );
  return page(
    "Causal order",
    html(
      "p.hint",
      "Every variable comes after its causes. Variables with no path between them could change places.",
    ),
    html("table.order", html("thead", head), body),
    showInSteps(body, [...result.order.entries()], row, STEP),
  );
}

export function notesPage(notes) {
  return page(
    "What was done to the data",
    notes.length
      ? noteList(notes)
      : html("p.hint", "Nothing to report: the table was used as it is."),
  );
}

/** The scales, one for each variable, are left to the downloads. */
export function runPage(job, { diagnostics }) {
  // A null is no default: it turns off the unit or the time, or one of the table's own options.
  const request = { dataset_id: job.dataset_id, params: job.params };
  return html(
    "div.page",
    html(
      "div.card.stack",
      html("h2", "How the run went"),
      facts([["Job", job.id], ...flatten({ ...diagnostics, scales: null })]),
    ),
    html(
      "div.card.stack",
      html("h2", "Repeat it through the API"),
      html("p.hint", "Send this as JSON to POST /v1/jobs."),
      html("pre", JSON.stringify(request, null, 2)),
    ),
  );
}

function page(title, ...content) {
  return html("div.page", html("div.card.stack", html("h2", title), content));
}

function flatten(values, prefix = "") {
  return Object.entries(values).flatMap(([key, value]) => {
    const label = prefix + key.replaceAll("_", " ");
    if (value === null) return [];
    return value.constructor === Object
      ? flatten(value, `${label}: `)
      : [[capitalized(label), worded(value)]];
  });
}

function worded(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  return Math.abs(value) >= 1000 ? whole(Math.round(value)) : number(value);
}
