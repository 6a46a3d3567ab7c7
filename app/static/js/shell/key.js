// The API key: asking for it and keeping it. It is only ever sent in the Authorization header.

import { button, field, notice } from "../ui/controls.js";
import { showDialog } from "../ui/dialog.js";
import { html } from "../ui/dom.js";

const ITEM = "nocurl.key";
const forgetButton = document.querySelector("#forget-key");
let question = null;

export function currentKey() {
  return sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
}

/** Resolves to true once there is another key than `refused`. Requests share one dialog. */
export async function replaceKey(refused) {
  if (currentKey() !== refused && currentKey() !== null) return true;
  forget();
  question ??= ask(refused !== null).finally(() => (question = null));
  return question;
}

/** If the error is for want of a key, call `retry` once one is given, wherever that happens. */
export function retryWithKey(error, holder, retry) {
  if (error.status !== 401) return;
  addEventListener("keychange", () => holder.isConnected && retry(), { once: true });
}

export function startKey() {
  forgetButton.hidden = currentKey() === null;
  forgetButton.addEventListener("click", () => {
    forget();
    sessionStorage.clear();
    location.reload();
  });
}

function forget() {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
  forgetButton.hidden = true;
}

async function ask(wasRefused) {
  const key = html("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~][ -~]*",
    title: "Letters, digits and punctuation",
  });
  const remember = html("input", { type: "checkbox" });
  const given = await showDialog("This service needs a key", (close) =>
    html(
      "form.stack",
      {
        onsubmit: (event) => {
          event.preventDefault();
          close(true);
        },
      },
      wasRefused && notice("error", "That key was not accepted."),
      field(
        "API key",
        key,
        "Whoever runs the service can give you one. A key sees only its own jobs.",
      ),
      html("label.tick", remember, "Remember it on this device"),
      html("div.actions", button("Continue", null, { kind: "primary", type: "submit" })),
    ),
  );
  if (!given) return false;
  (remember.checked ? localStorage : sessionStorage).setItem(ITEM, key.value.trim());
  forgetButton.hidden = false;
  dispatchEvent(new Event("keychange"));
  return true;
}
