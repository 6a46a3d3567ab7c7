// The What if tab: set columns by force, and see what would have moved in the table's own rows.

import { get } from "../api.js";
import { isPast } from "../result/corrections.js";
import { linkTo } from "../result/selection.js";
import { field, iconButton, noteList, select, showInSteps } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";
import { beforeAndAfter, change, signClass } from "../ui/format.js";
import { loading } from "../ui/loading.js";
import { namePicker } from "../ui/picker.js";
import { plainly } from "../wording.js";
import { outcomeIn } from "./drivers.js";
import { besideGraph, spotlight } from "./frame.js";

const STEP = 12;
const MOST_DRAWN = 12;
// In the address each setting is `set.column=value`; one that has no value yet is `set.column=?`.
const PREFIX = "set.";
const UNSET = "?";

export function whatIfPage(context) {
  const { job, result, graph, columns, view, signal } = context;
  const fields = html("div.stack");
  const answer = html("div.parts", { "aria-live": "polite" });
  const names = () => view.names(PREFIX).filter((name) => columns.has(name));
  const settings = () =>
    names()
      .filter((name) => view.get(PREFIX + name) !== UNSET)
      .map((name) => `${name}=${view.get(PREFIX + name)}`);
  const free = () =>
    result.nodes.filter((name) => !isPast(result, name) && !names().includes(name));
  const add = (name) => {
    view.go({ [PREFIX + name]: UNSET });
    [...fields.querySelectorAll("input, select")].at(-1).focus();
  };
  const { element, stage } = besideGraph(context, "What if", [
    html(
      "header",
      html("h2", "What if…"),
      html("p.hint", "Give a column the same value in every row, and see what would have moved."),
    ),
    html("div.stack", fields, namePicker("Choose a column to set", free, add)),
    answer,
  ]);

  function present(asked, { statement, changes, notes }) {
    if (JSON.stringify(asked) !== JSON.stringify(settings())) return null;
    const outcome = outcomeIn(context);
    const { true: given = [], false: others = [] } = Object.groupBy(
      changes,
      ({ is_set }) => is_set,
    );
    const moves = mainMoves(others, outcome);
    const tags = new Map([
      ...given.map(({ column }) => [column, { kind: "set", text: "set" }]),
      ...moves.slice(0, MOST_DRAWN).map((moved) => [moved.column, tagOf(moved)]),
    ]);
    spotlight(stage, graph, graph.among([...tags.keys()]), { tags });
    const isStill = outcome !== null && !changes.some(({ column }) => column === outcome);
    const body = html("tbody");
    const head = html(
      "tr",
      html("th", "On average"),
      ["Was", "Would be", "Change"].map((label) => html("th.figure", label)),
    );
    return html(
      "div.stack",
      !moves.length && html("p", plainly(statement)),
      moves.length > 0 && isStill && html("p", linkTo(view, outcome), " would not move."),
      moves.length > 0 && html("table.compact", html("thead", head), body),
      showInSteps(body, moves, (moved) => row(view, moved), STEP),
      notes.length > 0 && noteList(notes, "warning"),
    );
  }

  let question = new AbortController();
  view.watchValue(names, (chosen) =>
    refill(
      fields,
      chosen.map((name) => setting(context, name)),
    ),
  );
  view.watchValue(settings, (set) => {
    question.abort();
    question = new AbortController();
    const options = { signal: AbortSignal.any([signal, question.signal]) };
    const load = () => get(`jobs/${job.id}/what-if`, { set }, options);
    fill(answer, set.length > 0 && loading(load, (reply) => present(set, reply)));
    // What the last answer marked no longer holds.
    spotlight(stage, graph, graph.among(graph.isLarge ? names() : []));
  });
  return element;
}

function setting({ columns, view }, name) {
  const { kind, levels } = columns.get(name);
  const key = PREFIX + name;
  const set = (value) => view.adjust({ [key]: value === "" ? UNSET : value });
  const control =
    levels && kind !== "count"
      ? select(
          [[UNSET, "Choose a value"], ...levels.map((level) => [level, level])],
          view.get(key),
          set,
        )
      : html("input", {
          type: "number",
          step: "any",
          placeholder: "A value, then Enter",
          value: view.get(key) === UNSET ? null : view.get(key),
          onchange: ({ target }) => set(target.value),
        });
  return html(
    "div.setting",
    field(name, control),
    iconButton("close", `Do not set ${name}`, () => view.go({ [key]: null })),
  );
}

function difference({ level, before, after }) {
  return change(after - before, level !== null) + (level === null ? "" : " pts");
}

/** One for each column, the outcome first. Of a category, the level whose share moves most. */
function mainMoves(changes, outcome) {
  const size = ({ before, after }) => Math.abs(after - before);
  return [...Map.groupBy(changes, ({ column }) => column).values()]
    .map((levels) => levels.reduce((most, moved) => (size(moved) >= size(most) ? moved : most)))
    .sort((a, b) => (b.column === outcome) - (a.column === outcome));
}

function tagOf(moved) {
  const text = moved.level === null ? difference(moved) : `${moved.level} ${difference(moved)}`;
  return { kind: signClass(moved.after - moved.before), text };
}

function row(view, moved) {
  const { column, level, before, after } = moved;
  return html(
    "tr",
    html(
      "th",
      { scope: "row" },
      linkTo(view, column),
      level !== null && html("span.hint", ` is ${level}`),
    ),
    beforeAndAfter(before, after, level !== null).map((text) => html("td.figure", text)),
    html("td.figure", html("strong", difference(moved))),
  );
}
