// The main parameters. A field left empty takes the service's default.

import { field, select } from "../ui/controls.js";
import { html } from "../ui/dom.js";

const MODELS = [
  ["auto", "Automatic"],
  ["linear", "Straight lines"],
  ["additive", "Smooth curves"],
];
const NOISES = [
  ["unequal", "May differ"],
  ["equal", "Equal everywhere"],
];
const DATE_ORDERS = [
  [null, "Detect"],
  ["day-first", "Day first"],
  ["month-first", "Month first"],
];

export function parametersCard({ params, isPaper, columns }) {
  const choice = (name, choices) =>
    select(choices, params[name], (value) => (params[name] = value));
  const amount = (name, placeholder, limits) =>
    html("input", {
      type: "number",
      value: params[name],
      placeholder,
      min: 0,
      oninput: ({ target }) =>
        (params[name] = target.value === "" ? undefined : target.valueAsNumber),
      ...limits,
    });
  return html(
    "section.card.stack",
    html("h2", "Parameters"),
    html(
      "div.fields",
      field("Bootstrap", amount("bootstrap", "0"), "Resamples. 100 gives each edge a confidence."),
      field("Lags", amount("lags", "0"), "If rows follow in time: how many to look back."),
      !isPaper && [
        field("Model", choice("model", MODELS), "The shape of an effect."),
        field("Sparsity", amount("sparsity", "1", { step: "any" }), "Higher gives fewer edges."),
      ],
    ),
    html(
      "details",
      html("summary", "More"),
      html(
        "div.fields",
        !isPaper && [
          field(
            "Noise",
            choice("noise", NOISES),
            "Equal noise settles every direction, if it is true.",
          ),
          field("Effort", amount("effort", "1", { step: "any" }), "Multiplies the search budget."),
        ],
        field(
          "Time limit",
          amount("time_limit", "None", { step: "any" }),
          "Seconds, then the best graph so far.",
        ),
        field("Seed", amount("seed", "0"), "The same seed repeats a run."),
        columns.some(({ type }) => type === "timestamp") &&
          field("Dates", choice("date_order", DATE_ORDERS), "How lags read 01/02/2026."),
      ),
    ),
  );
}
