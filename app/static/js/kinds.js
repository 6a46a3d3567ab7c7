// The kinds of column, in the page's words.

const LEVELS_SHOWN = 4;

/** "log" is the kind "number" on a logarithmic scale. */
export const KINDS = {
  number: "Number",
  log: "Skewed amount",
  count: "Count",
  mostly_zero: "Mostly zero",
  yes_no: "Yes or no",
  ordinal: "Ordered levels",
  category: "Category",
};

/** The key in `KINDS` of a column of the schema. */
export function kindOf({ kind, scale }) {
  return kind === "number" && scale ? "log" : kind;
}

export function firstLevels(levels) {
  const more = levels.length - LEVELS_SHOWN;
  return more > 1
    ? `${levels.slice(0, LEVELS_SHOWN).join(" · ")} and ${more} more`
    : levels.join(" · ");
}

/** What sets a column apart from one that is simply measured, or null. */
export function roleOf({ role, formula }) {
  if (formula) return `Computed from ${Object.keys(formula.inputs).join(", ")}`;
  return (
    {
      constant: "Never changes",
      empty: "Has no values",
      indicator: "One of a set that marks a category",
      setting: "Set by the design of an experiment",
    }[role] ?? null
  );
}

export function describeKind(column) {
  const kind = KINDS[kindOf(column)] + (column.levels ? `: ${firstLevels(column.levels)}` : "");
  return [kind, roleOf(column)].filter(Boolean).join(". ");
}
