// The settings of the next job. `params` is their only record: every control reads and writes it,
// the service says how it would take the table under them, and the job gets exactly those.

import { request } from "./api.js";
import { runJob } from "./jobs.js";
import { tidied, withoutNames } from "./knowledge.js";
import { forget, recall, remember } from "./storage.js";
import { READING_LABELS } from "./wording.js";

const PAUSE_MS = 200;
// These steer only the search, so a change to them is not worth a pass over the table.
const SEARCH_ONLY = ["bootstrap", "effort", "seed", "sparsity", "time_limit"];
const NO_CHOICE = { columns: null, exclude: null, categorical: null };

/** Fires "change" when `params`, `table` or `problem` does. */
export class Draft extends EventTarget {
  /** How a run would take the table. After a `problem` in reading, the last way that worked. */
  table = null;
  /** Why a run would fail, in the service's words; null if no reason is known. */
  problem = null;
  #name;
  #datasetId;
  #start;
  #signal;
  #review = { asked: null, done: null, control: null };

  /** `name` is the id of the dataset or job whose parameters, `start`, are being changed. */
  constructor(name, datasetId, start, signal) {
    super();
    this.#name = name;
    this.#datasetId = datasetId;
    this.#start = start;
    this.#signal = signal;
    this.params = recall(name) ?? start;
  }

  /** The names of the parameters that differ from those at the start. */
  get changes() {
    const [now, before] = [this.params, this.#start].map(tidy);
    return Object.keys({ ...now, ...before }).filter(
      (name) => JSON.stringify(now[name] ?? null) !== JSON.stringify(before[name] ?? null),
    );
  }

  /** True until `table` and `problem` speak of the present `params`. */
  get isStale() {
    return this.#review.control !== null;
  }

  set(changes) {
    this.params = { ...this.params, ...changes };
    remember(this.#name, this.params);
    this.review(PAUSE_MS);
    this.#announce();
  }

  reset() {
    this.params = this.#start;
    this.set({});
  }

  /** Call `show` now, and whenever the JSON of what `pick` returns has changed. */
  watch(pick, show, signal) {
    let shown;
    const update = () => {
      const now = JSON.stringify(pick()) ?? "";
      if (now === shown) return;
      shown = now;
      show();
    };
    this.addEventListener("change", update, { signal });
    update();
  }

  /** Ask the service about the present `params`, unless it has been asked. Never rejects. */
  review(pause = 0) {
    const asked = JSON.stringify(reviewed(this.params));
    if (asked !== this.#review.asked) {
      this.#review.control?.abort();
      const control = new AbortController();
      const signal = AbortSignal.any([control.signal, this.#signal]);
      this.#review = { asked, control, done: this.#preview(pause, signal) };
    }
    return this.#review.done;
  }

  /** Start the job, unless it is sure to fail. Resolves to true if it was started. */
  async run() {
    do await this.review();
    while (this.isStale && !this.#signal.aborted);
    if (this.problem || this.#signal.aborted) return false;
    await runJob(this.#datasetId, tidy(this.params), this.#signal);
    // A table keeps its settings for the next job on it; a job goes back to its own.
    if (this.#name !== this.#datasetId) forget(this.#name);
    return true;
  }

  async #preview(pause, signal) {
    const ask = (params) =>
      request("POST", `datasets/${this.#datasetId}/preview`, { json: params, signal });
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const reading = pick(this.params, (name) => name in READING_LABELS);
      if (this.table && JSON.stringify(reading) !== this.table.reading) {
        // If this fails, so may the next request, which then says why.
        const other = await ask({ ...reading, ...NO_CHOICE }).catch(() => this.table);
        signal.throwIfAborted();
        this.#dropColumnsNotIn(other);
      }
      const table = await ask(reviewed(this.params));
      this.table = { ...table, reading: JSON.stringify(reading) };
      this.problem = table.problem;
    } catch (error) {
      if (signal.aborted) return;
      this.problem = error.detail;
      if (error.passing || error.status === 401) this.#review.asked = null;
    }
    this.#review.control = null;
    this.#announce();
  }

  /** Another sheet or header row may have other columns. Settings about the rest stay. */
  #dropColumnsNotIn(other) {
    const kept = new Set(other.columns.map(({ name }) => name));
    const gone = new Set(this.table.columns.map(({ name }) => name).filter((n) => !kept.has(n)));
    if (!gone.size) return;
    const changes = { knowledge: withoutNames(this.params.knowledge, gone) };
    for (const [name, value] of Object.entries(this.params)) {
      if (name in NO_CHOICE && value) {
        const left = value.filter((column) => !gone.has(column));
        changes[name] = left.length ? left : null;
      }
      if (["kinds", "scales"].includes(name) && value) {
        changes[name] = pick(value, (column) => !gone.has(column));
      }
      if (["unit", "time"].includes(name) && gone.has(value)) changes[name] = "auto";
      if (name === "interventions" && gone.has(value?.column)) changes[name] = null;
    }
    this.params = { ...this.params, ...changes };
    remember(this.#name, this.params);
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}

/** What a review is asked about. Its answer is kept for as long as these stay the same. */
function reviewed(params) {
  return pick(tidy(params), (name) => !SEARCH_ONLY.includes(name));
}

function tidy(params) {
  const { columns, exclude, interventions, unit, time } = params;
  const unused = [exclude, interventions?.column, unit, time].flat();
  // What a column was taken to be is remembered while it is out of use, but a job would refuse that.
  const inUse = (values) =>
    values && pick(values, (name) => !unused.includes(name) && (columns?.includes(name) ?? true));
  return {
    ...params,
    knowledge: tidied(params.knowledge),
    kinds: inUse(params.kinds),
    scales: inUse(params.scales),
  };
}

function pick(values, keep) {
  return Object.fromEntries(Object.entries(values).filter(([name]) => keep(name)));
}
