// A job's screen: its progress, then its result or why there is none.

import { get, request } from "./api.js";
import { hasEnded, jobName } from "./jobs.js";
import { copyLinkButton, deleteButton, editLink } from "./result/actions.js";
import { resultScreen } from "./result/screen.js";
import { refreshHistory } from "./shell/history.js";
import { button, notice, toast } from "./ui/controls.js";
import { html } from "./ui/dom.js";
import { capitalized, percent } from "./ui/format.js";
import { plainly } from "./wording.js";

const RETRY_MS = 2000;
const PHASES = new Map([
  ["queued", "Waiting for a worker"],
  ["read", "Reading the table"],
  ["predict", "Sketching a first graph"],
  ["pilot", "Sketching a first graph"],
  ["model", "Looking for curves"],
  ["hidden", "Looking for hidden causes"],
  ["descend", "Refining the graph"],
  ["orient", "Settling directions"],
  ["fit", "Fitting the weights"],
  ["bootstrap", "Resampling for confidence"],
]);

export async function jobScreen({ id, show, signal }) {
  let job = await get(`jobs/${id}`, {}, { signal });
  if (!hasEnded(job)) {
    job = await follow(job, show, signal);
    refreshHistory();
  }
  if (job.state !== "succeeded") return show(jobName(job), withoutResult(job));
  const result = await get(`jobs/${id}/result`, {}, { signal });
  show(jobName(job), resultScreen(job, result, signal));
}

/** Show progress until the job ends. A job outlives a restart of the service, and so does this. */
async function follow(job, show, signal) {
  const phase = html("span", { role: "status" });
  const share = html("span.figure");
  const progress = html("progress", { "aria-label": "Progress" });
  const offline = notice("warning", "The service is not answering. The job is kept; trying again…");
  offline.hidden = true;
  const cancel = () =>
    request("POST", `jobs/${job.id}/cancel`).catch((error) => toast(error.message));
  show(
    jobName(job),
    html(
      "div.card.stack.centred",
      html("h1", jobName(job)),
      html("div.spread", phase, share),
      progress,
      offline,
      html(
        "p.hint",
        "You can close this page. The job goes on, and its link will show the result.",
      ),
      html("div.actions", button("Cancel", cancel), copyLinkButton()),
    ),
  );
  while (!hasEnded(job)) {
    const text = PHASES.get(job.progress.phase) ?? capitalized(job.progress.phase);
    if (phase.textContent !== text) phase.textContent = text;
    progress.value = job.progress.fraction;
    share.textContent = percent(job.progress.fraction);
    try {
      job = await get(`jobs/${job.id}`, {}, { headers: { Prefer: "wait=1" }, signal });
      offline.hidden = true;
    } catch (error) {
      if (!error.passing) throw error;
      offline.hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  return job;
}

function withoutResult(job) {
  const failed = job.state === "failed";
  return html(
    "div.card.stack.centred",
    html("h1", failed ? "This job failed" : "This job was cancelled"),
    html("p.hint", jobName(job)),
    failed && notice("error", plainly(job.error.detail)),
    html("div.actions", editLink(job, "primary"), deleteButton(job)),
  );
}
