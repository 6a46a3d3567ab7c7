// The table of columns: what each was taken to be, and whether to use it.

import { searchBox, select, showInSteps, variable } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";
import { percent, whole } from "../ui/format.js";
import { columnsOf, isVariable, variablesOf } from "./variables.js";

const STEP = 50;
const SEARCHABLE = 15;
const VALUES_SHOWN = 4;
const TYPES = {
  number: "Number",
  category: "Category",
  timestamp: "Date or time",
  id: "Id",
  text: "Text",
  nested: "Nested",
};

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
    const isOn = (column) => isTicked(draft.params, column);
    const some = listed().some(isOn);
    all.checked = some && listed().filter(isVariable).every(isOn);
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

/** Dates written as text, and lists, can be no variable whatever the user says. */
function canBeUsed({ type, is_numeric }) {
  return type !== "nested" && (type !== "timestamp" || is_numeric);
}

function isTicked({ columns, exclude, interventions }, column) {
  const { name } = column;
  if (name === interventions?.column || exclude?.includes(name) || !canBeUsed(column)) return false;
  return columns?.includes(name) ?? isVariable(column);
}

/** `exclude` says it most briefly, but only `columns` brings back what the reader left out. */
function tick(draft, changed, on) {
  const { params } = draft;
  const names = new Set(changed.map(({ name }) => name));
  const isOn = (column) => (names.has(column.name) ? on : isTicked(params, column));
  const namesOf = (keep) => {
    const kept = columnsOf(draft)
      .filter(keep)
      .map(({ name }) => name);
    return kept.length ? kept : null;
  };
  // Text can be a node only as a category.
  const isCategory = (column) =>
    params.categorical?.includes(column.name) || (column.type === "text" && isOn(column));
  const isRevived = (column) => isOn(column) && !isVariable(column) && !isCategory(column);
  const isExcluded = (column) =>
    !isOn(column) &&
    column.name !== params.interventions?.column &&
    (isVariable(column) || params.exclude?.includes(column.name));
  draft.set({
    columns: columnsOf(draft).some(isRevived) ? namesOf(isOn) : null,
    exclude: namesOf(isExcluded),
    categorical: namesOf(isCategory),
  });
}

function columnRow(draft, name, isPaper, signal) {
  const row = html("tr");
  const current = () => columnsOf(draft).find((column) => column.name === name);
  const isMarked = () => draft.params.categorical?.includes(name) ?? false;

  function render() {
    const column = current();
    const { type, missing } = column;
    const ticked = isTicked(draft.params, column);
    const mark = (asCategory) => {
      const others = (draft.params.categorical ?? []).filter((other) => other !== name);
      draft.set({ categorical: asCategory ? [...others, name] : others });
    };
    const canMark = !isPaper && (isMarked() || ["number", "id", "text"].includes(type));
    const kinds = [
      [false, isMarked() ? "As read" : TYPES[type]],
      [true, TYPES.category],
    ];
    row.classList.toggle("unused", !ticked);
    refill(
      row,
      html(
        "td",
        html("input", {
          type: "checkbox",
          checked: ticked,
          disabled: name === draft.params.interventions?.column || !canBeUsed(column),
          "aria-label": `Use ${name}`,
          "data-key": "use",
          onchange: ({ target }) => tick(draft, [column], target.checked),
        }),
      ),
      html("th", { scope: "row" }, variable(name), html("p.hint", remarkOn(column))),
      html(
        "td",
        canMark
          ? select(kinds, isMarked(), mark, { "aria-label": `Take ${name} as`, "data-key": "kind" })
          : html("span.fixed", TYPES[type]),
      ),
      html(
        "td.figure",
        missing
          ? [whole(missing), " ", html("span.hint", share(missing / draft.table.rows))]
          : html("span.hint", "0"),
      ),
    );
  }

  draft.watch(
    () => current() && [current(), isMarked(), isTicked(draft.params, current())],
    render,
    signal,
  );
  return row;
}

function share(value) {
  return value < 0.01 ? "(<1%)" : `(${percent(value)})`;
}

/** Its first values, by which a misread decimal mark shows at once, or why it is left out. */
function remarkOn({ used, reason, levels, examples }) {
  if (!used) return reason === "excluded" ? "Left out" : `Left out: ${reason}`;
  if (!levels) return examples.map((value) => Number(value.toPrecision(8))).join(" · ");
  const more = levels.length - VALUES_SHOWN;
  return levels.slice(0, VALUES_SHOWN).join(" · ") + (more > 0 ? ` and ${more} more` : "");
}
