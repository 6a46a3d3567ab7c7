// Numbers, counts and times, as the page words them.

const LOCALE = "en";
const plain = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const scientific = new Intl.NumberFormat(LOCALE, {
  maximumSignificantDigits: 3,
  notation: "scientific",
});
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export function number(value) {
  const size = Math.abs(value);
  const format = size !== 0 && (size < 1e-4 || size >= 1e10) ? scientific : plain;
  return format
    .format(value || 0)
    .toLowerCase()
    .replaceAll("-", "−");
}

export function signed(value) {
  return value > 0 ? `+${number(value)}` : number(value);
}

/** A change: in a column's own units, or for a share in percentage points. */
export function change(size, isShare) {
  return signed(isShare ? Number((100 * size).toFixed(Math.abs(size) < 0.001 ? 2 : 1)) : size);
}

/** Two means or shares, with enough digits to show how they differ. */
export function beforeAndAfter(before, after, isShare) {
  const gap = Math.abs(after - before) * (isShare ? 100 : 1);
  const digits = (isShare ? 0 : 2) - Math.floor(Math.log10(gap || 1));
  const format = new Intl.NumberFormat(LOCALE, {
    style: isShare ? "percent" : "decimal",
    maximumFractionDigits: Math.min(12, Math.max(Number(isShare), digits)),
    signDisplay: "negative",
  });
  return [before, after].map((mean) => format.format(mean).replace("-", "−"));
}

/** A number, or a level's label. */
export function value(numberOrLabel) {
  return typeof numberOrLabel === "number" ? number(numberOrLabel) : numberOrLabel;
}

/** The class that colours a rise, a fall, or neither. */
export function signClass(size) {
  return size ? (size < 0 ? "lowers" : "raises") : "varies";
}

export function interval([low, high]) {
  return `${number(low)} to ${number(high)}`;
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

export function whole(value) {
  return value.toLocaleString(LOCALE);
}

export function count(value, noun) {
  return `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function when(timestamp) {
  const date = new Date(timestamp);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
