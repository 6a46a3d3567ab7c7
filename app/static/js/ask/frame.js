// The frame of the tabs that ask something of a result: a panel, and the answer on the graph.

import { legend } from "../graph/legend.js";
import { Stage } from "../graph/stage.js";
import { selecting } from "../result/selection.js";
import { html } from "../ui/dom.js";

// Up to this many variables and edges can be read beside a panel.
const ROOMY = 40;

/** Returns {element, stage}. A click on the picture leads to the Graph tab, unless `onselect` takes it. */
export function besideGraph({ graph, view, signal }, label, content, { onselect, findings } = {}) {
  const inspect = (item) => item !== null && view.go(selecting(item));
  const stage = new Stage(onselect ?? inspect, signal);
  const panel = html("aside.inspector", { "aria-label": label }, content);
  return {
    stage,
    element: html(
      "div.explorer.asking",
      panel,
      stage.element,
      html("footer", legend(graph, findings)),
    ),
  };
}

/** Pick out a part of a graph. The rest is faded, or left out if it would make the part too small. */
export function spotlight(stage, graph, part, options = {}) {
  if (!part.order.length) stage.show(graph);
  else if (graph.order.length + graph.edges.length > ROOMY)
    stage.show(part, { ...options, afresh: true });
  else stage.show(graph, { ...options, related: () => part });
}
