// How a file is read: the controls for it, and the ways on when it cannot be.

import { button, field, noteList, select } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { faultyColumn, READING_LABELS, suggestedOptions } from "../wording.js";
import { amountControl, choiceControl } from "./bound.js";

const DETECT = [null, "Detect"];
const CHOICES = {
  delimiter: [
    DETECT,
    [",", "Comma"],
    [";", "Semicolon"],
    ["\t", "Tab"],
    ["|", "Pipe"],
    [" ", "Spaces"],
  ],
  decimal: [DETECT, [".", "Point: 1.5"], [",", "Comma: 1,5"]],
  encoding: [
    DETECT,
    ["utf-8", "UTF-8"],
    ["utf-16", "UTF-16"],
    ["cp1252", "Western European"],
    ["cp1250", "Central European"],
    ["cp1251", "Cyrillic"],
    ["cp1253", "Greek"],
    ["cp1254", "Turkish"],
    ["cp1255", "Hebrew"],
    ["cp1256", "Arabic"],
    ["cp932", "Japanese"],
    ["cp949", "Korean"],
    ["gb18030", "Chinese, simplified"],
    ["big5", "Chinese, traditional"],
  ],
  date_order: [DETECT, ["day-first", "Day first"], ["month-first", "Month first"]],
};

const HEADER_ROW = { type: "number", min: 0, placeholder: "Detect; 0 for none" };

/** Each control acts at once, so that what is shown is what is read. */
export function readingCard(draft) {
  const notes = html("div");
  const fields = html("div.fields");
  const details = html("details", html("summary", "Read the file another way"), fields);
  const sheets = () => {
    const { sheet, sheets } = draft.table;
    // While none is chosen, the one that was read stands for that.
    const isChosen = (draft.params.sheet ?? null) !== null;
    return sheets.map((name) => [isChosen || name !== sheet ? name : null, name]);
  };
  const names = () => {
    const { format = "text", sheets = [], columns = [] } = draft.table ?? {};
    const isText = !sheets.length && !["parquet", "arrow", "npy", "json"].includes(format);
    return [
      sheets.length > 0 && "sheet",
      (isText || sheets.length > 0) && "header_row",
      isText && "delimiter",
      "decimal",
      isText && "encoding",
      columns.some(({ type }) => type === "timestamp") && "date_order",
    ].filter(Boolean);
  };
  const control = (name) =>
    name === "header_row"
      ? amountControl(draft, name, HEADER_ROW, null)
      : choiceControl(draft, name, () => CHOICES[name] ?? sheets(), { unset: null });
  draft.watch(names, () =>
    refill(
      fields,
      names().map((name) => field(READING_LABELS[name], control(name))),
    ),
  );
  // Why a column is left out is said in its own row.
  const onFile = () => (draft.table?.notes ?? []).filter(({ code }) => !code.endsWith("_column"));
  draft.watch(onFile, () => {
    notes.hidden = !onFile().length;
    refill(notes, noteList(onFile()));
  });
  details.open =
    draft.table?.sheets.length > 1 || names().some((name) => (draft.params[name] ?? null) !== null);
  return html("section.card.stack", html("h2", "How the file was read"), notes, details);
}

function readingField(name, value, set) {
  const isRow = name === "header_row";
  const onchange = ({ target }) => {
    const text = target.value.trim();
    set({ [name]: text === "" ? null : isRow ? Number(text) : text });
  };
  return field(
    READING_LABELS[name],
    name in CHOICES
      ? select(CHOICES[name], value ?? null, (choice) => set({ [name]: choice }))
      : html("input", { value, placeholder: "Its name", onchange, ...(isRow && HEADER_ROW) }),
  );
}

/**
 * Only what can settle the reader's complaint, `detail`; nothing if only a better file can.
 * `set(changes)` reads the file again. `others` are options to offer in any case.
 */
export function readingRemedies(detail, options, set, others = []) {
  const column = faultyColumn(detail);
  const add = (list) => () => set({ [list]: [...(options[list] ?? []), column] });
  // A stray cell in one line is no matter of settings, once the lines above it have split evenly.
  const isStrayLine = /^Line \d{2,} has /.test(detail);
  const suggested = isStrayLine ? [] : suggestedOptions(detail);
  const names = new Set([...suggested, ...others]);
  return [
    column !== null &&
      html(
        "div.actions",
        button("Leave that column out", add("exclude")),
        detail.includes("categorical") && button("Take it as a category", add("categorical")),
      ),
    names.size > 0 &&
      html(
        "div.card.fields",
        [...names].map((name) => readingField(name, options[name], set)),
      ),
  ];
}
