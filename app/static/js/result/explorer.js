// The Graph tab: holds the selection and the filters, and keeps picture and inspector in step.

import { Canvas, ZOOM_STEP } from "../graph/canvas.js";
import { legend } from "../graph/legend.js";
import { edgeDetails } from "../inspector/edge.js";
import { overview } from "../inspector/overview.js";
import { variableDetails } from "../inspector/variable.js";
import { iconButton, segmented } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { namePicker } from "../ui/picker.js";

// Past this many edges a drawing is slow and shows nothing, so only the strongest are drawn.
const MOST_DRAWN = 1200;
const SCOPES = [
  [null, "Whole graph"],
  [1, "Neighbours"],
  [Infinity, "All paths"],
];

export class Explorer {
  #context;
  #canvas = new Canvas((item) => this.select(item));
  #inspector = html("aside.inspector", { "aria-label": "Details", tabindex: -1 });
  #status = html("p.hint", { role: "status" });
  #least = { strength: 0, confidence: 0 };
  #selected = null;
  #centre = null; // The variables whose surroundings are shown.
  #details = null;
  #large;
  #steps;
  #scope;

  /** `context` is {job, result, graph, corrections, signal}. */
  constructor(context) {
    this.#context = context;
    const { graph, signal } = context;
    // In a large graph a selection is shown with only its neighbours, and a filter draws afresh.
    this.#large = graph.isLarge;
    this.#steps = this.#large ? 1 : null;
    this.element = this.#build();
    this.#showDetails();

    // The layout needs the frame's shape, which is known once the canvas is on the page.
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      if (this.#canvas.isBlank) this.#update(true);
      else this.#canvas.camera.resized();
    });
    observer.observe(this.#canvas.element);
    signal.addEventListener("abort", () => observer.disconnect());
    document.addEventListener("keydown", (event) => this.#press(event), { signal });
  }

  /** `item` is a variable's name, an edge or null. `focus` moves the focus to its details. */
  select(item, { reveal = false, focus = false } = {}) {
    if (item === this.#selected && !reveal) return;
    const hadFocus = this.#inspector.contains(document.activeElement);
    this.#selected = item;
    // An edge among a variable's surroundings is selected in place, so the picture does not jump.
    const stays =
      isEdge(item) && this.#centre !== null && this.#canvas.hasDrawn({ order: [], edges: [item] });
    if (!stays) this.#centre = item === null ? null : endsOf(item);
    this.#update(!stays && this.#steps !== null);
    this.#showDetails();
    if (reveal && item !== null) this.#canvas.reveal(endsOf(item).at(-1));
    // On a narrow screen the details are under the picture, and would otherwise be out of sight.
    if (item !== null) this.#canvas.element.scrollIntoView({ block: "start" });
    if (focus || hadFocus) this.#inspector.focus({ preventScroll: true });
  }

  #build() {
    const { graph } = this.#context;
    const { camera } = this.#canvas;
    this.#scope = segmented("Show", SCOPES, this.#steps, (steps) => {
      this.#steps = steps;
      this.#centre = endsOf(this.#selected);
      this.#update(true);
    });
    const find = (name) => this.select(name, { reveal: true });
    return html(
      "div.explorer",
      html(
        "div.toolbar",
        namePicker("Find a variable", () => graph.order, find, { "aria-keyshortcuts": "/" }),
        this.#slider("Strength", "strength", (value) => value.toFixed(2)),
        graph.edges[0]?.confidence !== undefined &&
          this.#slider("Confidence", "confidence", percent),
      ),
      html(
        "div.stage",
        this.#scope,
        this.#canvas.element,
        html(
          "div.zoom",
          iconButton("plus", "Zoom in", () => camera.zoom(ZOOM_STEP)),
          iconButton("minus", "Zoom out", () => camera.zoom(1 / ZOOM_STEP)),
          iconButton("fit", "Fit to view", () => camera.fit()),
        ),
      ),
      html("footer", legend(graph.edges), this.#status),
      this.#inspector,
    );
  }

  #slider(label, measure, format) {
    const shown = html("span.figure", { "aria-hidden": true }, `≥ ${format(0)}`);
    const oninput = ({ target }) => {
      this.#least[measure] = target.valueAsNumber;
      shown.textContent = `≥ ${format(target.valueAsNumber)}`;
      if (!this.#large) this.#update(false);
    };
    const onchange = () => this.#large && this.#update(true);
    const input = html("input", {
      type: "range",
      min: 0,
      max: 1,
      step: 0.05,
      value: 0,
      oninput,
      onchange,
    });
    return html("label.slider", label, input, shown);
  }

  /** The part of the graph that passes the filters and lies in the chosen scope. */
  #chosenPart() {
    const { graph } = this.#context;
    const { strength, confidence } = this.#least;
    const passing = graph.withEdges(
      (edge) =>
        edge === this.#selected ||
        (edge.strength >= strength && (edge.confidence ?? 1) >= confidence),
    );
    const ends = this.#selected === null ? [] : endsOf(this.#selected);
    if (this.#centre !== null && this.#steps !== null) {
      const { order, edges } = passing.around(this.#centre, this.#steps);
      return passing.only(
        [...order, ...ends],
        isEdge(this.#selected) ? [...edges, this.#selected] : edges,
      );
    }
    if (!this.#large || passing.edges.length === graph.edges.length) return passing;
    return passing.only([...passing.edges.flatMap(endsOf), ...ends], passing.edges);
  }

  #update(afresh) {
    const selected = this.#selected;
    const chosen = this.#chosenPart();
    const shown = chosen.withEdges((edge, rank) => rank < MOST_DRAWN || edge === selected);
    let related = null;
    if (isEdge(selected)) related = shown.only(endsOf(selected), [selected]);
    else if (selected !== null) related = shown.around([selected], Infinity);

    if (afresh || !this.#canvas.hasDrawn(shown)) this.#canvas.draw(shown);
    this.#canvas.mark(shown, selected, related);
    this.#scope.hidden = selected === null;
    const total = this.#context.graph.edges.length;
    const which = shown.edges.length < chosen.edges.length ? "The strongest" : "Showing";
    this.#status.textContent =
      shown.edges.length < total
        ? `${which} ${whole(shown.edges.length)} of ${count(total, "edge")}`
        : "";
  }

  #showDetails() {
    this.#details?.abort();
    this.#details = new AbortController();
    const context = {
      ...this.#context,
      signal: AbortSignal.any([this.#context.signal, this.#details.signal]),
      select: (item) => this.select(item, { reveal: true }),
    };
    const item = this.#selected;
    const details = item === null ? overview : isEdge(item) ? edgeDetails : variableDetails;
    const close =
      item !== null && iconButton("close", "Clear the selection", () => this.select(null));
    fill(this.#inspector, details(context, item), close).scrollTop = 0;
  }

  #press(event) {
    const isInFront = this.element.checkVisibility() && !document.querySelector("dialog");
    if (event.defaultPrevented || !isInFront) return;
    if (event.key === "Escape") this.select(null);
    if (event.key === "/" && event.target.type !== "search") {
      event.preventDefault();
      this.element.querySelector("[role=combobox]").focus();
    }
  }
}

function isEdge(item) {
  return item !== null && typeof item === "object";
}

function endsOf(item) {
  return isEdge(item) ? [item.source, item.target] : [item];
}
