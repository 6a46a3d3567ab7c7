// What a row is: whose it is, when it was, and how far back its causes may lie.

import { asOutcome, outcomeOf } from "../knowledge.js";
import { field } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { choiceControl } from "./bound.js";
import { columnsOf } from "./variables.js";

const LAGS = [
  [0, "None"],
  ["auto", "Choose from the data"],
  ...[1, 2, 3, 7, 12, 24].map((lags) => [lags, `Up to ${lags} back`]),
];

export function rowsCard(draft, isPaper) {
  const key = (name) => {
    const automatic = () => {
      const taken = draft.table?.[name] ?? [];
      const isAutomatic = [undefined, "auto"].includes(draft.params[name]);
      return isAutomatic ? `${taken.join(", ") || "None"} (detected)` : "Detect";
    };
    const names = () => columnsOf(draft).map((column) => [column.name, column.name]);
    return choiceControl(draft, name, () => [["auto", automatic()], [null, "None"], ...names()]);
  };
  const withLags = (lags) => {
    const { knowledge } = draft.params;
    const outcome = outcomeOf(
      knowledge,
      columnsOf(draft).map(({ name }) => name),
    );
    if (outcome === null) return { lags };
    return {
      lags,
      knowledge: { ...knowledge, tiers: knowledge.tiers.with(-1, [asOutcome(outcome, lags)]) },
    };
  };
  return html(
    "section.card.stack",
    html("h2", "Rows"),
    html(
      "div.fields",
      !isPaper && [
        field("Unit", key("unit"), "Whose row it is: a store, a patient."),
        field("Time", key("time"), "When it was. Trends and cycles are allowed for."),
      ],
      field(
        "Delayed effects",
        choiceControl(draft, "lags", () => LAGS, { set: withLags }),
        "Of earlier rows on later ones.",
      ),
    ),
  );
}
