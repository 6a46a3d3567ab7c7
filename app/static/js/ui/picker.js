// A search box that suggests names as one types: a combobox.

import { chip, searchBox, variable } from "./controls.js";
import { fill, html, uniqueId } from "./dom.js";

const MOST_SUGGESTIONS = 50;

/** `names()` gives the names on offer; `onpick(name)` gets the one chosen. */
export function namePicker(label, names, onpick, attributes = {}) {
  const list = html("ul.suggestions", {
    role: "listbox",
    id: uniqueId(),
    "aria-label": label,
    tabindex: -1,
  });
  const box = searchBox(label, {
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    oninput: suggest,
    onclick: suggest,
    onblur: () => setOpen(false),
    onkeydown,
    ...attributes,
  });
  const input = box.querySelector("input");
  let matches = [];
  let active = 0;

  function setOpen(open) {
    list.hidden = !open;
    input.ariaExpanded = open;
    if (!open) input.removeAttribute("aria-activedescendant");
  }

  function suggest() {
    matches = bestMatches(names(), input.value);
    const option = (name) =>
      html("li", { role: "option", id: uniqueId(), onclick: () => pick(name) }, name);
    fill(list, matches.length ? matches.map(option) : html("li.hint", "Nothing by that name"));
    setOpen(true);
    list.scrollIntoView({ block: "nearest" });
    activate(0);
  }

  function activate(index) {
    if (!matches.length) return;
    active = (index + matches.length) % matches.length;
    [...list.children].forEach((option, position) => (option.ariaSelected = position === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function pick(name) {
    input.value = "";
    setOpen(false);
    onpick(name);
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && list.hidden) suggest();
    else if (step) activate(active + step);
    else if (event.key === "Escape" && !list.hidden) setOpen(false);
    else if (event.key !== "Enter") return;
    else if (!list.hidden && matches.length) pick(matches[active]);
    event.preventDefault();
  }

  // A press on the list must not take the focus, which would close it before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  setOpen(false);
  box.append(list);
  return box;
}

/** The names chosen so far. `onchange` gets those that are left when one is removed. */
export function nameChips(names, onchange, label = variable) {
  const member = (name) =>
    chip(label(name), `Remove ${name}`, () => onchange(names.filter((other) => other !== name)));
  return names.length > 0 && html("ul.chips", names.map(member));
}

/** A name that was typed and never chosen, or half of an edge, must not be dropped in silence. */
export function refuseUnfinished(form) {
  const box = [...form.querySelectorAll("[role=combobox]")].find(
    (input) => input.value.trim() || input.dataset.awaited,
  );
  if (!box) return;
  box.focus();
  throw new Error(
    box.value.trim()
      ? `“${box.value}” is typed but not chosen. Pick a name from the list, or clear it.`
      : "An edge has a cause but no effect. Choose one, or remove the cause.",
  );
}

/** The exact name first, then names that start with the text, then those that hold it. */
function bestMatches(names, typed) {
  const text = typed.trim().toLowerCase();
  const rank = (name) =>
    [
      name === typed,
      name.toLowerCase() === text,
      name.toLowerCase().startsWith(text),
      true,
    ].indexOf(true);
  return names
    .filter((name) => name.toLowerCase().includes(text))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_SUGGESTIONS);
}
