// The picture of a graph: draws it, marks the selection, and turns clicks and keys into choices.

import { layOut } from "../layout/layout.js";
import { fill, svg } from "../ui/dom.js";
import { Camera } from "./camera.js";
import { edgeShape, measureNode, nodeShape, tagShape } from "./shapes.js";

export const ZOOM_STEP = 1.35;
const PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Canvas {
  #scene = svg("g");
  #tags = svg("g");
  #shapes = new Map(); // A variable's name, or an edge, to its element.
  #centres = new Map();
  #tabStop = null;
  #onselect;

  /** `onselect` gets a variable's name, an edge, or null. */
  constructor(onselect) {
    this.#onselect = onselect;
    this.element = svg(
      "svg.canvas",
      {
        role: "application",
        tabindex: -1,
        "aria-label":
          "Causal graph. Arrow keys move between variables, Enter selects, " +
          "Shift and arrows pan, plus and minus zoom, 0 fits.",
        onclick: (event) => this.camera.dragged || this.#choose(this.#itemAt(event)),
        onkeydown: (event) => this.#press(event),
      },
      this.#scene,
    );
    this.camera = new Camera(this.element, this.#scene);
  }

  /** Lay a graph out afresh and fit it to the frame. */
  draw(graph) {
    const hadFocus = this.element.contains(document.activeElement);
    const nodes = graph.order.map((name) => measureNode(name, graph));
    const drawing = layOut(nodes, graph.edges, this.camera.frame);
    this.#centres = drawing.centres;
    this.#shapes = new Map([
      ...graph.edges
        .toReversed()
        .map((edge) => [edge, edgeShape(edge, drawing.routes.get(edge), drawing.downward)]),
      ...nodes.map((node) => [node.name, nodeShape(node, drawing.centres.get(node.name))]),
    ]);
    fill(this.#scene, [...this.#shapes.values()], this.#tags);
    this.camera.fit(drawing);
    this.#moveTabStop(this.#shapes.has(this.#tabStop) ? this.#tabStop : graph.order[0], hadFocus);
  }

  hasDrawn(graph) {
    return [...graph.order, ...graph.edges].every((item) => this.#shapes.has(item));
  }

  /** Hide the edges that `shown` lacks. With a selection, fade whatever `related` lacks. */
  mark(shown, selected, related, tags) {
    const visible = new Set([...shown.order, ...shown.edges]);
    const near = related && new Set([...related.order, ...related.edges]);
    for (const [item, shape] of this.#shapes) {
      shape.classList.toggle("filtered", !visible.has(item));
      shape.classList.toggle("selected", item === selected);
      shape.classList.toggle("faded", near !== null && !near.has(item));
      if (tags.has(item)) shape.dataset.tag = tags.get(item).kind;
      else delete shape.dataset.tag;
    }
    const worded = [...tags].filter(([name, { text }]) => text && this.#centres.has(name));
    fill(
      this.#tags,
      worded.map(([name, tag]) => tagShape(tag, this.#centres.get(name))),
    );
  }

  reveal(name) {
    this.#moveTabStop(name, false);
    this.camera.reveal(this.#centres.get(name));
  }

  /** Tab reaches one node; the arrow keys reach the others. */
  #moveTabStop(name, focus) {
    this.#shapes.get(this.#tabStop)?.setAttribute("tabindex", -1);
    this.#tabStop = name;
    this.#shapes.get(name)?.setAttribute("tabindex", 0);
    if (focus) this.#shapes.get(name)?.focus({ preventScroll: true });
  }

  #choose(item) {
    if (this.#centres.has(item)) this.#moveTabStop(item, false);
    this.#onselect(item);
  }

  #itemAt(event) {
    const hit = event.target.closest(".node, .edge");
    return [...this.#shapes].find(([, shape]) => shape === hit)?.[0] ?? null;
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = ARROWS[event.key];
    if (direction && event.shiftKey) this.camera.pan(...direction.map((step) => -step * PAN_STEP));
    else if (direction) this.#step(this.#itemAt(event) ?? this.#tabStop, direction);
    else if (event.key === "Enter" || event.key === " ") this.#choose(this.#itemAt(event));
    else if (event.key === "+" || event.key === "=") this.camera.zoom(ZOOM_STEP);
    else if (event.key === "-") this.camera.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.camera.fit();
    else return;
    event.preventDefault();
  }

  /** Go to the nearest node in a direction; lying off to the side counts double. */
  #step(from, [dx, dy]) {
    if (!this.#centres.has(from)) return;
    const [fromX, fromY] = this.#centres.get(from);
    let best = { name: from, cost: Infinity };
    for (const [name, [x, y]] of this.#centres) {
      const ahead = (x - fromX) * dx + (y - fromY) * dy;
      const cost = ahead + 2 * Math.abs((x - fromX) * dy + (y - fromY) * dx);
      if (ahead > 1 && cost < best.cost) best = { name, cost };
    }
    this.#moveTabStop(best.name, true);
    this.reveal(best.name);
  }
}
