// A canvas in its frame, with the buttons that zoom it. It draws once it is in sight.

import { iconButton } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { Canvas, ZOOM_STEP } from "./canvas.js";

// Past this many edges a drawing is slow and shows nothing, so only the strongest are drawn.
const MOST_DRAWN = 1200;

export class Stage {
  #waiting = null;
  #observer;

  /** `onselect` gets a variable's name, an edge, or null. */
  constructor(onselect, signal) {
    this.canvas = new Canvas(onselect);
    const { camera } = this.canvas;
    this.element = html(
      "div.stage",
      this.canvas.element,
      html(
        "div.zoom",
        iconButton("plus", "Zoom in", () => camera.zoom(ZOOM_STEP)),
        iconButton("minus", "Zoom out", () => camera.zoom(1 / ZOOM_STEP)),
        iconButton("fit", "Fit to view", () => camera.fit()),
      ),
    );
    // The layout needs the frame's shape, which is known once the canvas is on the page.
    this.#observer = new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      if (this.#waiting) this.#waiting();
      else camera.resized();
    });
    this.#observer.observe(this.canvas.element);
    signal.addEventListener("abort", () => this.#observer.disconnect());
  }

  /**
   * Show a graph's strongest edges, which are returned. It is laid out anew if `afresh`, or if it
   * must be. `related(shown)` gives the part that is not faded. `reveal` is a variable to bring
   * into sight. `tags` maps variables and edges to a {kind, text} that sets them apart.
   */
  show(graph, { afresh = false, selected = null, related, reveal, tags = new Map() } = {}) {
    const shown = graph.withEdges(
      (edge, rank) => rank < MOST_DRAWN || edge === selected || tags.has(edge),
    );
    const redraw = afresh || this.#waiting !== null;
    this.#waiting = () => {
      this.#waiting = null;
      if (redraw || !this.canvas.hasDrawn(shown)) this.canvas.draw(shown);
      this.canvas.mark(shown, selected, related?.(shown) ?? null, tags);
      if (reveal !== undefined) this.canvas.reveal(reveal);
    };
    if (this.canvas.camera.frame.width) this.#waiting();
    else this.#awaitSight();
    return shown;
  }

  /** Hidden and shown again between two frames, a canvas reports its size only to a new watch. */
  #awaitSight() {
    this.#observer.unobserve(this.canvas.element);
    this.#observer.observe(this.canvas.element);
  }
}
