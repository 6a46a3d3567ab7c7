// The Graph tab. The selection and the filters are in the address; picture and inspector follow it.

import { legend } from "../graph/legend.js";
import { Stage } from "../graph/stage.js";
import { edgeDetails } from "../inspector/edge.js";
import { hiddenDetails } from "../inspector/hidden.js";
import { overview } from "../inspector/overview.js";
import { variableDetails } from "../inspector/variable.js";
import { iconButton, segmented } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { namePicker } from "../ui/picker.js";
import { endsOf, isEdge, selecting, selectionIn } from "./selection.js";

const SCOPES = [
  ["all", "Whole graph"],
  ["neighbours", "Neighbours"],
  ["paths", "All paths"],
];
const STEPS = new Map([
  ["neighbours", 1],
  ["paths", Infinity],
]);

export class Explorer {
  #context;
  #stage;
  #scopes;
  #inspector = html("aside.inspector", { "aria-label": "Details", tabindex: -1 });
  #status = html("p.hint", { role: "status" });
  #details = null;
  // What is drawn, to tell what a change of the address has changed.
  #drawn = {};

  /** `context` is {job, result, graph, columns, draft, view, signal}. */
  constructor(context) {
    this.#context = context;
    const { graph, view, signal } = context;
    this.#stage = new Stage((item) => this.#select(item), signal);
    this.#scopes = segmented("Show", SCOPES, (show) => view.adjust({ show }));
    this.#stage.element.prepend(this.#scopes.element);
    this.element = html(
      "div.explorer",
      html(
        "div.toolbar",
        namePicker(
          "Find a variable",
          () => graph.order,
          (name) => this.#select(name),
          { "aria-keyshortcuts": "/" },
        ),
        this.#slider("Strength", "strength", (value) => value.toFixed(2)),
        graph.edges[0]?.confidence !== undefined &&
          this.#slider("Confidence", "confidence", percent),
      ),
      this.#stage.element,
      html("footer", legend(graph), this.#status),
      this.#inspector,
    );
    view.watch(() => this.#follow());
    document.addEventListener("keydown", (event) => this.#press(event), { signal });
  }

  #select(item) {
    this.#context.view.go(selecting(item));
  }

  #least(measure) {
    return Number(this.#context.view.get(measure)) || 0;
  }

  #slider(label, measure, format) {
    const { graph, view } = this.#context;
    const shown = html("span.figure", { "aria-hidden": true });
    const showValue = () => (shown.textContent = `≥ ${format(input.valueAsNumber)}`);
    const apply = () => view.adjust({ [measure]: input.valueAsNumber || null });
    // A large graph is laid out anew for each value, so it waits until the slider is let go.
    const oninput = graph.isLarge ? showValue : apply;
    const input = html("input", {
      type: "range",
      min: 0,
      max: 1,
      step: 0.05,
      oninput,
      onchange: apply,
    });
    view.watch(() => {
      input.value = this.#least(measure);
      showValue();
    });
    return html("label.slider", label, input, shown);
  }

  #follow() {
    const { graph, view } = this.#context;
    const before = this.#drawn;
    const selected = selectionIn(view, graph);
    const scope = view.get("show") ?? (graph.isLarge ? "neighbours" : "all");
    const filters = [this.#least("strength"), this.#least("confidence")].join();
    const isNew = selected !== before.selected;
    if (!isNew && scope === before.scope && filters === before.filters) return;

    // An edge among a variable's surroundings is selected in place, so the picture does not jump.
    const isInPlace =
      isEdge(selected) &&
      before.centre &&
      this.#stage.canvas.hasDrawn({ order: [], edges: [selected] });
    const stays = scope === before.scope && (!isNew || isInPlace);
    const centre = stays ? before.centre : selected !== null && endsOf(selected);
    const afresh =
      scope !== before.scope ||
      (!stays && STEPS.has(scope)) ||
      (graph.isLarge && filters !== before.filters);
    this.#drawn = { selected, scope, filters, centre };
    this.#draw(afresh, isNew && selected !== null ? endsOf(selected).at(-1) : undefined);
    if (isNew) this.#showDetails();
  }

  /** The part of the graph that passes the filters and lies in the chosen scope. */
  #chosenPart() {
    const { graph } = this.#context;
    const { selected, scope, centre } = this.#drawn;
    const [strength, confidence] = [this.#least("strength"), this.#least("confidence")];
    const passing = graph.withEdges(
      (edge) =>
        edge === selected || (edge.strength >= strength && (edge.confidence ?? 1) >= confidence),
    );
    const ends = selected === null ? [] : endsOf(selected);
    if (centre && STEPS.has(scope)) {
      const { order, edges } = passing.around(centre, STEPS.get(scope));
      return passing.only([...order, ...ends], isEdge(selected) ? [...edges, selected] : edges);
    }
    if (!graph.isLarge || passing.edges.length === graph.edges.length) return passing;
    return passing.only([...passing.edges.flatMap(endsOf), ...ends], passing.edges);
  }

  #draw(afresh, reveal) {
    const { selected, scope } = this.#drawn;
    const related = (shown) => {
      if (selected === null) return null;
      return isEdge(selected)
        ? shown.only(endsOf(selected), [selected])
        : shown.around([selected], Infinity);
    };
    const chosen = this.#chosenPart();
    const shown = this.#stage.show(chosen, { afresh, selected, related, reveal });
    this.#scopes.element.hidden = selected === null;
    this.#scopes.check(scope);
    const [drawn, passed, total] = [shown, chosen, this.#context.graph].map(
      (part) => part.measuredEdges.length,
    );
    this.#status.textContent =
      drawn < total
        ? `${drawn < passed ? "The strongest" : "Showing"} ${whole(drawn)} of ${count(total, "edge")}`
        : "";
  }

  #showDetails() {
    const { graph, signal } = this.#context;
    const isFirst = this.#details === null;
    this.#details?.abort();
    this.#details = new AbortController();
    const context = {
      ...this.#context,
      signal: AbortSignal.any([signal, this.#details.signal]),
      select: (item) => this.#select(item),
    };
    const item = this.#drawn.selected;
    const ofName = graph.hidden.has(item) ? hiddenDetails : variableDetails;
    const details = item === null ? overview : isEdge(item) ? edgeDetails : ofName;
    const close =
      item !== null && iconButton("close", "Clear the selection", () => this.#select(null));
    // The focus follows a link from another tab, and outlasts the control that it was on.
    const { activeElement } = document;
    const takesFocus = this.#inspector.contains(activeElement) || !activeElement.checkVisibility();
    fill(this.#inspector, details(context, item), close).scrollTop = 0;
    queueMicrotask(() => {
      // On a narrow screen the details are under the picture, and would otherwise be out of sight.
      if (item !== null && (takesFocus || !isFirst))
        this.#stage.element.scrollIntoView({ block: "start" });
      if (takesFocus) this.#inspector.focus({ preventScroll: true });
    });
  }

  #press(event) {
    const isInFront = this.element.checkVisibility() && !document.querySelector("dialog");
    if (event.defaultPrevented || !isInFront) return;
    if (event.key === "Escape") this.#select(null);
    if (event.key === "/" && event.target.type !== "search") {
      event.preventDefault();
      this.element.querySelector("[role=combobox]").focus();
    }
  }
}
