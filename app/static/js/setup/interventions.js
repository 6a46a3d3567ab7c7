// Experiments: which column labels each row's condition, and what each condition set by force.

import { field, foldedCard, select, showInSteps, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { nameChips, namePicker } from "../ui/picker.js";
import { columnsOf, variablesOf } from "./variables.js";

const STEP = 20;

export function interventionsCard(draft) {
  const chooser = html("div");
  const conditions = html("div.stack");
  const chosen = () => draft.params.interventions?.column ?? null;
  const candidates = () =>
    columnsOf(draft)
      .filter(({ type, name }) => type !== "nested" || name === chosen())
      .map(({ name }) => name);
  const labels = () => columnsOf(draft).find(({ name }) => name === chosen())?.levels ?? [];

  function showChooser() {
    const choose = (column) =>
      draft.set({ interventions: column === null ? null : { column, targets: {} } });
    const choices = [[null, "None"], ...candidates().map((name) => [name, name])];
    const control = select(choices, chosen(), choose, { "data-key": "condition" });
    refill(
      chooser,
      field("Condition column", control, "The column that says which experiment a row is from."),
    );
  }

  function showConditions() {
    const boxes = html("div.stack");
    conditions.hidden = !labels().length;
    refill(
      conditions,
      html(
        "p.hint",
        "Name the variables that each condition set by force. With none, its rows are plain observations.",
      ),
      boxes,
      showInSteps(boxes, labels(), (label) => conditionBox(draft, label), STEP),
    );
  }

  draft.watch(() => [chosen(), candidates()], showChooser);
  draft.watch(() => [chosen(), labels()], showConditions);
  return foldedCard("Interventions", chosen() !== null, chooser, conditions);
}

function conditionBox(draft, label) {
  const box = html("div.group", { role: "group", "aria-label": label });
  const all = () => new Map(Object.entries(draft.params.interventions?.targets ?? {}));
  const names = () => all().get(label) ?? [];
  const set = (changed) => {
    const targets = Object.fromEntries(
      [...all().set(label, changed)].filter(([, list]) => list.length),
    );
    draft.set({ interventions: { ...draft.params.interventions, targets } });
  };
  const free = () => variablesOf(draft).filter((name) => !names().includes(name));
  draft.watch(names, () =>
    refill(
      box,
      html("h3", variable(label)),
      nameChips(names(), set),
      namePicker("Add a variable", free, (name) => set([...names(), name]), { "data-key": "pick" }),
    ),
  );
  return box;
}
