// The two ways to bring a file.

import { html } from "./dom.js";

/** An unseen input, for a button to click. The same file can be chosen again. */
export function fileChooser(onfile) {
  const onchange = ({ target }) => {
    const [file] = target.files;
    target.value = "";
    if (file) onfile(file);
  };
  return html("input", { type: "file", hidden: true, onchange });
}

export function acceptDrops(element, onfile) {
  element.addEventListener("dragover", (event) => {
    event.preventDefault();
    element.classList.add("dragging");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dragging"));
  element.addEventListener("drop", (event) => {
    event.preventDefault();
    element.classList.remove("dragging");
    const [file] = event.dataTransfer.files;
    if (file) onfile(file);
  });
}
