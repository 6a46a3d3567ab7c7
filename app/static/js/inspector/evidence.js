// The rows behind an edge, and its fit, ready to plot. A category's value is its level's position.

import { get } from "../api.js";

const ROWS = 600;

/**
 * Returns {x, y: {name, levels}, points: [x, y][], fit: function of x or null, adjusted, means}.
 * Where the effect is a category, `means` has the cause's mean at each level, as [x, y].
 */
export async function loadEvidence({ job, result, graph, signal }, edge, levels) {
  const others = levels.has(edge.target)
    ? []
    : graph.into(edge.target).filter((other) => other !== edge && partOf(other));
  const names = [edge.source, edge.target, ...others.map((other) => other.source)];
  const { interventions } = result.params;
  const columns = interventions ? [...names, interventions.column] : names;
  const query = { ...readOptions(result.params, columns), columns, count: ROWS };
  const reply = await get(`datasets/${job.dataset_id}/sample`, query, { signal });
  const sample = new Map(Object.entries(reply.columns));

  // Where the target was set by force, its causes had no say.
  const targets = new Map(Object.entries(interventions?.targets ?? {}));
  const forced = (row) =>
    targets.get(String(sample.get(interventions?.column)?.[row]))?.includes(edge.target);
  const rows = sample
    .get(edge.target)
    .map((_, row) => names.map((name) => toNumber(sample.get(name)[row], levels.get(name))))
    .filter((values, row) => values.every(Number.isFinite) && !forced(row));

  // A weight is the effect with the other causes held fixed, so the points must be too, or they
  // would not follow the line: each loses what the other causes add (partial residuals).
  const parts = others.map((other, index) =>
    centred(
      partOf(other),
      rows.map((row) => row[index + 2]),
    ),
  );
  const points = rows.map(([x, y, ...rest]) => [
    x,
    parts.reduce((left, part, index) => left - part(rest[index]), y),
  ]);
  const own =
    partOf(edge) &&
    centred(
      partOf(edge),
      rows.map(([x]) => x),
    );
  const level = mean(points.map(([, y]) => y));
  const axis = (name) => ({ name, levels: levels.get(name) });
  return {
    x: axis(edge.source),
    y: axis(edge.target),
    points,
    fit: own && ((x) => level + own(x)),
    adjusted: others.length > 0,
    means: levels.has(edge.target) && !levels.has(edge.source) ? meansByLevel(points) : [],
  };
}

/** The sample has to be read as the job read the table. */
function readOptions(params, columns) {
  const { sheet, header_row, delimiter, decimal, encoding, date_order } = params;
  const categorical = [...(params.categorical ?? []), params.interventions?.column].filter((name) =>
    columns.some((column) => column === name || column.startsWith(`${name}[t-`)),
  );
  return { sheet, header_row, delimiter, decimal, encoding, date_order, categorical };
}

function toNumber(value, levels) {
  if (!levels) return typeof value === "number" ? value : NaN;
  const position = levels.indexOf(String(value));
  return value === null || position < 0 ? NaN : position;
}

/** What an edge adds to its target, up to a constant, as a function of its source; or null. */
function partOf({ weight, curve }) {
  if (!curve) return weight === null ? null : (x) => weight * x;
  if (typeof curve.x[0] === "string") return (position) => curve.y[position];
  return (x) => {
    const next = curve.x.findIndex((knot) => knot > x);
    if (next <= 0) return curve.y.at(next);
    const share = (x - curve.x[next - 1]) / (curve.x[next] - curve.x[next - 1]);
    return curve.y[next - 1] + share * (curve.y[next] - curve.y[next - 1]);
  };
}

function centred(part, values) {
  const middle = mean(values.map(part));
  return (x) => part(x) - middle;
}

function meansByLevel(points) {
  return [...Map.groupBy(points, ([, level]) => level)].map(([level, members]) => [
    mean(members.map(([x]) => x)),
    level,
  ]);
}

function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
