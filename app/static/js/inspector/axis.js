// An axis of numbers: where a value lies on it, and round ticks whose labels do not touch.

const LABEL_GAP = 10;
const MOST_TICKS = 6;

/** It runs from position `from` to `to`. `sizeOf(label)` is the room that a label takes along it.
 * With `levels`, a value is a place among those. */
export function axis({ values, isLog, isShare, levels }, from, to, sizeOf) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (low === high) [low, high] = [low - 1, high + 1];
  // Under a power of ten or so, a logarithmic axis has too few round values to show that it is one.
  const isWide = isLog && low > 0 && high / low > 20;
  const scale = isWide ? Math.log : (value) => value;
  const at = (value) =>
    from + ((scale(value) - scale(low)) / (scale(high) - scale(low))) * (to - from);
  const format = levels ? (place) => levels[place] : formatter(Math.max(-low, high), isShare);
  const places = (_low, _high, most) =>
    [...levels.keys()].filter((place) => place % Math.ceil(levels.length / (2 * most)) === 0);
  for (let most = MOST_TICKS; ; most--) {
    const ticks = (levels ? places : isWide ? powers : multiples)(low, high, most).map((value) => [
      at(value),
      format(value),
    ]);
    const isClear = ([position, label], index) =>
      !index ||
      Math.abs(position - ticks[index - 1][0]) >
        (sizeOf(label) + sizeOf(ticks[index - 1][1])) / 2 + LABEL_GAP;
    if (most === 2 || ticks.every(isClear)) return { at, ticks };
  }
}

function multiples(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= most);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, index) => (first + index) * step || 0,
  );
}

function powers(low, high, most) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.floor(Math.log10(high))];
  const factors = last - first < most / 2 ? [1, 3] : [1];
  const every = Math.ceil((last - first) / most);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index)
    .filter((exponent) => exponent % every === 0)
    .flatMap((exponent) => factors.map((factor) => factor * 10 ** exponent))
    .filter((value) => value >= low && value <= high);
}

function formatter(size, isShare) {
  const notation =
    size < 1e-4 || size >= 1e15 ? "scientific" : size >= 1e4 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", {
    ...(isShare ? { style: "percent" } : { notation }),
    maximumSignificantDigits: 12,
    useGrouping: false,
  });
  return (value) => (value ? format.format(value).replaceAll("-", "−").replace("E", "e") : "0");
}
