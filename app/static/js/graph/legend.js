// What the edges' colours and lines mean, drawn with the graph's own shapes.

import { html, svg } from "../ui/dom.js";
import { signOf } from "./graph.js";
import { edgeShape } from "./shapes.js";

const PLAIN = { source: "cause", target: "effect", sign: 1, strength: 0.45, oriented: true };

export function legend({ measuredEdges: edges, hidden }, findings = []) {
  const entry = (label, changes, kind) =>
    html(
      "li",
      svg(
        "svg",
        { viewBox: "0 -6 34 12", "aria-hidden": true, class: kind },
        edgeShape(
          { ...PLAIN, ...changes },
          [
            [0, 0],
            [34, 0],
          ],
          false,
        ),
      ),
      label,
    );
  return html(
    "ul.legend",
    { "aria-label": "Legend" },
    entry("Raises", {}),
    entry("Lowers", { sign: -1 }),
    edges.some((edge) => signOf(edge) === "varies") && entry("Mixed", { sign: 0 }),
    hidden.size > 0 && entry("Hidden cause", { isHidden: true, strength: 0.05 }),
    entry("Direction open", { oriented: false }, "neutral"),
    findings.map(([label, tag]) => {
      const item = entry(label, {});
      item.querySelector(".edge").dataset.tag = tag;
      return item;
    }),
    entry("Stronger", { strength: 1 }, "neutral"),
    edges[0]?.confidence !== undefined && entry("Less confident", { confidence: 0.1 }, "neutral"),
  );
}
