// What the user knows beforehand, in full: tiers, and forbidden and required edges.

import {
  overruled,
  rulesOf,
  tiersOf,
  wildcardFor,
  without,
  withRules,
  withTiers,
} from "../knowledge.js";
import { button, chip, foldedCard, iconButton, select, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { nameChips, namePicker } from "../ui/picker.js";
import { ruleChip } from "../ui/rule-chip.js";
import { columnsOf, variablesOf } from "./variables.js";

const KINDS = [
  ["forbidden", "Forbid"],
  ["required", "Require"],
];

export function tiersCard(draft) {
  const holder = html("div.stack");
  const wildcard = () => wildcardFor(columnsOf(draft).map(({ name }) => name));
  const set = (tiers) => draft.set({ knowledge: withTiers(draft.params.knowledge, tiers) });

  function tierBox(tier, index, tiers) {
    const title = `Tier ${index + 1}`;
    const key = `tier-${index}`;
    const others = wildcard();
    const placed = new Set(tiers.flatMap(({ names }) => names));
    const change = (changes) => set(tiers.with(index, { ...tier, ...changes }));
    const add = (name) => change({ names: [...tier.names, name] });
    const onchange = ({ target }) => change({ closed: target.checked });
    return html(
      "div.group",
      { role: "group", "aria-label": title },
      html(
        "div.actions",
        html("h3", title),
        !placed.has(others) &&
          button("Add all the others", () => add(others), {
            kind: "quiet small",
            "data-key": `${key}-others`,
          }),
        tiers.length > 2 &&
          iconButton("close", `Remove ${title}`, () => set(tiers.toSpliced(index, 1))),
      ),
      nameChips(
        tier.names,
        (names) => change({ names }),
        (name) => (name === others ? "All the others" : variable(name)),
      ),
      namePicker(
        "Add a variable",
        () => variablesOf(draft).filter((name) => !placed.has(name)),
        add,
        { "data-key": key },
      ),
      (tier.closed || tier.names.length > 1) &&
        html(
          "label.tick.hint",
          html("input", {
            type: "checkbox",
            checked: tier.closed,
            onchange,
            "data-key": `${key}-closed`,
          }),
          "No edges within this tier",
        ),
    );
  }

  function render() {
    const tiers = tiersOf(draft.params.knowledge, wildcard());
    const beforeOthers = tiers.findIndex(({ names }) => names.includes(wildcard()));
    const add = () =>
      set(tiers.toSpliced(beforeOthers < 0 ? tiers.length : beforeOthers, 0, { names: [] }));
    refill(
      holder,
      tiers.map(tierBox),
      button("Add a tier", add, { kind: "quiet small more", icon: "plus", "data-key": "add" }),
    );
  }

  draft.watch(() => [draft.params.knowledge, wildcard()], render);
  const { tiers = [], closed_tiers = [] } = draft.params.knowledge ?? {};
  return foldedCard(
    "Tiers",
    // The two questions show up to three tiers by themselves.
    tiers.length > 3 || closed_tiers.length > 0,
    html(
      "p.hint",
      "What comes first? Nothing causes a variable in an earlier tier. A variable in no tier is free.",
    ),
    holder,
  );
}

export function rulesCard(draft) {
  const holder = html("div.stack");
  const next = { kind: "forbidden", cause: null };
  const rules = () => rulesOf(draft.params.knowledge);
  const set = (changed) => draft.set({ knowledge: withRules(draft.params.knowledge, changed) });

  function setCause(cause) {
    next.cause = cause;
    render();
  }

  function pick(name) {
    if (next.cause === null) return setCause(name);
    set(overruled(rules(), [{ ...next, effect: name }]));
    setCause(null);
  }

  function render() {
    const hasCause = next.cause !== null;
    const names = () => variablesOf(draft).filter((name) => name !== next.cause);
    const ruleChips = rules().map((rule) => ruleChip(rule, () => set(without(rules(), [rule]))));
    refill(
      holder,
      ruleChips.length > 0 && html("ul.chips", ruleChips),
      html(
        "div.new-rule",
        select(KINDS, next.kind, (kind) => (next.kind = kind), { "aria-label": "Kind of rule" }),
        hasCause &&
          html(
            "ul.chips",
            chip([variable(next.cause), " →"], "Choose another cause", () => setCause(null)),
          ),
        namePicker(hasCause ? "Choose the effect" : "Choose the cause", names, pick, {
          "data-key": "pick",
          "data-awaited": hasCause,
        }),
      ),
    );
  }

  draft.watch(rules, render);
  return foldedCard("Forbidden and required edges", rules().length > 0, holder);
}
