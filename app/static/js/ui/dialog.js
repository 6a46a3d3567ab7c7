// Modal dialogs. The browser traps the focus, closes them on Escape and gives the focus back.

import { button, iconButton } from "./controls.js";
import { html, uniqueId } from "./dom.js";

/** `content(close)` builds the body. Resolves to the value given to `close`, if any. */
export function showDialog(title, content) {
  return new Promise((resolve) => {
    const close = (value) => {
      resolve(value);
      dialog.close();
    };
    const id = uniqueId();
    const dialog = html(
      "dialog",
      { "aria-labelledby": id },
      html("h2", { id }, title),
      content(close),
      iconButton("close", "Close", () => close()),
    );
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function confirmDeletion(title, warning) {
  return showDialog(title, (close) => [
    html("p", warning),
    html(
      "div.actions",
      button("Keep it", () => close(false)),
      button("Delete", () => close(true), { kind: "danger" }),
    ),
  ]);
}
