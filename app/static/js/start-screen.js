// The first screen: choose a file, the example, or a table uploaded earlier.

import { get } from "./api.js";
import { readingRemedies } from "./setup/reading.js";
import { upload } from "./setup/upload.js";
import { tableList } from "./table-list.js";
import { busyButton, button, notice } from "./ui/controls.js";
import { fill, html, refill } from "./ui/dom.js";
import { acceptDrops, fileChooser } from "./ui/files.js";
import { icon } from "./ui/icons.js";
import { READING_LABELS } from "./wording.js";

const WORKBOOK = /\.(xls[xmb]?|ods)$/i;

export function startScreen({ show, signal }) {
  const zone = html("div.drop");
  const problem = html("div.problem.stack");
  const chooser = fileChooser(send);
  let transfer = null;

  function invite() {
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
        busyButton("Try the example", tryExample, { kind: "large" }),
      ),
    );
  }

  async function send(file, options = {}) {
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
        error.status === 422 &&
          readingRemedies(
            error.detail,
            options,
            (changes) => send(file, { ...options, ...changes }),
            worthTrying(file, options, error),
          ),
      ).scrollIntoView({ block: "nearest" });
    }
  }

  async function tryExample() {
    try {
      await send(
        new File([await get("example", {}, { as: "blob", signal })], "greenhouse.csv", {
          lastModified: 0,
        }),
      );
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
  }

  invite();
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
    tableList(signal),
    chooser,
  );
  acceptDrops(screen, send);
  show("New analysis", screen);
}

/** The options already given, since one may be the trouble, and a sound workbook's other sheets. */
function worthTrying(file, options, { detail }) {
  const given = Object.keys(READING_LABELS).filter((name) => (options[name] ?? null) !== null);
  const hasSheets = WORKBOOK.test(file.name) && !/^The (file|workbook) /.test(detail);
  return hasSheets ? [...given, "sheet"] : given;
}
