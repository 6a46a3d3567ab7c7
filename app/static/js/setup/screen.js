// The screen between a table and its job.

import { get, request } from "../api.js";
import { runJob } from "../jobs.js";
import { button, noteList, notice } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { columnsCard } from "./columns.js";
import { Draft } from "./draft.js";
import { interventionsCard } from "./interventions.js";
import { rulesCard, tiersCard } from "./knowledge.js";
import { parametersCard } from "./parameters.js";
import { readingForm } from "./reading.js";
import { heldFile, releaseFile, upload } from "./upload.js";

/** A first job on a dataset. */
export async function datasetScreen({ id, show, signal }) {
  const dataset = await get(`datasets/${id}`, {}, { signal });
  show(...setup(dataset, dataset.options, signal));
}

/** Another job, starting from the settings of an earlier one. */
export async function editScreen({ id, show, signal }) {
  const job = await get(`jobs/${id}`, {}, { signal });
  const dataset = await get(`datasets/${job.dataset_id}`, {}, { signal });
  show(...setup(dataset, job.params, signal));
}

function setup(dataset, params, signal) {
  const draft = new Draft(dataset, params);
  const name = dataset.name ?? "Unnamed table";
  const problem = html("div.problem");
  const submit = button("Learn the graph", null, {
    kind: "primary large",
    type: "submit",
    form: "settings",
  });

  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    fill(problem);
    try {
      await runJob(dataset.id, draft.toParams());
      releaseFile();
    } catch (error) {
      fill(problem, notice("error", error.message));
      submit.disabled = false;
      submit.focus();
    }
  }

  // A wrong value inside a closed "More" could not be pointed out.
  const reveal = ({ target }) => target.closest("details")?.setAttribute("open", "");
  const settings = html(
    "form.stack",
    { id: "settings", onsubmit },
    parametersCard(draft),
    tiersCard(draft),
    rulesCard(draft),
    !draft.isPaper && interventionsCard(draft, dataset.id),
  );
  settings.addEventListener("invalid", reveal, { capture: true });
  const summary = [count(dataset.rows, "row"), count(dataset.columns.length, "column")];
  const screen = html(
    "div.setup",
    html(
      "header.screen-head",
      html("div.title", html("h1.clipped", name), html("p.hint", summary.join(" · "))),
      submit,
      problem,
    ),
    html(
      "div.cards",
      html("div.stack", readingCard(dataset, signal), columnsCard(draft, dataset)),
      settings,
    ),
  );
  return [name, screen];
}

function readingCard(dataset, signal) {
  const file = heldFile(dataset.id);
  if (!file && !dataset.notes.length) return null;
  const read = async (options) => {
    await upload(file, options, { signal });
    await request("DELETE", `datasets/${dataset.id}`);
  };
  return html(
    "section.card.stack",
    dataset.notes.length > 0 && [html("h2", "How the file was read"), noteList(dataset.notes)],
    file &&
      html(
        "details",
        { open: dataset.sheets.length > 1 },
        html("summary", "Read the file another way"),
        readingForm(dataset.options, dataset.sheets, read),
      ),
  );
}
