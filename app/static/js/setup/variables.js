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
