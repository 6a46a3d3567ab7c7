// A scatter plot with a fit. Either axis can be a number or a category.

import { svg } from "../ui/dom.js";

const [WIDTH, HEIGHT] = [310, 220];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, 10, 22, 36];
const MOST_LEVEL_LABELS = 8;
const FIT_STEPS = 80;

/** Takes what `loadEvidence` gives. Returns the element and how many points are off its scale. */
export function scatterPlot({ x, y, points, fit, means }, sign) {
  const across = axis(
    points.map((point) => point[0]),
    x.levels,
    LEFT,
    WIDTH - RIGHT,
  );
  const up = axis(
    points.map((point) => point[1]),
    y.levels,
    HEIGHT - BOTTOM,
    TOP,
  );
  const inside = points.filter((point) => across.holds(point[0]) && up.holds(point[1]));
  // Irrational steps scatter the points of a level evenly, and the same way every time.
  const dot = (point, index) =>
    svg("circle", {
      cx: across.at(point[0] + across.jitter * (((index * 0.7549) % 1) - 0.5)),
      cy: up.at(point[1] + up.jitter * (((index * 0.5698) % 1) - 0.5)),
      r: 1.9,
    });
  const letters = Math.floor((WIDTH - LEFT) / across.ticks.length / 6);
  const element = svg(
    "svg.plot",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      class: sign,
      role: "img",
      "aria-label": `${y.name} against ${x.name}`,
    },
    up.ticks.map(([value, label]) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: up.at(value), y2: up.at(value) }),
      svg("text", { x: LEFT - 6, y: up.at(value) + 3, "text-anchor": "end" }, cut(label, 7)),
    ]),
    across.ticks.map(([value, label]) =>
      svg(
        "text",
        { x: across.at(value), y: HEIGHT - BOTTOM + 14, "text-anchor": "middle" },
        cut(label, letters),
      ),
    ),
    svg("g.points", inside.map(dot)),
    means.map(([mean, level]) =>
      svg("path.mean", { d: `M${across.at(mean)} ${up.at(level - 0.38)}V${up.at(level + 0.38)}` }),
    ),
    fit &&
      svg("path.fit", {
        d: x.levels ? levelMarks(x.levels, fit, across, up) : fitLine(fit, across, up),
      }),
    svg("text.name", { x: 0, y: 10 }, cut(y.name, 45)),
    svg("text.name", { x: WIDTH - RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, cut(x.name, 45)),
  );
  return { element, outside: points.length - inside.length };
}

function levelMarks(levels, fit, across, up) {
  return levels
    .map(
      (_, level) => `M${across.at(level - 0.38)} ${up.at(fit(level))}H${across.at(level + 0.38)}`,
    )
    .join("");
}

function fitLine(fit, across, up) {
  let path = "";
  let drawing = false;
  for (let step = 0; step <= FIT_STEPS; step++) {
    const x = across.low + ((across.high - across.low) * step) / FIT_STEPS;
    if (up.holds(fit(x))) path += `${drawing ? "L" : "M"}${across.at(x)} ${up.at(fit(x))}`;
    drawing = up.holds(fit(x));
  }
  return path;
}

function axis(values, levels, from, to) {
  const [low, high] = levels ? [-0.5, levels.length - 0.5] : extent(values);
  const every = levels && Math.ceil(levels.length / MOST_LEVEL_LABELS);
  return {
    low,
    high,
    ticks: levels
      ? [...levels.entries()].filter(([position]) => position % every === 0)
      : roundTicks(low, high),
    jitter: levels ? 0.6 : 0,
    holds: (value) => value >= low && value <= high,
    at: (value) => from + ((value - low) / (high - low)) * (to - from),
  };
}

/** The values' range, without wild ones that would squeeze the rest into a corner. */
function extent(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const tail = Math.floor(sorted.length * 0.02);
  const [first, last] = [sorted[tail], sorted.at(-1 - tail)];
  const reach = last - first || Infinity;
  const kept = sorted.filter((value) => value >= first - reach && value <= last + reach);
  return kept[0] < kept.at(-1) ? [kept[0], kept.at(-1)] : [kept[0] - 1, kept[0] + 1];
}

function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 6);
  const size = Math.max(Math.abs(low), Math.abs(high));
  const notation =
    size < 1e-3 || size >= 1e15 ? "scientific" : size >= 1e4 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", {
    notation,
    maximumSignificantDigits: 6,
    useGrouping: false,
  });
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => {
    const value = (first + index) * step || 0;
    return [value, format.format(value).replaceAll("-", "−")];
  });
}

function cut(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
