// The sidebar's list of earlier jobs.

import { getPages } from "../api.js";
import { hasEnded, jobName, jobSummary } from "../jobs.js";
import { button } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { when } from "../ui/format.js";

const REFRESH_MS = 3000;
const STEP = 30;
const element = document.querySelector("#history");
let wanted = STEP;
let wasAway = false;
let latestRefresh = 0;
let timer;

export function startHistory() {
  for (const type of ["jobschange", "keychange"]) addEventListener(type, refreshHistory);
}

/** Load the list again. It goes on while a job in it has not ended, or the service is away. */
export async function refreshHistory() {
  const refresh = ++latestRefresh;
  clearTimeout(timer);
  try {
    const { items: jobs, more } = await getPages("jobs", wanted);
    if (refresh !== latestRefresh) return;
    show(jobs, more);
    if (wasAway) dispatchEvent(new Event("reconnect"));
    wasAway = false;
    if (!jobs.every(hasEnded)) timer = setTimeout(refreshHistory, REFRESH_MS);
  } catch (error) {
    if (refresh !== latestRefresh) return;
    wasAway = error.passing;
    if (wasAway) timer = setTimeout(refreshHistory, REFRESH_MS);
    const retry = button(error.status === 401 ? "Enter a key" : "Try again", refreshHistory, {
      kind: "small",
      "data-key": "retry",
    });
    refill(element, html("p.hint", error.message), retry);
  }
}

function show(jobs, more) {
  const showMore = () => {
    wanted += STEP;
    refreshHistory();
  };
  refill(
    element,
    html("h2", "Jobs"),
    jobs.length
      ? html("ul", jobs.map(entry))
      : html("p.hint", "Your analyses will be listed here."),
    more && button("Show earlier jobs", showMore, { kind: "quiet small more", "data-key": "more" }),
  );
}

function entry(job) {
  const href = `#/jobs/${job.id}`;
  const detail = job.state === "succeeded" ? jobSummary(job.params) : job.state;
  return html(
    "li",
    html(
      "a",
      {
        href,
        class: job.state,
        "data-key": job.id,
        "aria-current": location.hash.startsWith(href) && "page",
      },
      html("span.clipped", jobName(job)),
      html(
        "span.clipped.hint",
        { title: detail },
        [when(job.created_at), detail].filter(Boolean).join(" · "),
      ),
    ),
  );
}
