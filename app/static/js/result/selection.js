// A variable or an edge, as it is written in the address.

import { variable } from "../ui/controls.js";
import { html } from "../ui/dom.js";

export function isEdge(item) {
  return item !== null && typeof item === "object";
}

export function endsOf(item) {
  return isEdge(item) ? [item.source, item.target] : [item];
}

/** The variable's name or the edge that the view selects, or null. */
export function selectionIn(view, graph) {
  const edge = graph.between(view.get("from"), view.get("to"));
  return edge ?? graph.order.find((name) => name === view.get("variable")) ?? null;
}

/** The changes to a view that show `item` in the Graph tab. */
export function selecting(item) {
  const none = { tab: "graph", variable: null, from: null, to: null };
  // What a hidden cause does to one column is told with the rest of what is known of it.
  if (item?.isHidden) return { ...none, variable: item.source };
  return isEdge(item)
    ? { ...none, from: item.source, to: item.target }
    : { ...none, variable: item };
}

/** A link to `item` in the Graph tab. */
export function linkTo(view, item, content = variable(item)) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    // The view may have changed since the link was made.
    event.preventDefault();
    view.go(selecting(item));
  };
  return html("a.link", { href: view.href(selecting(item)), onclick }, content);
}
