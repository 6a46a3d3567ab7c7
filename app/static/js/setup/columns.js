// The table of columns: what each was taken to be, and whether to use it.

import { searchBox, showInSteps } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { columnRow } from "./column-row.js";
import { columnsOf, isTicked, isVariable, keyOf, tick, variablesOf } from "./variables.js";

const STEP = 50;
const SEARCHABLE = 15;

export function columnsCard(draft, isPaper) {
  const tally = html("span.hint", { role: "status" });
  const search = searchBox("Filter columns", { oninput: list });
  const all = html("input", {
    type: "checkbox",
    "aria-label": "Use all the listed columns",
    onchange: () => tick(draft, all.checked ? listed().filter(isVariable) : listed(), all.checked),
  });
  const body = html("tbody");
  const footer = html("div");
  let rows = new AbortController();

  function listed() {
    const text = search.querySelector("input").value.trim().toLowerCase();
    return columnsOf(draft).filter(({ name }) => name.toLowerCase().includes(text));
  }

  function list() {
    rows.abort();
    rows = new AbortController();
    const row = ({ name }) => columnRow(draft, name, isPaper, rows.signal);
    const more = showInSteps(fill(body), listed(), row, STEP);
    fill(footer, listed().length ? more : html("p.hint", "No column matches."));
    search.hidden = columnsOf(draft).length <= SEARCHABLE;
    count();
  }

  function count() {
    const isOn = (column) => isTicked(draft, column);
    const some = listed().some(isOn);
    all.checked =
      some &&
      listed().every((column) => isOn(column) || !isVariable(column) || keyOf(draft, column.name));
    all.indeterminate = some && !all.checked;
    tally.textContent = `${whole(variablesOf(draft).length)} of ${whole(columnsOf(draft).length)} used`;
  }

  draft.watch(() => columnsOf(draft).map(({ name }) => name), list);
  draft.addEventListener("change", count);
  const head = html(
    "tr",
    html("th", all),
    html("th", "Column"),
    html("th", "Taken as"),
    html("th.figure", "Missing"),
  );
  return html(
    "section.card.stack.columns",
    html("div.spread", html("h2", "Columns"), tally),
    search,
    html("table", html("thead", head), body),
    footer,
  );
}
