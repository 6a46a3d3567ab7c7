// Which columns a draft uses.

/** True if the reader makes a node of the column without being told to. */
export function isVariable(column) {
  return column.type === "number" || column.type === "category";
}

export function columnsOf(draft) {
  return draft.table?.columns ?? [];
}

/** The names that will be nodes, in the table's order, as the service last said. */
export function variablesOf(draft) {
  return columnsOf(draft)
    .filter((column) => column.used)
    .map(({ name }) => name);
}

/** "unit", "time" or "condition" for a column that says so of each row, or else null. */
export function keyOf({ params, table }, name) {
  if (name === params.interventions?.column) return "condition";
  const key = ["unit", "time"].find((key) => table[key]?.includes(name));
  return key && !table.nodes.some((node) => node.name === name) ? key : null;
}

/** Dates written as text, and lists, can be no variable whatever the user says. */
export function canBeUsed({ type, is_numeric }) {
  return type !== "nested" && (type !== "timestamp" || is_numeric);
}

export function isTicked(draft, column) {
  const { columns, exclude } = draft.params;
  const { name } = column;
  if (keyOf(draft, name) || exclude?.includes(name) || !canBeUsed(column)) return false;
  return (
    columns?.includes(name) ??
    (isVariable(column) || draft.params.categorical?.includes(name) === true)
  );
}

/** `exclude` says it most briefly, but only `columns` brings back what the reader left out. */
export function tick(draft, changed, on) {
  const { params } = draft;
  const names = new Set(changed.map(({ name }) => name));
  const isOn = (column) => (names.has(column.name) ? on : isTicked(draft, column));
  const namesOf = (keep) => {
    const kept = columnsOf(draft)
      .filter(keep)
      .map(({ name }) => name);
    return kept.length ? kept : null;
  };
  // Text can be a node only as a category.
  const isCategory = (column) =>
    params.categorical?.includes(column.name) || (column.type === "text" && isOn(column));
  const isRevived = (column) => isOn(column) && !isVariable(column) && !isCategory(column);
  const isExcluded = (column) =>
    !isOn(column) &&
    !keyOf(draft, column.name) &&
    (isVariable(column) || isCategory(column) || params.exclude?.includes(column.name));
  draft.set({
    columns: columnsOf(draft).some(isRevived) ? namesOf(isOn) : null,
    exclude: namesOf(isExcluded),
    categorical: namesOf(isCategory),
  });
}
