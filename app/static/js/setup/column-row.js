// One column in the table of columns: whether it is used, and what it is taken to be.

import { firstLevels, KINDS, kindOf, roleOf } from "../kinds.js";
import { select, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { percent, whole } from "../ui/format.js";
import { canBeUsed, columnsOf, isTicked, keyOf, tick } from "./variables.js";

const TYPES = { ...KINDS, timestamp: "Date or time", id: "Id", text: "Text", nested: "Nested" };
const KEYS = {
  unit: ["Unit", "Says whose row it is"],
  time: ["Time", "Says when each row was"],
  condition: ["Condition", "Says which experiment a row is from"],
};
const WITH_LEVELS = ["yes_no", "ordinal", "category"];

export function columnRow(draft, name, isPaper, signal) {
  const row = html("tr");
  const state = () => {
    const column = columnsOf(draft).find((column) => column.name === name);
    const node = draft.table.nodes.find((node) => node.name === name);
    return (
      column && {
        column,
        node,
        key: keyOf(draft, name),
        ticked: isTicked(draft, column),
        chosen: chosenKind(draft.params, name),
      }
    );
  };

  function render() {
    const { column, node, key, ticked, chosen } = state();
    const kind = chosen ?? (node ? kindOf(node) : column.type);
    const choices = isPaper || key ? [] : kindsFor(column, kind, chosen !== null);
    const box = html("input", {
      type: "checkbox",
      checked: ticked,
      disabled: key !== null || !canBeUsed(column),
      "aria-label": `Use ${name}`,
      "data-key": "use",
      onchange: () => tick(draft, [column], box.checked),
    });
    const attributes = { "aria-label": `Take ${name} as`, "data-key": "kind" };
    row.classList.toggle("unused", !ticked && !key);
    refill(
      row,
      html("td", box),
      html(
        "th",
        { scope: "row" },
        variable(name),
        html("p.hint", key ? KEYS[key][1] : remarkOn(column, node)),
      ),
      html(
        "td",
        choices.length > 1
          ? select(choices, kind, (choice) => takeAs(draft, column, choice), attributes)
          : html("span.fixed", key ? KEYS[key][0] : TYPES[kind]),
      ),
      html("td.figure", missingCells(column.missing, draft.table.rows)),
    );
  }

  draft.watch(state, render, signal);
  return row;
}

/** The kind that the user has asked for, or null. */
function chosenKind({ kinds, scales, categorical }, name) {
  const own = (values) => (values && Object.hasOwn(values, name) ? values[name] : null);
  if (own(scales) === "log") return "log";
  return own(kinds) ?? (categorical?.includes(name) ? "category" : null);
}

function kindsFor({ type, levels }, current, isChosen) {
  const possible = {
    number: Object.keys(KINDS),
    category: WITH_LEVELS.filter((kind) => kind !== "yes_no" || levels?.length === 2),
    id: ["category"],
    text: ["category"],
  };
  const kinds = [...new Set([...(possible[type] ?? []), current])].map((kind) => [
    kind,
    TYPES[kind],
  ]);
  return isChosen ? [...kinds, [null, "Detect again"]] : kinds;
}

function takeAs(draft, { name, type }, choice) {
  const { kinds, scales, categorical } = draft.params;
  const put = (values, value) => {
    const others = Object.entries(values ?? {}).filter(([other]) => other !== name);
    const entries = value ? [...others, [name, value]] : others;
    return entries.length ? Object.fromEntries(entries) : null;
  };
  // Ids and free text have labels only if the reader is told to keep them.
  const isLabelled =
    choice !== null && (["id", "text"].includes(type) || categorical?.includes(name));
  const labelled = [
    ...(categorical ?? []).filter((other) => other !== name),
    ...(isLabelled ? [name] : []),
  ];
  draft.set({
    kinds: put(kinds, choice === "log" ? "number" : choice),
    scales: put(scales, { log: "log", number: "linear" }[choice]),
    categorical: labelled.length ? labelled : null,
  });
}

function missingCells(missing, rows) {
  if (!missing) return html("span.hint", "0");
  return [
    whole(missing),
    " ",
    html("span.hint", `(${missing < rows / 100 ? "<1%" : percent(missing / rows)})`),
  ];
}

/** Its first values, by which a misread decimal mark shows at once, or why it is left out. */
function remarkOn({ used, reason, levels, examples }, node) {
  if (!used) return reason === "excluded" ? "Left out" : `Left out: ${reason}`;
  const named = node?.levels ?? levels;
  const values = named
    ? firstLevels(named)
    : examples.map((value) => Number(value.toPrecision(8))).join(" · ");
  return (node && roleOf(node)) ?? values;
}
