// The sidebar's list of earlier jobs.

import { get } from "../api.js";
import { hasEnded, jobName, jobSummary } from "../jobs.js";
import { button } from "../ui/controls.js";
import { html, refill } from "../ui/dom.js";
import { when } from "../ui/format.js";

const REFRESH_MS = 3000;
const element = document.querySelector("#history");
let pageCount = 1;
let latestRefresh = 0;
let timer;

/** Load the list again. It goes on refreshing itself while a job in it has not ended. */
export async function refreshHistory() {
  const refresh = ++latestRefresh;
  clearTimeout(timer);
  try {
    const { jobs, more } = await loadPages();
    if (refresh !== latestRefresh) return;
    show(jobs, more);
    if (!jobs.every(hasEnded)) timer = setTimeout(refreshHistory, REFRESH_MS);
  } catch (error) {
    const retry = button(error.status === 401 ? "Enter a key" : "Try again", refreshHistory, {
      kind: "small",
    });
    refill(element, html("p.hint", error.message), retry);
  }
}

async function loadPages() {
  const jobs = [];
  let cursor = null;
  for (let page = 0; page < pageCount && (page === 0 || cursor); page++) {
    const { items, next } = await get("jobs", { limit: 30, cursor });
    jobs.push(...items);
    cursor = next;
  }
  return { jobs, more: cursor !== null };
}

function show(jobs, more) {
  const showMore = () => {
    pageCount++;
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
