// The settings of a job while they are being edited, and their way to and from `params`.

import { rulesOf, withRules } from "../rules.js";

/** Fires "columns" when the columns in use, or their roles, change. */
export class Draft extends EventTarget {
  /** Parameters that the page has no control for are passed on as they came. */
  constructor(dataset, params) {
    super();
    this.columns = dataset.columns;
    this.params = { ...params };
    const named = params.columns && new Set(params.columns);
    const excluded = new Set(params.exclude);
    this.categorical = new Set(params.categorical);
    const isTicked = (column) =>
      named?.has(column.name) ?? (isVariable(column) || this.categorical.has(column.name));
    this.ticked = new Set(
      this.columns
        .filter(isTicked)
        .map(({ name }) => name)
        .filter((name) => !excluded.has(name)),
    );
    // The wildcard for the variables that no tier names. A column of the same name would win.
    this.others = "*";
    while (this.columns.some(({ name }) => name === this.others)) this.others += "*";
    this.rules = rulesOf(params.knowledge);
    const closed = params.knowledge?.closed_tiers ?? [];
    const tiers = params.knowledge?.tiers.length ? params.knowledge.tiers : [[], [this.others]];
    this.tiers = tiers.map((names, index) => ({
      names,
      closed: closed.includes(index),
    }));
    this.condition = params.interventions?.column ?? null;
    this.targets = new Map(Object.entries(params.interventions?.targets ?? {}));
  }

  /** Method "paper" takes no model, sparsity, categories or interventions. */
  get isPaper() {
    return this.params.method === "paper";
  }

  /** The names that will be nodes, in the table's order. */
  variables() {
    return this.columns
      .map(({ name }) => name)
      .filter((name) => this.ticked.has(name) && name !== this.condition);
  }

  changed() {
    this.dispatchEvent(new Event("columns"));
  }

  toParams() {
    const params = { ...this.params, ...this.#selection(), knowledge: this.#knowledge() };
    if (this.isPaper) return params;
    const categorical = this.variables().filter((name) => this.categorical.has(name));
    const targets = Object.fromEntries([...this.targets].filter(([, names]) => names.length));
    return {
      ...params,
      categorical: categorical.length ? categorical : null,
      interventions: this.condition === null ? null : { column: this.condition, targets },
    };
  }

  /** `exclude` says it most briefly, but only `columns` brings back what the reader left out. */
  #selection() {
    const revived = this.columns.some(
      (column) => this.ticked.has(column.name) && !isVariable(column),
    );
    // Excluding what the reader leaves out anyway still counts: a timestamp then orders no rows.
    const needsNaming = (column) =>
      isVariable(column) ? !revived : this.params.exclude?.includes(column.name);
    const exclude = this.columns
      .filter(needsNaming)
      .map(({ name }) => name)
      .filter((name) => !this.ticked.has(name) && name !== this.condition);
    return { columns: revived ? this.variables() : null, exclude: exclude.length ? exclude : null };
  }

  #knowledge() {
    const filled = this.tiers.filter((tier) => tier.names.length);
    // One open tier rules nothing out.
    const tiers = filled.length > 1 || filled[0]?.closed ? filled : [];
    if (!tiers.length && !this.rules.length) return null;
    const closed_tiers = [...tiers.keys()].filter((index) => tiers[index].closed);
    return withRules({ tiers: tiers.map((tier) => tier.names), closed_tiers }, this.rules);
  }
}

/** True if the reader makes a node of the column without being told to. */
export function isVariable(column) {
  return column.type === "number" || column.type === "category";
}
