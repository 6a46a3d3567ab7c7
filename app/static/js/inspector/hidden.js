// Hidden causes: what several columns share, and no column records.

import { linkTo } from "../result/selection.js";
import { facts, showInSteps, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";

const STEP = 12;
const NAMED = 3;

/** The inspector for one of them. */
export function hiddenDetails({ graph, view }, name) {
  const { columns, confidence } = graph.hidden.get(name);
  const list = html("ul.rows");
  const row = (column) => html("li.row", linkTo(view, column));
  return [
    html(
      "header",
      html("h2", variable(name)),
      html(
        "p.hint",
        "Something that is not in the table seems to move these columns together. " +
          "If you can guess what it is, record it and run again.",
      ),
    ),
    typeof confidence === "number" && facts([["Confidence", percent(confidence)]]),
    html("section", html("h3", "It moves"), list, showInSteps(list, columns, row, STEP)),
  ];
}

/** A list of them, or nothing. */
export function hiddenList({ view }, causes) {
  if (!causes.length) return null;
  const list = html("ul.rows");
  const row = ({ name, columns }) =>
    html(
      "li.row",
      html(
        "span.name",
        linkTo(view, name),
        " moves ",
        columns.slice(0, NAMED).map((column, index) => [index > 0 && ", ", html("bdi", column)]),
        columns.length > NAMED && ` and ${count(columns.length - NAMED, "other")}`,
      ),
    );
  return html(
    "section",
    html("h3", "Hidden causes"),
    html("p.hint", "Some columns move together for a reason that is not in the table."),
    list,
    showInSteps(list, causes, row, STEP),
  );
}
