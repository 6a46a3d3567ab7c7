// The table of columns: how each was read, whether to use it, and whether it is a category.

import { get } from "../api.js";
import { searchBox, select, showInSteps, variable } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { percent, whole } from "../ui/format.js";
import { isVariable } from "./draft.js";

const STEP = 50;
const SEARCHABLE = 15;
const VALUES_SHOWN = 4;
// A sample costs a pass over the whole file.
const MOST_BYTES_PREVIEWED = 100e6;
const TYPES = {
  number: "Number",
  category: "Category",
  timestamp: "Timestamp",
  id: "Id",
  text: "Text",
  nested: "Nested",
};

export function columnsCard(draft, dataset) {
  const tally = html("span.hint", { role: "status" });
  const all = html("input", {
    type: "checkbox",
    "aria-label": "Use all the listed columns",
    onchange: tickAll,
  });
  const body = html("tbody");
  const footer = html("div");
  const rowUpdates = new Set();
  const examples = new Map();
  let listed = draft.columns;

  function tickAll() {
    for (const column of listed) {
      if (!all.checked) draft.ticked.delete(column.name);
      else if (isVariable(column)) draft.ticked.add(column.name);
    }
    draft.changed();
  }

  function update() {
    const ticked = listed.filter(({ name }) => draft.ticked.has(name)).length;
    all.checked =
      ticked > 0 && listed.filter(isVariable).every(({ name }) => draft.ticked.has(name));
    all.indeterminate = ticked > 0 && !all.checked;
    tally.textContent = `${whole(draft.variables().length)} of ${whole(draft.columns.length)} used`;
    for (const updateRow of rowUpdates) updateRow();
  }

  function list(text) {
    listed = draft.columns.filter(({ name }) =>
      name.toLowerCase().includes(text.trim().toLowerCase()),
    );
    rowUpdates.clear();
    fill(body);
    const more = showInSteps(
      body,
      listed,
      (column) => columnRow(draft, column, { rows: dataset.rows, examples, rowUpdates }),
      STEP,
    );
    fill(footer, listed.length ? more : html("p.hint", "No column matches."));
    update();
  }

  draft.addEventListener("columns", update);
  list("");
  loadExamples(dataset).then((found) => {
    for (const [name, values] of found) examples.set(name, values);
    update();
  });
  const head = html(
    "tr",
    html("th", all),
    html("th", "Column"),
    html("th", "Read as"),
    html("th.figure", "Missing"),
  );
  return html(
    "section.card.stack.columns",
    html("div.spread", html("h2", "Columns"), tally),
    draft.columns.length > SEARCHABLE &&
      searchBox("Filter columns", { oninput: ({ target }) => list(target.value) }),
    html("table", html("thead", head), body),
    footer,
  );
}

/** A few values of the first numeric columns, by which a misread decimal mark shows at once. */
async function loadExamples({ id, bytes, columns }) {
  const names = columns
    .filter(({ type, used }) => type === "number" && used)
    .slice(0, STEP)
    .map(({ name }) => name);
  if (bytes > MOST_BYTES_PREVIEWED || !names.length) return [];
  // The settings work without them, so a failure here is not worth the user's attention.
  const reply = await get(`datasets/${id}/sample`, { columns: names, count: VALUES_SHOWN }).catch(
    () => ({ columns: {} }),
  );
  return Object.entries(reply.columns);
}

function columnRow(draft, column, { rows, examples, rowUpdates }) {
  const { name, type, missing } = column;
  const toggle = (set, on) => (on ? set.add(name) : set.delete(name));
  const tick = html("input", {
    type: "checkbox",
    "aria-label": `Use ${name}`,
    onchange: () => {
      toggle(draft.ticked, tick.checked);
      // Text can be a node only as a category.
      if (type === "text") toggle(draft.categorical, tick.checked);
      draft.changed();
    },
  });
  const mark = (asCategory) => {
    toggle(draft.categorical, asCategory);
    toggle(draft.ticked, asCategory || isVariable(column));
    draft.changed();
  };
  const canMark = !draft.isPaper && ["number", "id", "text"].includes(type);
  const kind =
    canMark &&
    select(
      [
        [false, TYPES[type]],
        [true, TYPES.category],
      ],
      false,
      mark,
      { "aria-label": `Read ${name} as` },
    );
  const remark = html("p.hint");
  const row = html(
    "tr",
    html("td", tick),
    html("th", { scope: "row" }, variable(name), remark),
    html("td", kind || html("span.fixed", TYPES[type])),
    html(
      "td.figure",
      missing
        ? [whole(missing), " ", html("span.hint", share(missing / rows))]
        : html("span.hint", "0"),
    ),
  );
  const update = () => {
    const isCondition = name === draft.condition;
    tick.checked = draft.ticked.has(name) && !isCondition;
    tick.disabled = isCondition || type === "nested";
    if (kind) kind.selectedIndex = Number(draft.categorical.has(name));
    row.classList.toggle("unused", !tick.checked);
    remark.textContent = isCondition
      ? "Labels each row's condition"
      : remarkOn(column, tick.checked, examples.get(name));
  };
  rowUpdates.add(update);
  update();
  return row;
}

function share(value) {
  return value < 0.01 ? "(<1%)" : `(${percent(value)})`;
}

function remarkOn(column, ticked, examples = []) {
  if (!ticked && !isVariable(column)) return `Left out: ${column.reason}`;
  if (!column.levels) {
    const values = examples.filter((value) => value !== null);
    return values.map((value) => Number(value.toPrecision(8))).join(" · ");
  }
  const more = column.levels.length - VALUES_SHOWN;
  return column.levels.slice(0, VALUES_SHOWN).join(" · ") + (more > 0 ? ` and ${more} more` : "");
}
