// Tabs. A panel is built when it is first opened, and kept.

import { html, uniqueId } from "./dom.js";

/** `pages` are {label, badge, build}. Returns the tab list, the panels, and `open(index)`. */
export function tabs(label, pages) {
  const panels = pages.map(({ label }) =>
    html("section.panel", { role: "tabpanel", id: uniqueId(), "aria-label": label }),
  );
  const buttons = pages.map(({ label, badge }, index) =>
    html(
      "button",
      { role: "tab", "aria-controls": panels[index].id, onclick: () => open(index) },
      label,
      badge ? html("span.badge", badge) : null,
    ),
  );

  function open(chosen) {
    buttons.forEach((button, index) => {
      button.ariaSelected = index === chosen;
      button.tabIndex = index === chosen ? 0 : -1;
      panels[index].hidden = index !== chosen;
    });
    if (!panels[chosen].hasChildNodes()) panels[chosen].append(pages[chosen].build());
  }

  function onkeydown(event) {
    const current = buttons.indexOf(event.target);
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    const button = buttons.at(next % buttons.length);
    button.focus();
    button.click();
  }

  open(0);
  return {
    list: html("div.tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons),
    panels,
    open,
  };
}
