// Starting a job, and describing one.

import { request } from "./api.js";
import { count } from "./ui/format.js";

/** Submit a job and go to it. A quick one has ended by then, and shows no progress screen. */
export async function runJob(datasetId, params) {
  const job = await request("POST", "jobs", {
    json: { dataset_id: datasetId, params },
    headers: { Prefer: "wait=1" },
  });
  location.hash = `#/jobs/${job.id}`;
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
}) {
  const rules = knowledge ? knowledge.forbidden.length + knowledge.required.length : 0;
  return [
    rules && count(rules, "rule"),
    knowledge?.tiers.length && count(knowledge.tiers.length, "tier"),
    bootstrap && count(bootstrap, "resample"),
    lags && count(lags, "lag"),
    interventions && "interventions",
    method === "paper" && "method paper",
    model !== "auto" && model,
    sparsity !== 1 && `sparsity ${sparsity}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
