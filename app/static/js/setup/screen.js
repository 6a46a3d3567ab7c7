// The screen between a table and its job.

import { get } from "../api.js";
import { Draft } from "../draft.js";
import { jobName } from "../jobs.js";
import { busyButton, button, notice } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { refuseUnfinished } from "../ui/picker.js";
import { plainly } from "../wording.js";
import { columnsCard } from "./columns.js";
import { interventionsCard } from "./interventions.js";
import { rulesCard, tiersCard } from "./knowledge.js";
import { parametersCard } from "./parameters.js";
import { questionsCard } from "./questions.js";
import { readingCard, readingRemedies } from "./reading.js";
import { rowsCard } from "./rows.js";

/** A first job on a dataset. */
export async function datasetScreen({ id, show, signal }) {
  const dataset = await get(`datasets/${id}`, {}, { signal });
  await setup(jobName(dataset), new Draft(id, id, dataset.options, signal), show);
}

/** Another job, starting from the settings of an earlier one and the corrections made to it. */
export async function editScreen({ id, show, signal }) {
  const job = await get(`jobs/${id}`, {}, { signal });
  await setup(jobName(job), new Draft(id, job.dataset_id, job.params, signal), show);
}

async function setup(name, draft, show) {
  await draft.review();
  const isPaper = draft.params.method === "paper";
  const refusal = html("div.problem");
  const knowledge = [questionsCard(draft), tiersCard(draft), rulesCard(draft)];
  const cards = html(
    "form.cards",
    { id: "settings" },
    html("div.stack", givenGraphCard(draft, knowledge), knowledge[0], columnsCard(draft, isPaper)),
    html(
      "div.stack",
      rowsCard(draft, isPaper),
      readingCard(draft),
      parametersCard(draft, isPaper),
      knowledge.slice(1),
      !isPaper && interventionsCard(draft),
    ),
  );
  // A wrong value inside a closed "More" could not be pointed out.
  const reveal = ({ target }) => target.closest("details")?.setAttribute("open", "");
  cards.addEventListener("invalid", reveal, { capture: true });

  async function learn() {
    fill(refusal);
    // A field that is still being typed in gives its value when it loses the focus.
    submit.focus();
    if (!cards.reportValidity()) return;
    try {
      refuseUnfinished(cards);
      await draft.run();
    } catch (error) {
      fill(refusal, notice("error", error.message));
    }
  }

  const submit = busyButton("Learn the graph", learn, { kind: "primary large" });
  const reset = button("Start over", () => draft.reset(), { kind: "quiet" });
  const size = html("p.hint");
  const problem = html("div.problem.stack");
  draft.watch(
    () => draft.params,
    () => {
      fill(refusal);
      reset.hidden = !draft.changes.length;
    },
  );
  draft.watch(
    () => draft.isStale,
    () => {
      const { rows, columns } = draft.table ?? {};
      cards.ariaBusy = draft.isStale;
      fill(size, columns && `${count(rows, "row")} · ${count(columns.length, "column")}`);
    },
  );
  draft.watch(
    () => draft.problem,
    () => refill(problem, draft.problem && explained(draft)),
  );
  cards.addEventListener("submit", (event) => event.preventDefault());
  const title = html("div.title", html("h1.clipped", name), size);
  const head = html("header.screen-head", title, reset, submit, problem, refusal);
  show(name, html("div.setup", head, cards));
}

/** With the user's own graph there is no search, and so no use for the cards that steer one. */
function givenGraphCard(draft, steering) {
  const search = button("Search for the graph instead", () => draft.set({ graph: null }));
  const card = html(
    "section.card.stack",
    html("h2", "Your own graph"),
    html("p.hint", "This job fits and checks the arrows that you gave."),
    html("div.actions", search),
  );
  const isGiven = () => Boolean(draft.params.graph);
  draft.watch(isGiven, () => {
    card.hidden = !isGiven();
    for (const other of steering) other.hidden = isGiven();
  });
  return card;
}

function explained(draft) {
  return [
    notice("error", plainly(draft.problem)),
    readingRemedies(draft.problem, draft.params, (changes) => draft.set(changes)),
  ];
}
