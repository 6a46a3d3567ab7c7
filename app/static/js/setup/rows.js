// What a row is: whose it is, when it was, and how far back its causes may lie.

import { field } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { choiceControl } from "./bound.js";

const LAGS = [[0, "No"], ...[1, 2, 3, 7, 12].map((lags) => [lags, `Up to ${lags} back`])];

export function rowsCard(draft) {
  return html(
    "section.card.stack",
    html("h2", "Rows"),
    field(
      "Delayed effects",
      choiceControl(draft, "lags", () => LAGS),
      "Can earlier rows act on later ones?",
    ),
  );
}
