// The form for how a file is read.

import { button, field, notice, select } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";

const DETECT = [null, "Detect"];
const DELIMITERS = [
  DETECT,
  [",", "Comma"],
  [";", "Semicolon"],
  ["\t", "Tab"],
  ["|", "Pipe"],
  [" ", "Spaces"],
];
const DECIMALS = [DETECT, [".", "Point: 1.5"], [",", "Comma: 1,5"]];

/**
 * `sheets` are the workbook's, or null if the file could not be read at all.
 * `read(options)` reads the file again; what it throws is shown.
 */
export function readingForm(current, sheets, read) {
  const options = { ...current };
  const set = (name) => (value) => (options[name] = value);
  const input = (name, attributes) =>
    html("input", {
      value: options[name],
      placeholder: "Detect",
      oninput: ({ target }) => set(name)(target.value.trim() || null),
      ...attributes,
    });
  const choice = (name, choices) => select(choices, options[name] ?? null, set(name));
  const leaveOut = html("input", {
    value: options.exclude?.join(", "),
    placeholder: "a, b",
    oninput: ({ target }) =>
      set("exclude")(
        target.value
          .split(",")
          .map((name) => name.trim())
          .filter(Boolean),
      ),
  });
  const isWorkbook = sheets?.length > 0;
  const problem = html("div.problem");
  const submit = button("Read again", null, { type: "submit" });
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    fill(problem);
    await read(options).catch((error) => fill(problem, notice("error", error.message)));
    submit.disabled = false;
  };
  return html(
    "form.stack",
    { onsubmit },
    html(
      "div.fields",
      isWorkbook &&
        field("Sheet", choice("sheet", [[null, "Largest"], ...sheets.map((name) => [name, name])])),
      field(
        "Header row",
        input("header_row", { type: "number", min: 0, placeholder: "Detect; 0 for none" }),
      ),
      !isWorkbook && field("Between cells", choice("delimiter", DELIMITERS)),
      field("Decimal mark", choice("decimal", DECIMALS)),
      !isWorkbook && field("Encoding", input("encoding")),
      sheets === null && [field("Sheet", input("sheet")), field("Columns to leave out", leaveOut)],
    ),
    problem,
    html("div.actions", submit),
  );
}
