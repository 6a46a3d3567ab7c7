// The main parameters. A field left empty takes the service's default.

import { field, foldedCard } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { amountControl, choiceControl } from "./bound.js";

const MODELS = [
  ["auto", "Automatic"],
  ["linear", "Straight lines"],
  ["additive", "Smooth curves"],
];
const NOISES = [
  ["unequal", "May differ"],
  ["equal", "Equal everywhere"],
];
const HIDDEN = [
  ["auto", "Look for them"],
  [0, "Do not look"],
];

export function parametersCard(draft, isPaper) {
  const choice = (name, choices) => choiceControl(draft, name, () => choices);
  const amount = (name, placeholder, step) => amountControl(draft, name, { placeholder, step });
  return foldedCard(
    "Parameters",
    draft.params.bootstrap > 0,
    html(
      "div.fields",
      field("Bootstrap", amount("bootstrap", "0"), "Resamples. 100 gives each edge a confidence."),
      !isPaper && [
        field("Sparsity", amount("sparsity", "1", "any"), "Higher gives fewer edges."),
        field("Model", choice("model", MODELS), "The shape of an effect."),
        field("Hidden causes", choice("hidden", HIDDEN), "Common causes that no column records."),
        field(
          "Noise",
          choice("noise", NOISES),
          "Equal noise settles every direction, if it is true.",
        ),
        field("Effort", amount("effort", "1", "any"), "Multiplies the search budget."),
      ],
      field(
        "Time limit",
        amount("time_limit", "None", "any"),
        "Seconds, then the best graph so far.",
      ),
      field("Seed", amount("seed", "0"), "The same seed repeats a run."),
    ),
  );
}
