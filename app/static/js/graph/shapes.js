// The SVG of one node and of one edge.

import { svg } from "../ui/dom.js";
import { arrowOf, signOf } from "./graph.js";
import { textWidth } from "./labels.js";

const HEIGHT = 32;
const PADDING = 12;
const HEAD = 9;
// How far an edge runs straight out of a node, and into its head.
const LEAD = 12;

/** A node of a graph, with its label and its size. */
export function measureNode(name, graph) {
  const label = graph.labels.get(name);
  const width = Math.max(44, textWidth(label) + 2 * PADDING);
  return { name, label, width, height: HEIGHT, isHidden: graph.hidden.has(name) };
}

export function nodeShape({ name, label, width, height, isHidden }, [x, y]) {
  return svg(
    "g.node",
    {
      class: isHidden && "hidden-cause",
      transform: `translate(${x} ${y})`,
      role: "button",
      tabindex: -1,
      "aria-label": name,
    },
    label !== name && svg("title", name),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: isHidden ? height / 2 : 8 }),
    svg("text", label),
  );
}

/** A few words on a node's upper edge. */
export function tagShape({ kind, text }, [x, y]) {
  const width = 0.85 * textWidth(text) + PADDING;
  return svg(
    "g.tag",
    { class: kind, transform: `translate(${x} ${y - HEIGHT / 2 - 4})` },
    svg("rect", { x: -width / 2, y: -9, width, height: 18, rx: 9 }),
    svg("text", text),
  );
}

/** `route` is as the layout gives it. An open edge is dashed and has no head. */
export function edgeShape(edge, route, downward) {
  const [endX, endY] = route.at(-1);
  const width = 1 + 3 * edge.strength ** 1.5;
  const back = edge.oriented ? HEAD : 0;
  const base = downward ? [endX, endY - back] : [endX - back, endY];
  const d = pathThrough([...route.slice(0, -1), base], downward);
  const opacity = 0.3 + 0.7 * (edge.confidence ?? 1);
  const wing = 3 + width * 0.6;
  return svg(
    "g.edge",
    {
      class: `${signOf(edge)} ${edge.oriented ? "" : "open"}`,
      "stroke-opacity": opacity,
      "fill-opacity": opacity,
    },
    svg("title", `${edge.source} ${arrowOf(edge)} ${edge.target}`),
    svg("path.reach", { d }),

    svg("path.line", { d, "stroke-width": width }),
    edge.oriented &&
      svg("path.head", {
        d: `M0 0L${-HEAD} ${wing}V${-wing}Z`,
        transform: `translate(${endX} ${endY}) rotate(${downward ? 90 : 0})`,
      }),
  );
}

/** A B-spline guided by the route, which leaves and meets its nodes square on. */
function pathThrough(route, downward) {
  const along = downward ? 1 : 0;
  const ahead = (point, distance) => point.with(along, point[along] + distance);
  const [first, last] = [route[0], route.at(-1)];
  // Near the ends, only the steps that get past a longer node in the same layer are needed.
  const inner = route
    .slice(1, -1)
    .filter((point) => point[along] > first[along] + LEAD && point[along] < last[along] - LEAD);
  const guides = [first, ahead(first, LEAD), ...inner, ahead(last, -LEAD), last];
  const mix = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);
  let path = `M${first}`;
  for (let index = 1; index < guides.length; index++) {
    const [from, to, next] = guides.slice(index - 1, index + 2);
    const handle = mix(from, to, 2 / 3);
    path += `C${mix(from, to, 1 / 3)} ${handle} ${next ? mix(handle, mix(to, next, 1 / 3), 0.5) : to}`;
  }
  return path;
}
