// Builds elements. Strings only ever become text or attribute values, never markup.

/** `html("button.primary", {onclick, disabled: true}, "Run")`. The attributes are optional. */
export function html(selector, ...content) {
  return build("http://www.w3.org/1999/xhtml", selector, content);
}

export function svg(selector, ...content) {
  return build("http://www.w3.org/2000/svg", selector, content);
}

/** Replace an element's children. Lists are flattened; null, undefined and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

/** As `fill`, but a new control inherits the focus and any half-typed name from its `data-key`. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const typed = [...element.querySelectorAll("[role=combobox]")].filter((box) => box.value);
  fill(element, children);
  const keyed = [...element.querySelectorAll("[data-key]")];
  const heirOf = (old) => keyed.find((control) => control.dataset.key === old.dataset.key);
  for (const box of typed.filter(heirOf)) heirOf(box).value = box.value;
  if (!focused || focused.isConnected) return;
  if (!heirOf(focused)) element.tabIndex = -1;
  (heirOf(focused) ?? element).focus({ preventScroll: true });
}

let lastId = 0;

export function uniqueId() {
  return `id-${++lastId}`;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

function build(namespace, selector, content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value === false) element.setAttribute(name, "false");
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, content);
}
