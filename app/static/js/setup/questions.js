// Two plain questions. Their answers are the first and the last of the knowledge's tiers.

import { asOutcome, outcomeOf, tiersOf, wildcardFor, withTiers } from "../knowledge.js";
import { html, refill } from "../ui/dom.js";
import { nameChips, namePicker } from "../ui/picker.js";
import { columnsOf, variablesOf } from "./variables.js";

export function questionsCard(draft) {
  const holder = html("div.questions");
  const allNames = () => columnsOf(draft).map(({ name }) => name);

  function render() {
    const { knowledge } = draft.params;
    const wildcard = wildcardFor(allNames());
    const tiers = tiersOf(knowledge, wildcard);
    const outcome = outcomeOf(knowledge, allNames());
    const hasFirst = !tiers[0].names.includes(wildcard);
    const fixed = hasFirst ? tiers[0].names : [];
    const between = tiers.slice(Number(hasFirst), outcome === null ? undefined : -1);

    const answer = (nextFixed, nextOutcome) => {
      const moved = new Set([...nextFixed, nextOutcome]);
      const middle = between.map((tier) => ({
        ...tier,
        names: tier.names.filter((name) => !moved.has(name)),
      }));
      if (!middle.some(({ names }) => names.includes(wildcard))) middle.push({ names: [wildcard] });
      const first = { names: nextFixed, closed: hasFirst && tiers[0].closed };
      const last =
        nextOutcome === null ? [] : [{ names: [asOutcome(nextOutcome, draft.params.lags)] }];
      draft.set({ knowledge: withTiers(knowledge, [first, ...middle, ...last]) });
    };
    const free = () => variablesOf(draft).filter((n) => n !== outcome && !fixed.includes(n));
    refill(
      holder,
      question(
        "Which column is the outcome?",
        "The one you want to explain. It is taken to cause none of the others.",
        nameChips(outcome === null ? [] : [outcome], () => answer(fixed, null)),
        namePicker(
          outcome === null ? "Choose the outcome" : "Choose another outcome",
          free,
          (name) => answer(fixed, name),
          { "data-key": "outcome" },
        ),
      ),
      question(
        "Which were fixed beforehand?",
        "Such as age, sex or the weather. None of the rest can have changed them.",
        nameChips(fixed, (left) => answer(left, outcome)),
        namePicker("Add a fixed column", free, (name) => answer([...fixed, name], outcome), {
          "data-key": "fixed",
        }),
      ),
    );
  }

  draft.watch(() => [draft.params.knowledge, allNames()], render);
  return html(
    "section.card.stack",
    html("div.spread", html("h2", "Two questions"), html("span.hint", "Optional")),
    html("p.hint", "Data alone often cannot tell a cause from its effect. Your answers can."),
    holder,
  );
}

function question(title, hint, chips, picker) {
  return html(
    "div.group",
    { role: "group", "aria-label": title },
    html("h3", title),
    html("p.hint", hint),
    picker,
    chips,
  );
}
