// An edge's plot. The service works out the points and the line; this only draws them.

import { shortLabels, textWidth } from "../graph/labels.js";
import { html, svg } from "../ui/dom.js";
import { axis } from "./axis.js";

const [WIDTH, HEIGHT, MARGIN, TICK_ROOM] = [310, 190, 8, 18];
const LEVEL_HEIGHT = 34;
// The plot's text beside that of a node, which `textWidth` measures.
const TEXT_SCALE = 10 / 13;

/** Takes the reply of the route `plot`, and the column of the edge's target. */
export function edgePlot(reply, sign, { levels, values }) {
  // Ordered levels that are words come as their places.
  const plot = { ...reply, y_levels: reply.y_level === null && !values ? levels : undefined };
  const { source, target, x_levels, y_level } = plot;
  const effect = y_level === null ? target : `Chance that ${target} is ${y_level}`;
  const { height, shapes } = x_levels ? byLevel(plot) : scatter(plot);
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${height}`,
    class: sign,
    role: "img",
    "aria-label": `${target} against ${source}`,
  };
  const [up, across] = x_levels ? [source, effect] : [effect, source];
  return [
    html("p.axis-name", up),
    svg("svg.plot", attributes, shapes),
    html("p.axis-name.across", across),
  ];
}

function widthOf(label) {
  return TEXT_SCALE * textWidth(label);
}

function effectScale({ y, line, y_log, y_level, y_levels: levels }) {
  const values = [...y, ...line.y, ...(levels?.keys() ?? [])];
  return { values, levels, isLog: y_log, isShare: y_level !== null };
}

function dots(positions) {
  return svg(
    "g.points",
    positions.map(([cx, cy]) => svg("circle", { cx, cy, r: positions.length > 60 ? 1.9 : 3 })),
  );
}

function ticksBelow(across, y) {
  return across.ticks.map(([x, label]) => {
    const half = widthOf(label) / 2;
    return svg(
      "text",
      { x: Math.min(Math.max(x, half), WIDTH - half), y, "text-anchor": "middle" },
      label,
    );
  });
}

function scatter(plot) {
  const { x, y, line, x_log } = plot;
  const up = axis(effectScale(plot), HEIGHT - TICK_ROOM, MARGIN, () => TICK_ROOM);
  const left = MARGIN + Math.max(0, ...up.ticks.map(([, label]) => widthOf(label)));
  const across = axis({ values: [...x, ...line.x], isLog: x_log }, left, WIDTH - MARGIN, widthOf);
  const place = ({ x, y }) => x.map((value, index) => [across.at(value), up.at(y[index])]);
  return {
    height: HEIGHT,
    shapes: [
      up.ticks.map(([at, label]) => [
        svg("line", { x1: left, x2: WIDTH - MARGIN, y1: at, y2: at }),
        svg("text", { x: left - 6, y: at + 3, "text-anchor": "end" }, label),
      ]),
      ticksBelow(across, HEIGHT - 3),
      dots(place({ x, y })),
      svg("path.fit", { d: `M${place(line).join("L")}` }),
    ],
  };
}

/** A row for each level, so that any number of them keep their whole labels. */
function byLevel(plot) {
  const { x, y, line, x_levels: levels } = plot;
  const bottom = levels.length * LEVEL_HEIGHT;
  const across = axis(effectScale(plot), MARGIN, WIDTH - MARGIN, widthOf);
  const middle = (level) => (level + 0.66) * LEVEL_HEIGHT;
  const labels = shortLabels(levels, WIDTH / TEXT_SCALE);
  // An irrational step scatters a level's points evenly, and the same way every time.
  const jitter = (index) => (plot.y_level === null ? (((index * 0.618) % 1) - 0.5) * 12 : 0);
  return {
    height: bottom + TICK_ROOM,
    shapes: [
      across.ticks.map(([at]) => svg("line", { x1: at, x2: at, y1: 0, y2: bottom })),
      ticksBelow(across, bottom + TICK_ROOM - 3),
      levels.map((level, index) =>
        svg("text.level", { x: 0, y: middle(index) - 11 }, labels.get(level)),
      ),
      dots(x.map((level, index) => [across.at(y[index]), middle(level) + jitter(index)])),
      svg("path.fit", {
        d: line.x
          .map((level, index) => `M${across.at(line.y[index])} ${middle(level) - 8}v16`)
          .join(""),
      }),
    ],
  };
}
