// The arrows of a draft's `graph`, as a list to add to, turn round and remove from.

import { isEdge } from "../result/selection.js";
import { button, chip, iconButton, searchBox, showInSteps, variable } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { namePicker } from "../ui/picker.js";

const STEP = 15;

export function samePair(a, b) {
  return a[0] === b[0] && a[1] === b[1];
}

export function hasPair(pairs, pair) {
  return pairs.some((other) => samePair(pair, other));
}

export function withoutPair(pairs, pair) {
  return pairs.filter((other) => !samePair(pair, other));
}

/** The new arrow comes first, and takes the place of its reverse. */
export function withPair(pairs, pair) {
  return [pair, ...withoutPair(withoutPair(pairs, pair), pair.toReversed())];
}

/** Returns {element, point(item)}. Pointing at a variable or an edge lists only its arrows. */
export function graphEditor(draft, names) {
  const set = (graph) => draft.set({ graph });
  const title = html("h3");
  const adder = html("div.new-rule");
  const arrows = html("div.stack");
  const search = searchBox("Filter the arrows", { oninput: showArrows });
  const filter = search.querySelector("input");
  const undo = button("Undo my changes", () => draft.reset(), { kind: "quiet small" });

  function showAdder(cause) {
    const pick = (name) => {
      if (cause !== null) set(withPair(draft.params.graph, [cause, name]));
      showAdder(cause === null ? name : null);
    };
    refill(
      adder,
      cause !== null &&
        html(
          "ul.chips",
          chip([variable(cause), " →"], "Choose another cause", () => showAdder(null)),
        ),
      namePicker(
        cause === null ? "Add an arrow from" : "Add an arrow to",
        () => names.filter((name) => name !== cause),
        pick,
        { "data-key": "pick", "data-awaited": cause !== null },
      ),
    );
  }

  function row(pair, index) {
    const { graph } = draft.params;
    const words = pair.join(" → ");
    const reverse = () => set(graph.map((other) => (other === pair ? pair.toReversed() : other)));
    return html(
      "li.row",
      html("span.name", variable(pair[0]), " → ", variable(pair[1])),
      iconButton("swap", `Reverse ${words}`, reverse, { "data-key": `reverse-${index}` }),
      iconButton("close", `Remove ${words}`, () => set(withoutPair(graph, pair)), {
        "data-key": `remove-${index}`,
      }),
    );
  }

  function showArrows() {
    const text = filter.value.trim().toLowerCase();
    const listed = draft.params.graph.filter((pair) =>
      pair.join(" → ").toLowerCase().includes(text),
    );
    const list = html("ul.rows.tight");
    title.textContent = `Your graph: ${count(draft.params.graph.length, "arrow")}`;
    undo.hidden = !draft.changes.length;
    refill(arrows, list, showInSteps(list, listed, row, STEP));
  }

  function point(item) {
    filter.value = isEdge(item) ? `${item.source} → ${item.target}` : (item ?? "");
    showArrows();
    if (item !== null) arrows.scrollIntoView({ block: "nearest" });
  }

  showAdder(null);
  draft.watch(() => draft.params.graph, showArrows);
  const clear = button("Remove all", () => set([]), { kind: "quiet small" });
  return {
    element: html(
      "div.stack",
      html("div.actions.titled", title, undo, clear),
      adder,
      search,
      arrows,
    ),
    point,
  };
}
