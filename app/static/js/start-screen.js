// The first screen: choose a file, the example, or a table uploaded earlier.

import { get, request } from "./api.js";
import { readingForm } from "./setup/reading.js";
import { upload } from "./setup/upload.js";
import { button, iconButton, notice, toast } from "./ui/controls.js";
import { confirmDeletion } from "./ui/dialog.js";
import { fill, html, refill } from "./ui/dom.js";
import { when } from "./ui/format.js";
import { icon } from "./ui/icons.js";

const RECENT_TABLES = 5;
const UNREADABLE = 422;

export function startScreen({ show, signal }) {
  const zone = html("div.drop");
  const problem = html("div.problem.stack");
  const tables = html("section.tables");
  const chooser = html("input", {
    type: "file",
    hidden: true,
    onchange: () => send(chooser.files[0]),
  });
  let transfer = null;

  function invite() {
    chooser.value = "";
    refill(
      zone,
      icon("upload"),
      html("h2", "Drop a table here"),
      html(
        "p.hint",
        "CSV, Excel, Parquet, Arrow or JSON: a row for each observation, a column for each variable.",
      ),
      html(
        "div.actions",
        button("Choose a file", () => chooser.click(), {
          kind: "primary large",
          "data-key": "main",
        }),
        button("Try the example", tryExample, { kind: "large" }),
      ),
    );
  }

  async function send(file, options = {}) {
    if (!file) return;
    transfer?.abort();
    const mine = (transfer = new AbortController());
    const progress = html("progress", { value: 0, "aria-label": "Upload" });
    const phase = html("p.hint", { role: "status" }, "Uploading…");
    const onupload = (share) => {
      progress.value = share;
      if (share === 1) phase.textContent = "Reading the table…";
    };
    fill(problem);
    refill(
      zone,
      html("h2", file.name),
      progress,
      phase,
      button("Cancel", () => mine.abort(), { "data-key": "main" }),
    );
    try {
      await upload(file, options, { signal: AbortSignal.any([signal, mine.signal]), onupload });
    } catch (error) {
      if (transfer === mine) invite();
      if (mine.signal.aborted) return;
      fill(
        problem,
        notice("error", html("strong", `${file.name} could not be read. `), error.message),
        error.status === UNREADABLE &&
          html(
            "div.card.stack",
            html("h2", "Say how to read it"),
            readingForm(options, null, (next) => send(file, next)),
          ),
      ).scrollIntoView({ block: "nearest" });
    }
  }

  async function tryExample() {
    try {
      send(new File([await get("example", {}, { as: "blob", signal })], "greenhouse.csv"));
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
  }

  invite();
  listTables(tables, signal);
  const screen = html(
    "div.start",
    html(
      "header",
      html("h1", "Find what causes what"),
      html(
        "p",
        "Send a table and get back its causal graph: what drives each variable, by how much, and how sure that is.",
      ),
    ),
    zone,
    problem,
    tables,
    chooser,
  );
  acceptDrops(screen, send);
  show("New analysis", screen);
}

function acceptDrops(screen, send) {
  screen.addEventListener("dragover", (event) => {
    event.preventDefault();
    screen.classList.add("dragging");
  });
  screen.addEventListener("dragleave", () => screen.classList.remove("dragging"));
  screen.addEventListener("drop", (event) => {
    event.preventDefault();
    screen.classList.remove("dragging");
    send(event.dataTransfer.files[0]);
  });
}

async function listTables(holder, signal) {
  // If this fails, so does the list of jobs, which says why.
  const { items } = await get("datasets", { limit: RECENT_TABLES }, { signal }).catch(() => ({
    items: [],
  }));
  const row = (dataset) => {
    const name = dataset.name ?? "Unnamed table";
    const remove = async () => {
      const warning =
        "Its jobs keep their results, but can no longer plot their data or run again.";
      if (!(await confirmDeletion(`Delete ${name}?`, warning))) return;
      await request("DELETE", `datasets/${dataset.id}`).catch((error) => toast(error.message));
      listTables(holder, signal);
    };
    return html(
      "li",
      html(
        "a.row",
        { href: `#/datasets/${dataset.id}` },
        html("span.clipped", name),
        html("span.hint", when(dataset.created_at)),
      ),
      iconButton("trash", `Delete ${name}`, remove),
    );
  };
  refill(
    holder,
    items.length > 0 && [html("h2", "Or use a recent table"), html("ul", items.map(row))],
  );
}
