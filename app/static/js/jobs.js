// Starting a job, and describing one.

import { request } from "./api.js";
import { forget, recall, remember } from "./storage.js";
import { count } from "./ui/format.js";

/**
 * Submit a job, and go to it unless the user has left. A quick one has ended by then, and shows no
 * progress screen. Until a reply comes, a repeat carries the same key, and so is the same job.
 */
export async function runJob(datasetId, params, signal) {
  const json = { dataset_id: datasetId, params };
  const sent = JSON.stringify(json);
  const earlier = recall("submission");
  const key =
    earlier?.sent === sent ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  remember("submission", { sent, key });
  const headers = { Prefer: "wait=1", "Idempotency-Key": key };
  const job = await request("POST", "jobs", { json, headers });
  forget("submission");
  if (signal.aborted) dispatchEvent(new Event("jobschange"));
  else location.hash = `#/jobs/${job.id}`;
}

export function hasEnded(job) {
  return job.state !== "queued" && job.state !== "running";
}

export function jobName(job) {
  return job.name ?? "Unnamed table";
}

/** What sets a job apart from a run with the defaults, in a few words. */
export function jobSummary({
  method,
  model = "auto",
  sparsity = 1,
  bootstrap,
  lags,
  knowledge,
  interventions,
  graph,
}) {
  const rules = knowledge ? knowledge.forbidden.length + knowledge.required.length : 0;
  return [
    graph && "your graph",
    rules && count(rules, "rule"),
    knowledge?.tiers.length && count(knowledge.tiers.length, "tier"),
    bootstrap && count(bootstrap, "resample"),
    lags === "auto" ? "lags" : lags && count(lags, "lag"),
    interventions && "interventions",
    method === "paper" && "method paper",
    model !== "auto" && model,
    sparsity !== 1 && `sparsity ${sparsity}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
