// A part of a screen that waits for the service.

import { retryWithKey } from "../shell/key.js";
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
      const problem = notice("error", error.message);
      fill(holder, problem, button("Try again", attempt, { kind: "small more" }));
      retryWithKey(error, problem, attempt);
    }
  }
  attempt();
  return holder;
}
