// Light or dark: the system's choice, until the user makes another.

import { icon } from "../ui/icons.js";

const ITEM = "nocurl.theme";

export function startTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem(ITEM) ?? "system";
  const toggle = document.querySelector("#theme");
  toggle.append(icon("theme"));
  toggle.addEventListener("click", () => {
    const [usual, other] = matchMedia("(prefers-color-scheme: dark)").matches
      ? ["dark", "light"]
      : ["light", "dark"];
    root.dataset.theme = ["system", usual].includes(root.dataset.theme) ? other : "system";
    localStorage.setItem(ITEM, root.dataset.theme);
  });
}
