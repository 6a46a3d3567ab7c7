// A layered drawing of a DAG (Sugiyama's method), shaped to fill a frame. Touches no DOM.

import { reduceCrossings } from "./crossings.js";
import { assignLayers, makeSlots } from "./layers.js";
import { place } from "./placement.js";

const PART_GAP = 40;
const LONE_GAP = 14;
const ROOMIER = [3, 2, 1.4];
// A drawing may shrink this much, for the sake of more air.
const SHRINKAGE = 0.92;

/**
 * `nodes` are {name, width, height} in topological order; `edges` have a source and a target name.
 * Returns {width, height, downward, centres: Map(name → [x, y]), routes: Map(edge → [x, y][])}.
 */
export function layOut(nodes, edges, frame) {
  const parts = connectedParts(nodes, edges);
  const lone = parts.filter((part) => !part.edges.length).map((part) => part.nodes[0]);
  const joined = parts.filter((part) => part.edges.length).map(arrange);
  const scale = (drawing) => Math.min(frame.width / drawing.width, frame.height / drawing.height);
  const drawWith = (style) => draw(joined, lone, frame, { spacing: 1, stretch: 1, ...style });
  const [down, right] = [true, false].map((downward) => drawWith({ downward }));
  const tight = scale(down) > scale(right) ? down : right;

  // Spend the frame's spare room on wider gaps, in whichever direction it has some.
  const { downward } = tight;
  const isTall = tight.height / tight.width > frame.height / frame.width;
  for (const factor of ROOMIER) {
    const roomy = drawWith({ downward, [isTall === downward ? "spacing" : "stretch"]: factor });
    if (scale(roomy) >= SHRINKAGE * Math.min(1, scale(tight))) return roomy;
  }
  return tight;
}

function connectedParts(nodes, edges) {
  const leader = new Map(nodes.map(({ name }) => [name, name]));
  const find = (name) => {
    while (leader.get(name) !== name) {
      leader.set(name, leader.get(leader.get(name)));
      name = leader.get(name);
    }
    return name;
  };
  for (const { source, target } of edges) leader.set(find(source), find(target));
  const edgesOf = Map.groupBy(edges, (edge) => find(edge.source));
  return [...Map.groupBy(nodes, (node) => find(node.name))]
    .map(([name, members]) => ({ nodes: members, edges: edgesOf.get(name) ?? [] }))
    .sort((a, b) => b.nodes.length - a.nodes.length);
}

function arrange({ nodes, edges }) {
  const number = new Map(nodes.map(({ name }, index) => [name, index]));
  const pairs = edges.map(({ source, target }) => [number.get(source), number.get(target)]);
  const slots = makeSlots(assignLayers(nodes.length, pairs), pairs);
  reduceCrossings(slots.layers);
  return { nodes, edges, slots };
}

/** Set the parts in rows, largest first, and the unconnected nodes under them. */
function draw(parts, lone, frame, { downward, ...gaps }) {
  const toXY = ([along, across]) => (downward ? [across, along] : [along, across]);
  const boxes = parts.map(({ nodes, edges, slots }) => {
    const sizes = nodes.map(({ width, height }) =>
      downward ? { along: height, across: width } : { along: width, across: height },
    );
    const { extent, centres, routes } = place(slots, sizes, gaps);
    const [width, height] = toXY(extent);
    return { width, height, nodes, edges, centres, routes };
  });
  const area = [...boxes, ...lone].reduce(
    (sum, box) => sum + (box.width + PART_GAP) * (box.height + PART_GAP),
    0,
  );
  const rowWidth = Math.max(boxes[0]?.width ?? 0, Math.sqrt((area * frame.width) / frame.height));

  const drawing = { width: 0, height: 0, downward, centres: new Map(), routes: new Map() };
  const shelve = (items, gap, put) => {
    let [x, y] = [0, drawing.height && drawing.height + PART_GAP];
    for (const item of items) {
      if (x > 0 && x + item.width > rowWidth) [x, y] = [0, drawing.height + gap];
      put(item, x, y);
      drawing.width = Math.max(drawing.width, x + item.width);
      drawing.height = Math.max(drawing.height, y + item.height);
      x += item.width + gap;
    }
  };
  shelve(boxes, PART_GAP, (box, left, top) => {
    const move = (point) => toXY(point).map((value, axis) => value + (axis ? top : left));
    box.nodes.forEach(({ name }, index) => drawing.centres.set(name, move(box.centres[index])));
    box.edges.forEach((edge, index) => drawing.routes.set(edge, box.routes[index].map(move)));
  });
  shelve(lone, LONE_GAP, ({ name, width, height }, left, top) => {
    drawing.centres.set(name, [left + width / 2, top + height / 2]);
  });
  return drawing;
}
