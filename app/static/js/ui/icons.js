// Line icons on a 20 by 20 grid.

import { svg } from "./dom.js";

const PATHS = {
  alert: "M10 3 2.5 16.5h15ZM10 8.5v3.5M10 14.3v.1",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  download: "M10 3v10M6 9l4 4 4-4M3.5 16.5h13",
  fit: "M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4",
  info: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14ZM10 9.5v4M10 6.7v.1",
  link: "M8 12l4-4M9 5.5l1-1a3.9 3.9 0 0 1 5.5 5.5l-1 1M11 14.5l-1 1A3.9 3.9 0 0 1 4.5 10l1-1",
  minus: "M4.5 10h11",
  plus: "M4.5 10h11M10 4.5v11",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11ZM13 13l4 4",
  settings: "M3 6.5h8M15 6.5h2M3 13.5h2M9 13.5h8M13 4v5M7 11v5",
  swap: "M4 7h12l-3-3M16 13H4l3 3",
  theme: "M16.5 11.8A7 7 0 1 1 8.2 3.5a5.9 5.9 0 0 0 8.3 8.3Z",
  trash: "M3.5 6h13M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  upload: "M10 13V3M6 7l4-4 4 4M3.5 13v3.5h13V13",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 20 20", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
