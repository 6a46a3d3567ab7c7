// Small pieces that several screens use.

import { plainly } from "../wording.js";
import { html, svg, uniqueId } from "./dom.js";
import { whole } from "./format.js";
import { icon } from "./icons.js";

/** `kind` is classes, such as "primary" or "quiet small"; other options become attributes. */
export function button(label, onclick, { kind = "", icon: name, ...attributes } = {}) {
  const options = { type: "button", class: kind, onclick, ...attributes };
  return html("button.button", options, name && icon(name), label);
}

export function iconButton(name, label, onclick, attributes = {}) {
  const options = { kind: "quiet square", icon: name, "aria-label": label, title: label };
  return button(null, onclick, { ...options, ...attributes });
}

/** `choices` are [value, label] pairs. */
export function select(choices, current, onchange, attributes = {}) {
  return html(
    "select",
    { onchange: (event) => onchange(choices[event.target.selectedIndex][0]), ...attributes },
    choices.map(([value, label]) => html("option", { selected: value === current }, label)),
  );
}

/** Radio buttons that look like one switch. `choices` are [value, label]; `check(value)` sets it. */
export function segmented(label, choices, onchange) {
  const name = uniqueId();
  const inputs = new Map(
    choices.map(([value]) => [
      value,
      html("input", { type: "radio", name, onchange: () => onchange(value) }),
    ]),
  );
  const choice = ([value, text]) => html("label", inputs.get(value), html("span", text));
  return {
    element: html(
      "div.segmented",
      { role: "radiogroup", "aria-label": label },
      choices.map(choice),
    ),
    check: (chosen) => {
      for (const [value, input] of inputs) input.checked = value === chosen;
    },
  };
}

/** A button for something slow. It does nothing more until that is done, and keeps the focus. */
export function busyButton(label, action, options) {
  const element = button(label, onclick, options);
  async function onclick(event) {
    event.preventDefault();
    if (element.ariaDisabled) return;
    element.ariaDisabled = true;
    await action().finally(() => (element.ariaDisabled = null));
  }
  return element;
}

export function field(label, control, hint) {
  const hintId = hint && uniqueId();
  control.id = uniqueId();
  if (hint) control.setAttribute("aria-describedby", hintId);
  return html(
    "div.field",
    html("label", { for: control.id }, label),
    control,
    hint && html("p.hint", { id: hintId }, hint),
  );
}

/** A card for what most people never need: only its title shows until it is opened. */
export function foldedCard(title, open, ...content) {
  return html(
    "details.card",
    { open },
    html("summary", html("h2", title)),
    html("div.stack", content),
  );
}

export function searchBox(label, attributes) {
  const options = { type: "search", placeholder: label, "aria-label": label, autocomplete: "off" };
  return html("div.search", icon("search"), html("input", { ...options, ...attributes }));
}

/** `kind` is "info", "warning" or "error". */
export function notice(kind, ...content) {
  const attributes = { class: kind, role: kind === "error" ? "alert" : null };
  return html(
    "div.notice",
    attributes,
    icon(kind === "info" ? "info" : "alert"),
    html("div", content),
  );
}

export function noteList(notes, kind = "info") {
  return html(
    "ul.stack.notes",
    notes.map((note) => html("li", notice(kind, plainly(note.message)))),
  );
}

/** A column's name, kept apart from the text around it whatever its script. */
export function variable(name) {
  return html("bdi.variable", name);
}

export function chip(content, removeLabel, onremove) {
  return html("li.chip", html("span", content), iconButton("close", removeLabel, onremove));
}

export function bar(share, kind = "") {
  return svg(
    "svg.bar",
    { class: kind, "aria-hidden": true },
    svg("rect.track", { width: "100%", height: "100%" }),
    svg("rect", { width: `${Math.min(1, share) * 100}%`, height: "100%" }),
  );
}

export function facts(pairs) {
  const fact = ([term, value]) => html("div", html("dt", term), html("dd", value));
  return html("dl.facts", pairs.filter(Boolean).map(fact));
}

/** Put the first `step` items in `list`, and return a button that adds more while any are left. */
export function showInSteps(list, items, render, step) {
  let shown = 0;
  const more = button(
    null,
    () => addStep()[0].querySelector("a, button, input, summary")?.focus(),
    {
      kind: "quiet small more",
    },
  );
  function addStep() {
    const added = items
      .slice(shown, (shown += step))
      .map((item, index) => render(item, shown - step + index));
    list.append(...added);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    return added;
  }
  addStep();
  return more;
}

let toastTimer;

export function toast(message) {
  const element = document.querySelector("#toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 5000);
}
