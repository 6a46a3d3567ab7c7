// Starts the page, and shows the screen that the address names.

import { currentPath } from "./address.js";
import { jobScreen } from "./job-screen.js";
import { datasetScreen, editScreen } from "./setup/screen.js";
import { refreshHistory, startHistory } from "./shell/history.js";
import { retryWithKey, startKey } from "./shell/key.js";
import { startTheme } from "./shell/theme.js";
import { startScreen } from "./start-screen.js";
import { button, notice } from "./ui/controls.js";
import { fill, html } from "./ui/dom.js";

// A screen gets {id, show(title, element), signal}. The signal fires when the user leaves it.
const ROUTES = [
  [/^#\/jobs\/([\w-]+)$/, jobScreen],
  [/^#\/jobs\/([\w-]+)\/edit$/, editScreen],
  [/^#\/datasets\/([\w-]+)$/, datasetScreen],
  [/^/, startScreen],
];

const main = document.querySelector("main");
const menu = document.querySelector("#menu");
let visit = null;
let path = null;

async function route() {
  path = currentPath();
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  const show = (title, element) => {
    if (signal.aborted) return;
    document.title = `${title} · nocurl`;
    fill(main, element).scrollTop = 0;
    if (!document.querySelector("#history :focus, dialog")) main.focus({ preventScroll: true });
  };
  menu.ariaExpanded = false;
  fill(main, html("div.spinner", { role: "status", "aria-label": "Loading" }));
  refreshHistory();
  const [pattern, screen] = ROUTES.find(([pattern]) => pattern.test(path));
  try {
    await screen({ id: path.match(pattern)[1], show, signal });
  } catch (error) {
    const card = unavailable(error);
    show("Not available", card);
    retryWithKey(error, card, route);
  }
}

function unavailable(error) {
  const gone = error.status === 404;
  return html(
    "div.card.stack.centred",
    html("h1", gone ? "Nothing at this link" : "This could not be shown"),
    notice("error", error.message),
    html(
      "div.actions",
      !gone &&
        button(error.status === 401 ? "Enter a key" : "Try again", route, { kind: "primary" }),
      html("a.button", { href: "#/" }, "New analysis"),
    ),
  );
}

startTheme();
startKey();
startHistory();
menu.addEventListener("click", () => (menu.ariaExpanded = menu.ariaExpanded !== "true"));
document.querySelector("#drawer").addEventListener("click", ({ target }) => {
  if (target.closest("a")) menu.ariaExpanded = false;
});
document.querySelector("#skip").addEventListener("click", () => main.focus());
// A screen follows the rest of its address by itself.
addEventListener("hashchange", () => currentPath() !== path && route());
route();
