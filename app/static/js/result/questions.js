// The open directions that matter most, as questions. An answer forbids the other direction.

import { overruled, without } from "../knowledge.js";
import { button, showInSteps, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { ruleName, rulesIn, setRules } from "./corrections.js";

const STEP = 3;

/** `first` are the edges to ask about before the others, which go by strength. */
export function openQuestions(context, first = []) {
  const open = context.graph.edges.filter((edge) => !edge.oriented);
  if (!open.length) return null;
  const list = html("ul.stack");
  const ranked = [...new Set([...first, ...open])];
  return html(
    "section",
    html("h3", "Questions for you"),
    html("p.hint", "These go together, but the data cannot tell which drives which. Do you know?"),
    list,
    showInSteps(list, ranked, (edge) => question(context, edge), STEP),
  );
}

function question({ result, draft, signal }, { source, target }) {
  const forbid = (cause, effect) => ({
    kind: "forbidden",
    cause: ruleName(result, cause),
    effect: ruleName(result, effect),
  });
  const answer = (cause, effect) => {
    const [mine, other] = [forbid(effect, cause), forbid(cause, effect)];
    const holds = () => !without([mine], rulesIn(draft)).length;
    const choose = () => {
      const rest = without(rulesIn(draft), [mine, other]);
      setRules(draft, holds() ? rest : overruled(rest, [mine]));
    };
    const element = button(
      [variable(cause), " ", html("span.hint", "drives"), " ", variable(effect)],
      choose,
    );
    draft.watch(holds, () => (element.ariaPressed = holds()), signal);
    return element;
  };
  return html(
    "li",
    html(
      "div.overrule",
      { role: "group", "aria-label": `${source} or ${target}` },
      answer(source, target),
      answer(target, source),
    ),
  );
}
