// Experiments: which column labels each row's condition, and what each condition set by force.

import { get } from "../api.js";
import { chip, field, select, showInSteps, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { loading } from "../ui/loading.js";
import { namePicker } from "../ui/picker.js";

const STEP = 20;
const SAMPLED_ROWS = 5000;

export function interventionsCard(draft, datasetId) {
  const chooser = html("div");
  const conditions = html("div.stack");

  function showChooser() {
    const names = draft.columns
      .filter(
        ({ name, type }) =>
          type === "category" || draft.categorical.has(name) || name === draft.condition,
      )
      .map(({ name }) => [name, name]);
    const choose = (name) => {
      draft.condition = name;
      draft.targets.clear();
      draft.changed();
      showConditions();
    };
    const control = select([[null, "None"], ...names], draft.condition, choose, {
      "data-key": "condition",
    });
    refill(
      chooser,
      names.length
        ? field("Condition column", control, "The column that says which experiment a row is from.")
        : html(
            "p.hint",
            "If some rows come from experiments, mark the column that labels them as a category.",
          ),
    );
  }

  async function labels() {
    const { name, levels } = draft.columns.find((column) => column.name === draft.condition);
    if (levels) return levels;
    const { columns } = await get(`datasets/${datasetId}/sample`, {
      columns: name,
      categorical: name,
      count: SAMPLED_ROWS,
    });
    const found = Object.values(columns)[0]
      .filter((value) => value !== null)
      .map(String);
    return [...new Set([...draft.targets.keys(), ...found])].sort(
      new Intl.Collator("en", { numeric: true }).compare,
    );
  }

  function showConditions() {
    const list = (found) => {
      const boxes = html("div.stack");
      const hint = html(
        "p.hint",
        "Name the variables that each condition set by force. With none, its rows are plain observations.",
      );
      return html(
        "div.stack",
        hint,
        boxes,
        showInSteps(boxes, found, (label) => conditionBox(draft, label), STEP),
      );
    };
    conditions.hidden = draft.condition === null;
    refill(conditions, !conditions.hidden && loading(labels, list));
  }

  draft.addEventListener("columns", showChooser);
  showChooser();
  showConditions();
  return html("section.card.stack", html("h2", "Interventions"), chooser, conditions);
}

function conditionBox(draft, label) {
  const box = html("div.group", { role: "group", "aria-label": label });
  function set(names) {
    draft.targets.set(label, names);
    const member = (name) =>
      chip(variable(name), `Remove ${name}`, () => set(names.filter((other) => other !== name)));
    const free = () => draft.variables().filter((name) => !names.includes(name));
    refill(
      box,
      html("h3", variable(label)),
      names.length > 0 && html("ul.chips", names.map(member)),
      namePicker("Add a variable", free, (name) => set([...names, name]), { "data-key": "pick" }),
    );
  }
  set(draft.targets.get(label) ?? []);
  return box;
}
