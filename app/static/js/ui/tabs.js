// Tabs. A panel is built when it is first opened, and kept.

import { html, uniqueId } from "./dom.js";

/** `pages` are {name, label, badge, build}. The open one is `tab` in the view, or else `first`. */
export function tabs(label, pages, view, first) {
  const panels = pages.map(({ label }) =>
    html("section.panel", { role: "tabpanel", id: uniqueId(), "aria-label": label }),
  );
  const buttons = pages.map(({ name, label, badge }, index) =>
    html(
      "button",
      { role: "tab", "aria-controls": panels[index].id, onclick: () => view.go({ tab: name }) },
      label,
      badge ? html("span.badge", badge) : null,
    ),
  );

  function open() {
    const position = (wanted) => pages.findIndex(({ name }) => name === wanted);
    const chosen = position(position(view.get("tab")) < 0 ? first : view.get("tab"));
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

  view.watch(open);
  return {
    list: html("div.tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons),
    panels,
  };
}
