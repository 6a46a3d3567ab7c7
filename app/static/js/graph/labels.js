// Short labels for long names. No two names get the same one.

const WIDEST = 190;
// How much of a name is kept on each side of what tells it from the others.
const CONTEXT = 5;

const ruler = document.createElement("canvas").getContext("2d");
// As `.node text` in graph.css.
ruler.font = `500 13px ${getComputedStyle(document.body).fontFamily}`;

export function textWidth(text) {
  return ruler.measureText(text).width;
}

/** A map from each name to its label. */
export function shortLabels(names, widest = WIDEST) {
  const labels = new Map();
  for (const [label, alike] of Map.groupBy(names, (name) => cutInTheMiddle(name, widest))) {
    for (const name of alike) labels.set(name, alike.length > 1 ? cutAround(name, alike) : label);
  }
  const sharers = Map.groupBy(names, (name) => labels.get(name));
  return new Map(
    names.map((name) => [name, sharers.get(labels.get(name)).length > 1 ? name : labels.get(name)]),
  );
}

/** Names most often differ at an end. */
function cutInTheMiddle(name, widest) {
  const letters = [...name];
  let label = name;
  for (let half = Math.min(30, letters.length >> 1); textWidth(label) > widest; half--) {
    label = `${letters.slice(0, half).join("")}…${letters.slice(letters.length - half).join("")}`;
  }
  return label;
}

/** The ends of a name, and the part in which it differs from names with the same ends. */
function cutAround(name, alike) {
  const letters = [...name];
  const others = alike.map((other) => [...other]);
  const differsAt = (index) => others.some((other) => other.at(index) !== letters.at(index));
  const first = letters.findIndex((_, index) => differsAt(index));
  const last = letters.findLastIndex((_, index) => differsAt(index - letters.length));
  const isKept = (index) =>
    index < CONTEXT ||
    index >= letters.length - CONTEXT ||
    (index >= Math.min(first, last) - CONTEXT && index <= Math.max(first, last) + CONTEXT);
  return letters
    .map((letter, index) => (isKept(index) ? letter : isKept(index - 1) ? "…" : ""))
    .join("");
}
