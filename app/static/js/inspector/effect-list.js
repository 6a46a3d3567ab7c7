// Total effects, ranked: each with what is changed, what follows, and how sure that is.

import { linkTo } from "../result/selection.js";
import { bar, showInSteps, variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { change, number, signClass, value } from "../ui/format.js";
import { plainly } from "../wording.js";

const STEP = 8;

/** `end` is "source" for a list of causes, and "target" for a list of effects. */
export function effectList({ view }, effects, end) {
  const list = html("ul.rows.effects");
  const [{ target, level }] = effects;
  const outcome = level ? ["the chance that ", variable(target), ` is ${level}`] : variable(target);
  return [
    html(
      "p.hint",
      end === "source"
        ? ["How much ", outcome, " moves if each is changed"]
        : "How much each moves if this is changed",
      ", with the 95% interval.",
      effects.some((effect) => !effect.determined) &&
        " An unsure one hangs on an open direction or a hidden cause: open it to see which.",
    ),
    list,
    showInSteps(list, effects, (effect) => row(view, effect, end), STEP),
  ];
}

function row(view, effect, end) {
  const isShare = Boolean(effect.level);
  const sign = signClass(effect.effect);
  const step = stepOf(effect);
  const compared = effect.contrast?.map(value).join(" → ") ?? `${number(step)} more`;
  const amount = (size) => change(size * step, isShare);
  return html(
    "li",
    html(
      "details",
      html(
        "summary.row",
        html(
          "span.name",
          variable(effect[end]),
          end === "target" && isShare && ` is ${effect.level}`,
          " ",
          !effect.determined && html("span.badge", "unsure"),
          html("span.hint", compared),
        ),
        bar(effect.importance, sign),
        html(
          "span.figure",
          html(
            "strong",
            effect.effect === null ? "unknown" : [amount(effect.effect), isShare && " pts"],
          ),
          effect.interval && html("span.hint", effect.interval.map(amount).join(" to ")),
        ),
      ),
      html(
        "div.explanation",
        html("p", plainly(effect.statement)),
        html(
          "ul",
          effect.paths.map((one) => path(view, one, effect.contrast ? null : amount)),
        ),
      ),
    ),
  );
}

/** One unit, unless that is far from what the source ever moves by; then a power of ten that is not. */
function stepOf({ usual_range: range }) {
  const span = range ? range[1] - range[0] : 0;
  return span > 0 && (span < 0.5 || span >= 200) ? 10 ** Math.floor(Math.log10(span)) : 1;
}

/** A path's own effect is for a step of the source, and so is no part of a contrast. */
function path(view, { nodes, effect }, amount) {
  return html(
    "li.spread.hint",
    html(
      "span",
      nodes.map((name, index) => [index > 0 && " → ", linkTo(view, name)]),
    ),
    amount && effect !== null && html("span.figure", amount(effect)),
  );
}
