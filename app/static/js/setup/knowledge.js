// What the user knows beforehand: tiers, and forbidden and required edges.

import { ruleChip, sameRule, without } from "../rules.js";
import { button, chip, iconButton, select, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { namePicker } from "../ui/picker.js";

export function tiersCard(draft) {
  const holder = html("div.stack");
  const { tiers, others } = draft;
  const newTier = () => {
    const othersComeLast = tiers.at(-1).names.includes(others);
    tiers.splice(tiers.length - Number(othersComeLast), 0, { names: [], closed: false });
  };
  const change = (action) => (value) => {
    action(value);
    render();
  };

  function tierBox(tier, index) {
    const title = `Tier ${index + 1}`;
    const key = `tier-${index}`;
    const placed = new Set(tiers.flatMap(({ names }) => names));
    const add = change((name) => (tier.names = [...tier.names, name]));
    const member = (name) =>
      chip(
        name === others ? "All the others" : variable(name),
        `Remove ${name} from ${title}`,
        change(() => (tier.names = tier.names.filter((other) => other !== name))),
      );
    const close = ({ target }) => (tier.closed = target.checked);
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
          iconButton(
            "close",
            `Remove ${title}`,
            change(() => tiers.splice(index, 1)),
          ),
      ),
      tier.names.length > 0 && html("ul.chips", tier.names.map(member)),
      namePicker(
        "Add a variable",
        () => draft.variables().filter((name) => !placed.has(name)),
        add,
        { "data-key": key },
      ),
      (tier.closed || tier.names.length > 1) &&
        html(
          "label.tick.hint",
          html("input", { type: "checkbox", checked: tier.closed, onchange: close }),
          "No edges within this tier",
        ),
    );
  }

  function render() {
    refill(
      holder,
      tiers.map(tierBox),
      button("Add a tier", change(newTier), {
        kind: "quiet small more",
        icon: "plus",
        "data-key": "add",
      }),
    );
  }

  render();
  return html(
    "section.card.stack",
    html("h2", "Tiers"),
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

  function pick(name) {
    if (next.cause === null) next.cause = name;
    else {
      const rule = { ...next, effect: name };
      if (!draft.rules.some((other) => sameRule(rule, other))) draft.rules.push(rule);
      next.cause = null;
    }
    render();
  }

  function render() {
    const remove = (rule) => {
      draft.rules = without(draft.rules, [rule]);
      render();
    };
    const restart = () => {
      next.cause = null;
      render();
    };
    const kinds = [
      ["forbidden", "Forbid"],
      ["required", "Require"],
    ];
    const names = () => draft.variables().filter((name) => name !== next.cause);
    refill(
      holder,
      draft.rules.length > 0 &&
        html(
          "ul.chips",
          draft.rules.map((rule) => ruleChip(rule, () => remove(rule))),
        ),
      html(
        "div.new-rule",
        select(kinds, next.kind, (kind) => (next.kind = kind), { "aria-label": "Kind of rule" }),
        next.cause !== null &&
          html("ul.chips", chip([variable(next.cause), " →"], "Choose another cause", restart)),
        namePicker(next.cause === null ? "Choose the cause" : "Choose the effect", names, pick, {
          "data-key": "pick",
        }),
      ),
    );
  }

  render();
  return html("section.card.stack", html("h2", "Forbidden and required edges"), holder);
}
