// The tables uploaded earlier, to use again or delete.

import { getPages, request } from "./api.js";
import { button, iconButton, toast } from "./ui/controls.js";
import { confirmDeletion } from "./ui/dialog.js";
import { html, refill } from "./ui/dom.js";
import { when } from "./ui/format.js";

const STEP = 5;

export function tableList(signal) {
  const holder = html("section.tables");
  let wanted = STEP;

  async function load() {
    // If this fails, so does the list of jobs, which says why.
    const { items, more } = await getPages("datasets", wanted, signal).catch(() => ({ items: [] }));
    const showMore = () => {
      wanted *= 2;
      load();
    };
    refill(
      holder,
      items.length > 0 && [html("h2", "Or use an earlier table"), html("ul", items.map(row))],
      more &&
        button("Show earlier tables", showMore, { kind: "quiet small more", "data-key": "more" }),
    );
  }

  function row(dataset) {
    const name = dataset.name ?? "Unnamed table";
    const remove = async () => {
      const warning =
        "Its jobs keep their results, but can no longer plot their data or run again.";
      if (!(await confirmDeletion(`Delete ${name}?`, warning))) return;
      await request("DELETE", `datasets/${dataset.id}`).catch((error) => toast(error.message));
      load();
    };
    return html(
      "li",
      html(
        "a.row",
        { href: `#/datasets/${dataset.id}` },
        html("span.name", name),
        html("span.hint", when(dataset.created_at)),
      ),
      iconButton("trash", `Delete ${name}`, remove),
    );
  }

  for (const type of ["keychange", "reconnect"]) addEventListener(type, load, { signal });
  load();
  return holder;
}
