// A part of a screen that waits for the service.

import { button, notice } from "./controls.js";
import { fill, html, refill } from "./dom.js";

/** Shows a spinner, then `render(await load())`, or the error and a way to try again. */
export function loading(load, render) {
  const holder = html("div.loaded");
  async function attempt() {
    refill(holder, html("div.spinner", { role: "status", "aria-label": "Loading" }));
    try {
      fill(holder, render(await load()));
    } catch (error) {
      fill(
        holder,
        notice("error", error.message),
        button("Try again", attempt, { kind: "small more" }),
      );
    }
  }
  attempt();
  return holder;
}
