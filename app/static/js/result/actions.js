// What can be done with a job as a whole.

import { get, request } from "../api.js";
import { jobName } from "../jobs.js";
import { button, iconButton, toast } from "../ui/controls.js";
import { confirmDeletion, showDialog } from "../ui/dialog.js";
import { html } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { icon } from "../ui/icons.js";

// As the service draws it.
const MOST_SVG_EDGES = 150;
const FORMATS = [
  ["svg", "SVG", "A picture, for slides and reports"],
  ["csv", "CSV", "The edges, for a spreadsheet"],
  ["json", "JSON", "The whole result"],
  ["node-link", "Node-link JSON", "For networkx and D3"],
  ["gml", "GML", "For DoWhy"],
  ["graphml", "GraphML", "For Gephi, Cytoscape and yEd"],
  ["dot", "DOT", "For Graphviz"],
  ["dagitty", "DAGitty", "For dagitty and pgmpy"],
  ["tetrad", "Tetrad", "For Tetrad"],
];

export function editLink(job, kind) {
  return html(
    "a.button",
    { href: `#/jobs/${job.id}/edit`, class: kind },
    icon("settings"),
    "Change settings",
  );
}

export function copyLinkButton() {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      toast("Link copied");
    } catch {
      // Browsers give no clipboard to a page on plain HTTP, except from the same machine.
      const onfocus = (event) => event.target.select();
      showDialog("Link to this job", () =>
        html("input", { readonly: true, value: location.href, "aria-label": "Link", onfocus }),
      );
    }
  };
  return button("Copy link", copy, { icon: "link" });
}

export function downloadButton(job, { edges }) {
  const purposeOf = (format, purpose) =>
    format === "svg" && edges.length > MOST_SVG_EDGES
      ? `A picture of only the ${MOST_SVG_EDGES} strongest of ${whole(edges.length)} edges`
      : purpose;
  const choices = () =>
    html(
      "ul.formats",
      FORMATS.map(([format, name, purpose]) => {
        const onclick = () => download(job, format).catch((error) => toast(error.message));
        return html(
          "li",
          html(
            "button.row",
            { onclick },
            html("strong", name),
            html("span.hint", purposeOf(format, purpose)),
          ),
        );
      }),
    );
  return button("Download", () => showDialog("Download the graph", choices), {
    kind: "primary",
    icon: "download",
  });
}

// A plain link could not carry the key, so the file is fetched and then handed to the browser.
async function download(job, format) {
  const file = await get(`jobs/${job.id}/result`, { format }, { as: "blob" });
  const extension = { "node-link": "node-link.json", tetrad: "tetrad.txt" }[format] ?? format;
  const stem = jobName(job).replace(/\.[^.]*$/, "");
  // Without a byte-order mark, Excel on Windows takes a CSV file for a legacy encoding.
  const href = URL.createObjectURL(
    format === "csv" ? new Blob(["\uFEFF", await file.text()]) : file,
  );
  html("a", { href, download: `${stem}-graph.${extension}` }).click();
  URL.revokeObjectURL(href);
}

export function deleteButton(job) {
  const remove = async () => {
    const warning = "Its result is removed for good, and its link stops working.";
    if (!(await confirmDeletion("Delete this job?", warning))) return;
    await request("DELETE", `jobs/${job.id}`);
    location.hash = "#/";
  };
  return iconButton("trash", "Delete this job", () =>
    remove().catch((error) => toast(error.message)),
  );
}
