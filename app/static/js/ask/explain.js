// The Explain tab: new rows in, and the column where the trouble most likely began.

import { request } from "../api.js";
import { linkTo } from "../result/selection.js";
import { button, noteList, notice, showInSteps } from "../ui/controls.js";
import { fill, html, refill } from "../ui/dom.js";
import { acceptDrops, fileChooser } from "../ui/files.js";
import { change } from "../ui/format.js";
import { loading } from "../ui/loading.js";
import { namePicker } from "../ui/picker.js";
import { plainly } from "../wording.js";
import { outcomeIn } from "./drivers.js";
import { besideGraph, spotlight } from "./frame.js";

const STEP = 5;
const MOST_DRAWN = 10;

export function explainPage(context) {
  const { job, result, graph, view, signal } = context;
  const fileName = html("p.hint", "Drop a table of new rows here");
  const chooser = fileChooser(take);
  const targetBox = html("div.group");
  const answer = html("div.parts", { "aria-live": "polite" });
  let rows = null;
  let question = new AbortController();
  const { element, stage } = besideGraph(context, "Explain", [
    html(
      "header",
      html("h2", "Why are these rows odd?"),
      html(
        "p.hint",
        "Bring one row or a whole batch, with the same columns. What changed by itself is told from what merely followed.",
      ),
    ),
    html(
      "div.drop.small",
      fileName,
      button("Choose a file", () => chooser.click()),
      chooser,
    ),
    targetBox,
    answer,
  ]);

  function take(file) {
    rows = file;
    fileName.textContent = file.name;
    ask();
  }

  function ask() {
    question.abort();
    const mine = (question = new AbortController());
    const body = new FormData();
    body.append("file", rows);
    const options = {
      query: { target: outcomeIn(context) },
      body,
      signal: AbortSignal.any([signal, mine.signal]),
    };
    fill(
      answer,
      loading(
        () => request("POST", `jobs/${job.id}/explain`, options).catch(withoutSettings),
        present,
      ),
    );
    if (!graph.isLarge) stage.show(graph);
  }

  function present(found) {
    const changed = found.causes.filter((cause) => cause.changed).map(({ column }) => column);
    const marked = [...changed.slice(0, MOST_DRAWN), ...found.hidden];
    const tagOf = (index) =>
      index ? { kind: "changed", text: "changed" } : { kind: "root", text: "likely root" };
    const tags = new Map(marked.map((name, index) => [name, tagOf(index)]));
    const reach = graph.downstream(marked).slice(0, 2 * MOST_DRAWN);
    spotlight(stage, graph, graph.among(reach), { tags, reveal: marked[0] });
    const list = html("ol.rows");
    const row = (cause) => causeRow(view, cause, tags.get(cause.column), Boolean(found.level));
    return html(
      "div.stack",
      notice(marked.length ? "warning" : "info", plainly(found.statement)),
      found.notes.length > 0 && noteList(found.notes),
      html(
        "section",
        html(
          "div.spread",
          html("h3", "Likeliest first"),
          found.target && html("span.hint", `Part of the shift in ${found.target}`),
        ),
        list,
        showInSteps(list, found.causes, row, STEP),
      ),
    );
  }

  view.watchValue(
    () => outcomeIn(context),
    (target) => {
      const choose = (outcome) => view.go({ outcome });
      refill(
        targetBox,
        html("h3", "Which column looks wrong?"),
        target !== null && html("p", linkTo(view, target)),
        namePicker(
          target === null ? "Choose a column (optional)" : "Choose another",
          () => result.nodes,
          choose,
          { "data-key": "target" },
        ),
      );
      if (rows) ask();
    },
  );
  stage.show(graph);
  acceptDrops(element, take);
  return element;
}

/** New rows are read as they come: there are no controls here for how. */
function withoutSettings(error) {
  error.message = error.message.replace(/, or set “.*/s, ".");
  throw error;
}

function causeRow(view, { column, changed, contribution, statement }, tag, isShare) {
  return html(
    "li.row",
    html(
      "span.name",
      linkTo(view, column),
      " ",
      changed && html("span.badge", tag?.text ?? "changed"),
      html("span.hint", plainly(statement)),
    ),
    contribution !== null && html("span.figure", change(contribution, isShare), isShare && " pts"),
  );
}
