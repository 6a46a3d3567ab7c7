// Controls that each show one parameter of a draft, and change it.

import { fill, html } from "../ui/dom.js";

/** `choices()` gives [value, label] pairs. A value that was set elsewhere is offered too.
 * `set(choice)` gives the changes to make, if there is more to them than the one parameter. */
export function choiceControl(draft, name, choices, { unset = choices()[0][0], set } = {}) {
  const value = () => (draft.params[name] === undefined ? unset : draft.params[name]);
  const offered = () =>
    choices().some(([choice]) => choice === value())
      ? choices()
      : [...choices(), [value(), String(value())]];
  const control = html("select", {
    onchange: () => {
      const [choice] = offered()[control.selectedIndex];
      draft.set(set?.(choice) ?? { [name]: choice });
    },
  });
  const option = ([choice, label]) => html("option", { selected: choice === value() }, label);
  draft.watch(
    () => [value(), offered()],
    () => fill(control, offered().map(option)),
  );
  return control;
}

/** An empty field sets the parameter to `empty`. */
export function amountControl(draft, name, attributes, empty = undefined) {
  const typed = () => (control.value === "" ? empty : control.valueAsNumber);
  const control = html("input", {
    type: "number",
    min: 0,
    oninput: () => draft.set({ [name]: typed() }),
    ...attributes,
  });
  draft.watch(
    () => draft.params[name],
    () => {
      // Writing back what is being typed would turn "1.0" into "1".
      if (typed() !== draft.params[name]) control.value = draft.params[name] ?? "";
    },
  );
  return control;
}
