// The service words its messages for programs too, and names parameters. The page names its controls.

import { KINDS } from "./kinds.js";
import { capitalized } from "./ui/format.js";

// A user's text, as Python quotes it. It is never reworded.
const QUOTED = /((?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))/;
const ESCAPES = { n: "\n", r: "\r", t: "\t" };

/** The labels of the controls for how a file is read, by parameter. */
export const READING_LABELS = {
  sheet: "Sheet",
  header_row: "Header row",
  delimiter: "Between cells",
  decimal: "Decimal mark",
  encoding: "Encoding",
  date_order: "Dates",
};
const READING_NAME = `(?:${Object.keys(READING_LABELS).join("|")})`;
// "decimal" and "sheet" are also plain words, so only a name that follows "set" is a parameter.
const SETTING = new RegExp(`\\b[Ss]et ${READING_NAME}(?: or ${READING_NAME})*\\b`, "g");

const PHRASES = [
  // What follows the colon is a library's own complaint.
  [/^The file cannot be read: .*/s, "The file is damaged or cut short. Save it again, or as CSV."],
  [/^(The (?:file|workbook|\S+ data) is damaged[^:]*): .*/s, "$1. Save it again, or as CSV."],
  [/ To use a numeric one, name it in columns[^.]*\./, " Tick a numeric one to use it."],
  [/name it in categorical/g, "take it as a category"],
  [/leave the column out with exclude/g, "leave the column out"],
  [/\b(or )?exclude (it|the column)\b/gi, "$1untick $2"],
  [/ Set sheet for another\./, ""],
  [/\blags=\uE000\d+\uE000/g, "“Delayed effects: choose from the data”"],
  [
    /(?<=\b[Ss]et (?:unit or )?|, or )(unit|time)(?= to | or )/g,
    (name) => `“${capitalized(name)}”`,
  ],
  [/ to null\b/g, " to “None”"],
  [/\blags=(\d+)/g, "Looking back $1 steps"],
  [/, or raise \w+ \(NOCURL_\w+\)/, ", or ask whoever runs the service to raise the limit"],
  [/\bThe knowledge requires\b/g, "You require"],
  [/\bits tiers rule\b/g, "what you said comes first rules"],
  [/\bbut also forbids\b/g, "but also forbid"],
  [/require the right ones in the knowledge, or give tiers/, "answer the questions under Drivers"],
  [/\b(?:in|from) the knowledge\b/g, "in your answers and rules"],
  [/\b[Tt]he knowledge\b/g, "What you said"],
  [/^(Line \d{2,} has .*), or set [^.]*\./s, "$1, and choose the file again."],
  [SETTING, (phrase) => phrase.replace(new RegExp(READING_NAME, "g"), labelled)],
  [/\b(?:header_row|date_order)\b/g, labelled],
  [/\btime_limit\b/g, "Time limit"],
  [/^(?:knowledge|interventions|graph|kinds|scales): /, ""],
];

function labelled(name) {
  return `“${READING_LABELS[name]}”`;
}

/** The service quotes a kind of column as it does a user's text. */
function withKindsNamed(message) {
  if (!message.startsWith("kinds: ")) return message;
  return message.replace(/(?<=cannot be |Use |' or )'(\w+)'/g, (quoted, kind) =>
    Object.hasOwn(KINDS, kind) ? `“${KINDS[kind]}”` : quoted,
  );
}

export function plainly(message) {
  // Each quotation waits aside as a mark, so that a phrase can reach across it.
  const parts = withKindsNamed(message).split(QUOTED);
  const marked = parts.map((part, index) => (index % 2 ? `\uE000${index}\uE000` : part)).join("");
  return PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), marked)
    .replace(/^[a-z]/, (letter) => letter.toUpperCase())
    .replace(/\uE000(\d+)\uE000/g, (_, index) => parts[index]);
}

/** The ways of reading that a message suggests setting. */
export function suggestedOptions(message) {
  const own = message.split(QUOTED).filter((_, index) => index % 2 === 0);
  const named = [...own.join(" ").matchAll(SETTING)].join(" ");
  return Object.keys(READING_LABELS).filter(
    (name) => named.includes(name) || own[0].startsWith(name),
  );
}

/** The column that a message says can be left out, or null. */
export function faultyColumn(message) {
  const [opening, quoted] = message.split(QUOTED);
  if (opening !== "Column " || !/\bexclude\b/.test(message)) return null;
  return quoted
    .slice(1, -1)
    .replace(/\\(?:x(\w{2})|u(\w{4})|U(\w{8})|(.))/gs, (_, byte, short, long, letter) =>
      letter
        ? (ESCAPES[letter] ?? letter)
        : String.fromCodePoint(Number.parseInt(byte ?? short ?? long, 16)),
    );
}
