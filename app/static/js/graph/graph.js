// Questions about a result's graph. Names are keys of Maps only, so any name is safe.

// Past this many variables and edges, a picture of the whole is too small to read.
const LARGE = 130;

export class Graph {
  #into;
  #outOf;

  constructor(order, edges) {
    this.order = order;
    this.edges = edges.toSorted((a, b) => b.strength - a.strength);
    this.#into = Map.groupBy(this.edges, (edge) => edge.target);
    this.#outOf = Map.groupBy(this.edges, (edge) => edge.source);
  }

  get isLarge() {
    return this.order.length + this.edges.length > LARGE;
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
    return new Graph(this.order, this.edges.filter(keep));
  }

  only(names, edges) {
    const kept = new Set(names);
    return new Graph(
      this.order.filter((name) => kept.has(name)),
      [...new Set(edges)],
    );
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

/** "raises", "lowers", or "varies" for a category or a curve that goes both ways. */
export function signOf({ weight, slope, curve }) {
  if (weight !== null) return weight < 0 ? "lowers" : "raises";
  if (slope === undefined || !curve) return "varies";
  const change = curve.y.at(-1) - curve.y[0];
  const mostlyOneWay = Math.abs(change) > 0.75 * (Math.max(...curve.y) - Math.min(...curve.y));
  if (!mostlyOneWay) return "varies";
  return change < 0 ? "lowers" : "raises";
}

export function arrowOf(edge) {
  return edge.oriented ? "→" : "—";
}
