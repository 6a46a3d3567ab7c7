// Questions about a result's graph. Names are keys of Maps only, so any name is safe.

import { signClass } from "../ui/format.js";
import { shortLabels } from "./labels.js";

// Past this many variables and edges, a picture of the whole is too small to read.
const LARGE = 130;
// A hidden cause's edges have no measured strength. They are drawn thin, and dropped early.
const HIDDEN_EDGE = { isHidden: true, oriented: true, sign: 0, strength: 0.05 };

export class Graph {
  #into;
  #outOf;

  /** A result's graph, with its hidden causes as nodes of another kind. */
  static of({ order, edges, hidden = [] }) {
    const names = [...hidden.map(({ name }) => name), ...order];
    const theirs = hidden.flatMap(({ name, columns }) =>
      columns.map((target) => ({ ...HIDDEN_EDGE, source: name, target })),
    );
    return new Graph(names, [...edges, ...theirs], {
      hidden: new Map(hidden.map((cause) => [cause.name, cause])),
      labels: shortLabels(names),
    });
  }

  /** A graph of edges in any order, labelled as `like` is. Those that close a cycle are left out. */
  static sorted(names, edges, like) {
    const into = Map.groupBy(edges, (edge) => edge.target);
    const [entered, place] = [new Set(), new Map()];
    const visit = (name) => {
      if (entered.has(name)) return;
      entered.add(name);
      for (const { source } of into.get(name) ?? []) visit(source);
      place.set(name, place.size);
    };
    names.forEach(visit);
    const forward = edges.filter(({ source, target }) => place.get(source) < place.get(target));
    return new Graph([...place.keys()], forward, like);
  }

  constructor(order, edges, { hidden, labels }) {
    Object.assign(this, { order, hidden, labels });
    this.edges = edges.toSorted((a, b) => b.strength - a.strength);
    this.#into = Map.groupBy(this.edges, (edge) => edge.target);
    this.#outOf = Map.groupBy(this.edges, (edge) => edge.source);
  }

  get isLarge() {
    return this.order.length + this.edges.length > LARGE;
  }

  /** The edges between columns. */
  get measuredEdges() {
    return this.edges.filter((edge) => !edge.isHidden);
  }

  into(name) {
    return this.#into.get(name) ?? [];
  }

  outOf(name) {
    return this.#outOf.get(name) ?? [];
  }

  touching(name) {
    return [...this.into(name), ...this.outOf(name)];
  }

  withEdges(keep) {
    return new Graph(this.order, this.edges.filter(keep), this);
  }

  only(names, edges) {
    const kept = new Set(names);
    return new Graph(
      this.order.filter((name) => kept.has(name)),
      [...new Set(edges)],
      this,
    );
  }

  /** The given variables, and the edges between them. */
  among(names) {
    const kept = new Set(names);
    return this.only(
      names,
      this.edges.filter(({ source, target }) => kept.has(source) && kept.has(target)),
    );
  }

  /** The edge from one variable to another, if there is one. */
  between(source, target) {
    return this.outOf(source).find((edge) => edge.target === target);
  }

  /** The given variables, and all that they act on. */
  downstream(names) {
    const reached = new Set(names);
    for (const name of reached) for (const { target } of this.outOf(name)) reached.add(target);
    return [...reached];
  }

  /** The given variables, and the causes and effects within `steps` edges of them. */
  around(names, steps) {
    const edges = [];
    const kept = [];
    for (const [next, end] of [
      [(name) => this.into(name), "source"],
      [(name) => this.outOf(name), "target"],
    ]) {
      const distance = new Map(names.map((name) => [name, 0]));
      for (const [name, taken] of distance) {
        kept.push(name);
        for (const edge of taken < steps ? next(name) : []) {
          edges.push(edge);
          if (!distance.has(edge[end])) distance.set(edge[end], taken + 1);
        }
      }
    }
    return this.only(kept, edges);
  }
}

/** The class of an edge's colour: "varies" is for a category, or a curve that goes both ways. */
export function signOf({ sign, isHidden, isUnfitted }) {
  return isHidden ? "unmeasured" : isUnfitted ? "unfitted" : signClass(sign);
}

export function arrowOf(edge) {
  return edge.oriented ? "→" : "—";
}
